"""Cuboid abstraction via joint segmentation (Yang and Chen 2021)."""
