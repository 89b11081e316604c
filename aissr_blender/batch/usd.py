"""What Blender's USD importer and exporter leave undone, with the pxr module that it ships."""

import codecs
import os
import re
import shutil
from importlib import import_module
from pathlib import Path
from types import ModuleType

import bpy
import numpy as np

from ...engine.errors import AissrError
from ...engine.prepare.origin import SURVEY, local_origin


def pxr(name: str) -> ModuleType:
    """Raises ImportError in the bpy 4.2 wheel."""
    if hasattr(bpy.utils, "expose_bundled_modules"):
        bpy.utils.expose_bundled_modules()
    return import_module(f"pxr.{name}")


def readable(source: Path, folder: Path) -> Path:
    """USD refuses a byte-order mark, and knows a package only by a lower-case extension."""
    copy = folder / f"source{source.suffix.lower()}"
    if copy.suffix == ".usdz" != source.suffix:
        return Path(shutil.copyfile(source, copy))
    with source.open("rb") as file:
        if file.read(3) != codecs.BOM_UTF8:
            return source
    text = source.read_text(encoding="utf-8-sig")
    text = re.sub(r"@([^@\n]+)@", lambda m: f"@{(source.parent / m[1]).as_posix()}@", text)
    copy.write_text(text, encoding="utf-8")
    return copy


def layers_and_up(path: Path) -> tuple[list[Path], str]:
    """The other files that hold its geometry, and its up axis."""
    if str(path).encode(errors="replace") != os.fsencode(path):
        raise AissrError("USD cannot open a file whose path is not valid UTF-8: rename it")
    layers, _, unresolved = pxr("UsdUtils").ComputeAllDependencies(str(path))
    for name in unresolved:
        if Path(name).suffix.lower().startswith(".usd"):
            raise AissrError(f"it refers to {name}, which is missing")
    root = pxr("Sdf").Layer.FindOrOpen(str(path))
    others = [Path(layer.realPath) for layer in layers if layer != root]
    return others, root.pseudoRoot.GetInfo("upAxis").lower()


def bring_near(path: Path, layer: Path) -> tuple[np.ndarray, float]:
    """Write a layer that shows a far stage at the origin. Gives where it was, and its unit."""
    usd, geom = pxr("Usd"), pxr("UsdGeom")
    stage = usd.Stage.Open(str(path))
    cache = geom.XformCache(usd.TimeCode.EarliestTime())
    prims = [prim for prim in stage.Traverse() if prim.IsA(geom.Xformable)]
    worlds = {prim: cache.GetLocalToWorldTransform(prim) for prim in prims}
    parents = {prim: cache.GetParentToWorldTransform(prim) for prim in prims}
    places = np.array([world.ExtractTranslation() for world in worlds.values()]).reshape(-1, 3)
    far = abs(places).max(1) > SURVEY / 100
    origin = local_origin(places[far])
    back = pxr("Gf").Matrix4d().SetTranslate((-origin).tolist())
    stage.SetEditTarget(session := stage.GetSessionLayer())
    moved: set[object] = set()
    for prim, is_far in zip(prims, far, strict=True):
        shows = is_far or prim.IsA(geom.Boundable) or prim.IsInstance()
        if shows and moved.isdisjoint(prim.GetPath().GetPrefixes()):
            moved.add(prim.GetPath())
            own = worlds[prim] * back * parents[prim].GetInverse()
            geom.Xformable(prim).MakeMatrixXform().Set(own)
    geom.SetStageUpAxis(stage, geom.GetStageUpAxis(stage))
    geom.SetStageMetersPerUnit(stage, unit := geom.GetStageMetersPerUnit(stage))
    text = pxr("Sdf").Layer.CreateAnonymous()
    text.TransferContent(session)
    text.subLayerPaths.append(path.as_posix())
    layer.write_text(text.ExportToString(), encoding="utf-8")
    return origin, unit


def move_stage(path: Path, origin: np.ndarray) -> None:
    stage = pxr("Usd").Stage.Open(str(path))
    root = stage.GetDefaultPrim()
    root.ClearCustomData()  # or Blender's importer takes it for its own, and passes over it
    pxr("UsdGeom").XformCommonAPI(root).SetTranslate(origin.tolist())
    stage.Save()
