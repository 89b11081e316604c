"""The `aissr` command. A subcommand's module is imported only when it runs."""

import argparse
import sys
from importlib import import_module

from .batch.errors import missing_module
from .engine.errors import AissrError

# Each subcommand's module, which has `main(argv) -> int`, the pip extra that it needs, and its job.
COMMANDS = {
    "convert": ("batch.command", "blender", "turn model files or folders into parts"),
    "demo": ("batch.demo", "blender", "abstract a chair, and write a .blend and a picture"),
    "train": ("training.command", "train", "train the network on meshes or point clouds"),
    "evaluate": ("training.evaluation.command", "train", "print the paper's tables for a method"),
}
WRONG_CALL = 2
INTERRUPTED = 130


def parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "aissr",
        description="Turn a 3D mesh into a few editable parts, with repeats as linked duplicates.",
        epilog="`aissr COMMAND --help` lists a command's options.",
    )
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, (_, _, job) in COMMANDS.items():
        commands.add_parser(name, help=job)
    return parser


def main(argv: list[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    name = parser().parse_args(argv[:1]).command
    try:
        return _run(name, argv[1:])
    except (AissrError, OSError) as error:
        print(f"aissr {name}: {error}", file=sys.stderr)
        return WRONG_CALL
    except KeyboardInterrupt:
        return INTERRUPTED


def _run(name: str, argv: list[str]) -> int:
    module, extra, _ = COMMANDS[name]
    try:
        return int(import_module(f".{module}", __package__).main(argv))
    except ModuleNotFoundError as error:
        raise missing_module(error.name, extra) from error
