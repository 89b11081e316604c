"""One file's way through Blender and the engine, and the processes that take it."""
