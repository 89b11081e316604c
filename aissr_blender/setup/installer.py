"""The child process that makes the environment. See `engine.ipc`.

It builds in a scratch folder and renames that once the engine has loaded there, so an environment
is whole or absent. When its stdin closes, it stops and clears up.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import deque
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ...engine.errors import AissrError
from ...engine.ipc import server
from ...engine.ipc.child import NO_WINDOW
from .builds import Build, size_text
from .record import python_in, write_record

ROOT = Path(__file__).resolve().parents[2]
SCRATCH = "unfinished-"
DOWNLOAD_SHARE = 0.6  # of the progress bar
CHECK = "from engine.worker import start; start('auto')"


class Installer:
    def __init__(self, plan: dict[str, Any]) -> None:
        self.plan = plan
        self.build = Build(*plan["build"])
        self.fetched = self.fetching = 0  # bytes of whole files, and of the current one
        self.done = 0.0

    def run(self) -> None:
        target = Path(self.plan["target"])
        target.parent.mkdir(parents=True, exist_ok=True)
        for leftover in target.parent.glob(SCRATCH + "*"):  # from a power cut
            shutil.rmtree(leftover, ignore_errors=True)
        if shutil.disk_usage(target.parent).free < (needed := self.megabytes_needed()) * 1e6:
            raise AissrError(f"free {size_text(needed)} in {target.parent} and try again")
        with tempfile.TemporaryDirectory("", SCRATCH, target.parent, True) as name:
            os.environ.update(dict.fromkeys(("TMPDIR", "TEMP", "TMP"), name))
            made = Path(name) / "engine"
            python = str(python_in(made))
            self.call([sys.executable, "-I", "-B", "-m", "venv", "--without-pip", str(made)])
            self.fetch(python)
            if self.plan["download"]:
                return
            self.report(0.92, "Checking the engine")
            self.call([python, "-E", "-B", "-c", CHECK])
            write_record(made, self.plan["requirements"])
            _swap(made, target, Path(name) / "old")

    def megabytes_needed(self) -> int:
        if not self.plan["wheels"]:
            return self.build.disk
        packed = sum(wheel.stat().st_size for wheel in Path(self.plan["wheels"]).glob("*.whl"))
        return round(2 * packed / 1e6)  # at the least

    def fetch(self, python: str) -> None:
        """Download everything first, so that both stages can show their progress."""
        wanted = [*self.plan["requirements"], *self.build.limits]
        pip = [python, "-I", "-B", _pip(), "--no-input", "--disable-pip-version-check"]
        options = ["--no-cache-dir", "--only-binary", ":all:"]
        wheels = self.plan["wheels"]
        if not wheels:
            wheels = self.plan["download"] or os.environ["TMPDIR"]
            download = [*pip, "download", *options, "--progress-bar", "raw", "--dest", wheels]
            self.report(0.0, "Downloading")
            if self.build.index_url:
                torch = [name for name in wanted if re.match(r"torch\b", name)]
                self.call(
                    [*download, "--index-url", self.build.index_url, *torch], self.downloading
                )
                # That exact file, or the default index's newer and larger build would win.
                newest = max(Path(wheels).glob("torch-*.whl"), key=lambda f: f.stat().st_mtime)
                wanted.append(str(newest))
            self.call([*download, "--find-links", wheels, *wanted], self.downloading)
            self.done = DOWNLOAD_SHARE
        if not self.plan["download"]:
            install = [*pip, "--isolated", "install", *options, "--no-user", "--no-index"]
            self.install([*install, "--find-links", wheels, *wanted], Path(python).parents[1])

    def install(self, command: list[str], environment: Path) -> None:
        """pip says nothing while it unpacks, so the progress is the environment's growth."""
        first = self.done

        def watch(line: str) -> None:
            files = sum(len(names) for _, _, names in os.walk(environment))
            self.report(first + (0.92 - first) * files / (files + 6000), "Installing")

        self.report(first, "Installing")
        self.call(command, watch)

    def downloading(self, line: str) -> None:
        if found := re.fullmatch(r"Progress (\d+) of \d+", line):
            self.fetched += self.fetching if int(found[1]) < self.fetching else 0
            self.fetching = int(found[1])
            megabytes = round((self.fetched + self.fetching) / 1e6)
            share = min(1.0, megabytes / self.build.download)
            self.report(DOWNLOAD_SHARE * share, f"Downloading: {size_text(megabytes)}")

    def report(self, done: float, text: str) -> None:
        self.done = max(self.done, done)
        server.report(self.done, text)

    def call(self, command: list[str], on_line: Callable[[str], None] = lambda line: None) -> None:
        last: deque[str] = deque(maxlen=30)
        with subprocess.Popen(
            command,
            cwd=ROOT,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            creationflags=NO_WINDOW,
        ) as process:
            try:
                for line in filter(None, map(str.strip, process.stdout or ())):
                    on_line(line)
                    last.append(line)
            except server.Cancelled:
                process.kill()
                raise
        if process.returncode:
            print(*last, sep="\n", flush=True)
            raise AissrError(explain(list(last), self.plan["wheels"]))


def explain(output: list[str], wheels: str) -> str:
    """What to do about a step that failed with this output."""
    text = "\n".join(output)
    missing = re.search(r"No matching distribution found for (\S+)", text)
    if "No space left" in text:
        return "the disk is full: free some space and try again"
    if missing and wheels:
        return f"{wheels} has no wheel of {missing[1]} for this Python: add one and try again"
    if re.search(r"ConnectionError|ProxyError|SSLError|[Tt]imed? ?out|Retrying|HTTP error", text):
        return "the download failed: check the network and try again, or use a wheel folder"
    if missing:
        return f"there is no build of {missing[1]} for this machine: use your own Python"
    errors = [line.removeprefix("ERROR: ") for line in output if line.startswith("ERROR: ")]
    reason = (errors or output[-1:] or ["a step was killed"])[0]
    return f"{reason.rstrip('.')}: try again, or use your own Python"


def _pip() -> str:
    """The extension's zip carries pip, because some builds of Blender have none."""
    if wheel := next(Path(__file__).parent.glob("pip-*.whl"), None):
        return str(wheel / "pip")
    if (spec := find_spec("pip")) and spec.origin:
        return str(Path(spec.origin).with_name("__pip-runner__.py"))
    raise AissrError("this copy of AISSR has no pip: install the extension from its zip")


def _swap(made: Path, target: Path, old: Path) -> None:
    if target.exists():
        target.rename(old)
    try:
        made.rename(target)
    except OSError:
        if old.exists():
            old.rename(target)
        raise


def install(plan: dict[str, Any]) -> None:
    try:
        with server.cleanup_lock:
            Installer(plan).run()
    except OSError as error:
        advice = "close other Blender windows, check that the folder is writable, and try again"
        raise AissrError(f"{error.strerror} ({error.filename}): {advice}") from error
