"""The file types that go in and come out."""

BLENDER_INPUTS = (
    *(".abc", ".blend", ".fbx", ".glb", ".gltf", ".obj", ".ply", ".stl"),
    *(".usd", ".usda", ".usdc", ".usdz"),
)
ENGINE_INPUTS = (".off", ".xyz")
INPUTS = tuple(sorted(BLENDER_INPUTS + ENGINE_INPUTS))
# Blender has dropped its importer for these. In a folder they fail, so that nobody misses them.
RETIRED_INPUTS = (".dae",)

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
