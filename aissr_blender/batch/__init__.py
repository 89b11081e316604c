"""Blender's share of a batch: importing, exporting, pictures, and the `convert` command."""
