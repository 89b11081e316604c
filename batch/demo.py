"""`aissr demo`: build a chair and convert it."""

import argparse
from pathlib import Path
from typing import Any

from ..engine.errors import AissrError
from . import options


def chair() -> str:
    """A kitchen chair as the text of an OBJ file: splayed legs, stretchers, posts and slats."""
    import trimesh

    def board(size: tuple[float, ...], centre: tuple[float, ...]) -> trimesh.Trimesh:
        return trimesh.creation.box(size).apply_translation(centre)

    def rod(radius: float, start: tuple[float, ...], end: tuple[float, ...]) -> trimesh.Trimesh:
        return trimesh.creation.cylinder(radius, segment=[start, end], sections=24)

    pieces = [board((0.46, 0.44, 0.045), (0, 0, 0.45))]
    pieces += [board((0.38, 0.022, 0.09), (0, 0.19, height)) for height in (0.68, 0.86)]
    for side in (-1, 1):
        for end in (-1, 1):
            pieces.append(rod(0.023, (0.22 * side, 0.21 * end, 0), (0.17 * side, 0.16 * end, 0.44)))
        pieces.append(rod(0.013, (0.2 * side, -0.19, 0.18), (0.2 * side, 0.19, 0.18)))
        pieces.append(rod(0.021, (0.19 * side, 0.19, 0.46), (0.19 * side, 0.19, 0.94)))
    whole: Any = trimesh.util.concatenate(pieces)
    y_up = trimesh.Trimesh(whole.vertices[:, [0, 2, 1]] * (1, 1, -1), whole.faces, process=False)
    return trimesh.exchange.obj.export_obj(y_up, include_normals=False, header=None)


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        "aissr demo",
        description="Build a chair, abstract it, and write a .blend and a picture of both.",
    )
    parser.add_argument(
        "--out", type=Path, default=Path("out/demo"), metavar="DIR", help="default: %(default)s"
    )
    options.add_settings(parser)
    options.add_tools(parser)
    args = parser.parse_args(argv)
    from .command import convert

    source, text = args.out / "chair.obj", chair().encode()
    if not source.exists():
        args.out.mkdir(parents=True, exist_ok=True)
        source.write_bytes(text)
    elif source.read_bytes() != text:
        raise AissrError(f"{source} is not the demo's chair: choose another --out")
    call = [str(source.absolute()), f"--out={args.out}", "--format=blend", "--preview"]
    code = convert(options.parser().parse_args(call, namespace=args))
    if code == 0:
        print(f"The parts are in {source.with_suffix('.blend')}")
        print(f"The chair and its parts are side by side in {source.with_suffix('.png')}")
    return code
