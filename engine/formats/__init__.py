"""Readers of the files that Blender has no importer for, or misreads."""
