"""Parts as convex colliders, and simulators' files of them. Blender imports this: numpy alone."""
