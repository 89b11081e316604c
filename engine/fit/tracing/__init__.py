"""Curves from surfaces: axes, slices, outlines, centre lines, and their control points."""
