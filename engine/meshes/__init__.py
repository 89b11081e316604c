"""Plain meshes: grids, triangles and UVs. It needs numpy alone."""
