"""A kind in Blender: one mesh, with its parameters on `mesh.aissr`, that all its twins share."""
