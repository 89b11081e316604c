"""`blender --background --command aissr setup`"""

import argparse
import signal
from contextlib import suppress

from ...engine.errors import AissrError
from ...engine.settings import DEVICES
from ..store.preferences import preferences
from . import environment
from .builds import size_text
from .installation import Installation

FAILED, INTERRUPTED = 1, 130


def parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "blender --background --command aissr setup",
        description="Install the engine into the extension's user folder.",
    )
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--wheels", metavar="DIR", help="install from this folder, with no network")
    source.add_argument("--download", metavar="DIR", help="only fill this folder, for --wheels")
    parser.add_argument("--device", choices=DEVICES, help="cuda takes the large GPU build of torch")
    parser.add_argument("--force", action="store_true", help="replace an engine that is set up")
    return parser


def main(argv: list[str]) -> int:
    args = parser().parse_args(argv)
    device = args.device or preferences().device
    lacks_gpu_build = device == "cuda" and not args.wheels and environment.gpu_offer()
    if not (args.force or args.download or lacks_gpu_build):
        with suppress(environment.NeedsSetup):
            print(f"The engine is already set up: {environment.ready_python()}")
            return 0
    build = environment.build_for(device, args.wheels or "")
    installation = Installation(build, args.wheels or "", args.download or "")
    if not args.wheels:
        print(f"Downloading about {size_text(build.download)} (torch for {build.name})", flush=True)
    shown = (0, "")

    def show() -> None:
        nonlocal shown
        now = (int(installation.progress * 20), installation.text.partition(":")[0])
        if now != shown:
            shown = now
            print(f"{installation.progress:4.0%} {installation.text}", flush=True)

    signal.signal(signal.SIGINT, signal.default_int_handler)  # Blender's own only sets a flag
    try:
        installation.wait(show)
    except KeyboardInterrupt:
        print("Set-up was cancelled, and the engine is as it was.")
        return INTERRUPTED
    except AissrError as error:
        print(f"aissr: {error}")
        return FAILED
    if args.download:
        print(f"The wheels are in {args.download}")
    else:
        print(f"The engine is set up: {environment.ready_python()}")
        if device == "auto" and (gpu := environment.gpu_offer()):
            print(f"`--device cuda` gets the GPU build, of about {size_text(gpu.download)}.")
    return 0
