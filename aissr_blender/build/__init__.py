"""Put results into the scene, and replace or remove them."""
