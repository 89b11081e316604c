"""Change parts that are in the scene."""
