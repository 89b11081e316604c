"""The file types that go in and come out."""

BLENDER_INPUTS = (
    *(".abc", ".blend", ".fbx", ".glb", ".gltf", ".obj"),
    *(".usd", ".usda", ".usdc", ".usdz"),
)
ENGINE_INPUTS = (".dae", ".off", ".ply", ".stl", ".xyz")
INPUTS = tuple(sorted(BLENDER_INPUTS + ENGINE_INPUTS))

# The files that each --format writes.
OUTPUTS = {
    "glb": (".glb",),
    "blend": (".blend",),
    "json": (".json",),
    "obj": (".mtl", ".obj"),
    "fbx": (".fbx",),
    "usd": (".usd",),
}
PICTURE = ".png"
REPORT = "report.json"
PAGE = "index.html"

MAX_BYTES = 4 * 10**9
