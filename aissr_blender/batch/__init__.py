"""Blender's share of a batch: importing, exporting, pictures, and `blender --command aissr`."""
