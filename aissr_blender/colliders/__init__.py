"""Collider files. `engine.colliders` makes the shapes, and this puts them with the source."""
