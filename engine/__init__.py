"""Arrays in, an Abstraction out. Never imports bpy, or anything above this folder."""
