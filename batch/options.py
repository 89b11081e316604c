"""What a batch is asked to do, and the flags that say so. Cheap to import."""

import argparse
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from ..engine.colliders.targets import COLLIDERS
from ..engine.errors import AissrError
from ..engine.registry import METHODS
from ..engine.settings import ABSTRACTIONS, DEVICES, INTERIORS, MOST_PARTS, Settings
from .formats import INPUTS, OUTPUTS, PICTURE

SETTING_FLAGS: dict[str, dict[str, Any]] = {
    "method": {"choices": METHODS, "help": "how the parts are found"},
    "max_parts": {"metavar": "N", "help": f"a cap on the parts, up to {MOST_PARTS}"},
    "detail": {"metavar": "X", "help": "0 gives the fewest parts, 1 the closest fit"},
    "shapes": {
        "metavar": "TYPES",
        "default": ",".join(Settings.shapes),
        "help": "the part types that may be used, with commas",
    },
    "interior": {"choices": INTERIORS, "help": "whether sealed space is kept or filled"},
    "link_repeats": {"help": "make repeated parts share one mesh"},
    "abstraction": {"choices": ABSTRACTIONS, "help": "which result the network method gives"},
    "proposals": {"help": "let the search for parts try the network's parts too"},
    "refine": {"help": "fit the cuboid or Neural Parts network's output to the shape"},
    "parts": {"metavar": "N", "help": "exactly so many neural parts; 0 leaves it to --detail"},
    "weights": {"metavar": "FILE", "help": "a .safetensors file in place of the shipped one"},
    "device": {"choices": DEVICES, "help": "where the engine runs"},
}


@dataclass(frozen=True)
class Options:
    """All that decides what is written for a file."""

    settings: Settings = field(default_factory=Settings)
    formats: tuple[str, ...] = ("glb",)
    colliders: tuple[str, ...] = ()
    preview: bool = False
    up: str | None = None
    each_object: bool = False
    flip_mirrors: bool = False
    labels: bool = False

    def __post_init__(self) -> None:
        if self.labels and (self.each_object or "json" not in self.formats):
            raise AissrError("--labels needs --format json, and does not go with --each-object")

    @property
    def suffixes(self) -> list[str]:
        models = [suffix for name in self.formats for suffix in OUTPUTS[name]]
        return models + [COLLIDERS[target] for target in self.colliders] + [PICTURE] * self.preview


@dataclass(frozen=True)
class Tools:
    """The programs that do the work."""

    python: str | None = None  # the engine's; None is the running Python
    blender: str | None = None  # None is the running Python's bpy
    threads: int = 1  # for each engine
    timeout: float = 300  # seconds for each step of a file


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def add_settings(parser: argparse.ArgumentParser) -> None:
    """A flag for each field of Settings."""
    group = parser.add_argument_group("settings")
    for setting in fields(Settings):
        flag = {"default": setting.default, "help": "", **SETTING_FLAGS.get(setting.name, {})}
        if isinstance(setting.default, bool):
            flag["action"] = argparse.BooleanOptionalAction
        elif setting.default is not None:
            flag["type"] = type(flag["default"])
            flag["help"] += " (default: %(default)s)"
        group.add_argument("--" + setting.name.replace("_", "-"), **flag)


def read_settings(args: argparse.Namespace) -> Settings:
    values = {setting.name: getattr(args, setting.name) for setting in fields(Settings)}
    if args.weights is not None:
        if not Path(args.weights).is_file():
            raise AissrError(f"there is no weights file at {args.weights}")
        values["weights"] = str(Path(args.weights).absolute())
    return Settings(**values)


def add_tools(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("programs").add_argument
    add("--python", metavar="PATH", help="the Python that has torch (default: the engine's own)")
    add("--blender", metavar="PATH", help="a Blender executable to use in place of the bpy module")


def parser(program: str = "aissr convert") -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        program,
        description=f"Turn model files into parts. It reads {', '.join(INPUTS)}.",
        epilog="Run it again to carry on: what is up to date is skipped. "
        "The exit code is 0, 1 if any file failed, and 2 for a wrong call.",
        allow_abbrev=False,
    )
    add = parser.add_argument_group("input").add_argument
    add("inputs", nargs="+", type=Path, metavar="INPUT", help="a model file, or a folder of them")
    add(
        "--up",
        type=str.lower,
        choices=("x", "y", "z", "-x", "-y", "-z"),
        help="the files' own axis that points up; write a negative one as --up=-y",
    )
    add("--each-object", action="store_true", help="fit each object of a file by itself")

    add = parser.add_argument_group("output").add_argument
    add("--out", type=Path, required=True, metavar="DIR", help="the folder for the results")
    add(
        "--format",
        action="append",
        type=str.lower,
        choices=OUTPUTS,
        help="may be given several times (default: glb)",
    )
    add(
        "--colliders",
        action="append",
        type=str.lower,
        choices=COLLIDERS,
        help="also write convex colliders for this target; may be given several times",
    )
    add("--preview", action="store_true", help="write a picture of each file, and index.html")
    add(
        "--flip-mirrors",
        action="store_true",
        help="give mirror twins a flipped mesh of their own, in place of a negative scale",
    )
    add("--labels", action="store_true", help="put each face's part and class in the JSON")
    add("--overwrite", action="store_true", help="also replace edited and unknown files in DIR")

    add_settings(parser)
    group = parser.add_argument_group("running")
    add = group.add_mutually_exclusive_group().add_argument
    add("--jobs", type=positive, metavar="N", help="files at a time (default: one a core, up to 8)")
    add("--scheduler", metavar="ADDRESS", help="send the work to this Dask cluster")
    group.add_argument(
        "--timeout",
        type=positive,
        default=Tools.timeout,
        metavar="SECONDS",
        help="fail a file whose reading, fitting or writing takes longer (default: %(default)s)",
    )
    add_tools(parser)
    return parser


def read_options(args: argparse.Namespace) -> Options:
    return Options(
        settings=read_settings(args),
        formats=tuple(dict.fromkeys(args.format or Options.formats)),
        colliders=tuple(dict.fromkeys(args.colliders or ())),
        preview=args.preview,
        up=args.up,
        each_object=args.each_object,
        flip_mirrors=args.flip_mirrors,
        labels=args.labels,
    )
