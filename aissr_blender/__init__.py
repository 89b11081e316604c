"""All that knows bpy. It imports only bpy, numpy and the standard library."""
