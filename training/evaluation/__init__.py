"""The paper's Tables III to V, for any method and data, and a comparison of the methods."""
