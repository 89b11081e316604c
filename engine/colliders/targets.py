"""The programs that colliders are written for."""

# The file that each target writes. URDF's meshes go into NAME.urdf.meshes.
COLLIDERS = {
    "unreal": ".unreal.fbx",
    "godot": ".godot.glb",
    "blender": ".physics.blend",
    "mujoco": ".xml",
    "urdf": ".urdf",
}
