"""The AISSR network, and its weights."""
