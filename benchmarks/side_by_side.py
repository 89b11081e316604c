"""Draw each mesh beside its parts from the three methods, with one colour a kind.

python benchmarks/side_by_side.py MESH... [--out docs/images/methods.png]
"""

import argparse
import colorsys
from pathlib import Path

import numpy as np
import trimesh
from PIL import Image, ImageDraw
from quality import Y_TO_Z, Y_UP
from sheet import picture

import aissr

METHODS = ("refined", "cuboids", "neural-parts")


def row(path: Path) -> np.ndarray:
    source = trimesh.load_mesh(path)
    if path.suffix not in Y_UP:
        source.apply_transform(Y_TO_Z.T)
    upright = trimesh.transform_points(source.vertices, Y_TO_Z)
    cells = [captioned(picture([source], [(0.8, 0.8, 0.8)], source), "source")]
    for method in METHODS:
        result = aissr.abstract(upright, source.faces, method=method)
        parts = [trimesh.Trimesh(*mesh).apply_transform(Y_TO_Z.T) for mesh in result.meshes()]
        colours = [colorsys.hsv_to_rgb(part.kind * 0.382 % 1, 0.6, 1) for part in result.parts]
        caption = f"{method}: {len(parts)} parts, {len(result.kinds)} kinds"
        cells.append(captioned(picture(parts, colours, source), caption))
    return np.hstack(cells)


def captioned(image: Image.Image, text: str) -> Image.Image:
    cell = Image.new("RGB", (image.width, image.height + 20), "white")
    cell.paste(image)
    ImageDraw.Draw(cell).text((image.width / 2, image.height), text, "black", anchor="ma")
    return cell


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("meshes", nargs="+", type=Path)
    parser.add_argument("--out", type=Path, default=Path("docs/images/methods.png"))
    args = parser.parse_args()
    Image.fromarray(np.vstack([*map(row, args.meshes)])).quantize().save(args.out, optimize=True)


if __name__ == "__main__":
    main()
