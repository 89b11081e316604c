"""`aissr convert`: plans a batch, and drives Blender and the engine as child processes.

Nothing here imports bpy, and only `converting.solving`, in the engine's process, imports torch.
"""
