"""From Blender's objects to arrays and plain meshes."""
