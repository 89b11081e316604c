"""The child process that makes the environment. It speaks as `engine.worker` does.

It builds in a scratch folder and renames that once the engine has loaded there, so an environment
is whole or absent. When its stdin closes, it stops and clears up.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import threading
from collections import deque
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ...engine.errors import AissrError
from ...engine.worker import Cancelled, listen, tell
from ..child import NO_WINDOW, ROOT
from .builds import Build, size_text
from .record import python_in, write_record

SCRATCH = "unfinished-"
DOWNLOAD_SHARE = 0.6  # of the progress bar
CHECK = "from engine.worker import Settings, load; load(Settings())"


class Installer:
    def __init__(self, folder: Path, plan: dict[str, Any]) -> None:
        self.folder, self.plan = folder, plan
        self.build = Build(*plan["build"])
        self.cancelled = threading.Event()
        self.process: subprocess.Popen[str] | None = None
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
        finished, first = threading.Event(), self.done

        def watch() -> None:
            while not finished.wait(1):
                files = sum(len(names) for _, _, names in os.walk(environment))
                self.report(first + (0.92 - first) * files / (files + 6000), "Installing")

        self.report(first, "Installing")
        threading.Thread(target=watch, daemon=True).start()
        try:
            self.call(command)
        finally:
            finished.set()

    def downloading(self, line: str) -> None:
        if found := re.fullmatch(r"Progress (\d+) of \d+", line):
            self.fetched += self.fetching if int(found[1]) < self.fetching else 0
            self.fetching = int(found[1])
            megabytes = round((self.fetched + self.fetching) / 1e6)
            share = min(1.0, megabytes / self.build.download)
            self.report(DOWNLOAD_SHARE * share, f"Downloading: {size_text(megabytes)}")

    def report(self, done: float, text: str) -> None:
        self.done = max(self.done, done)
        if not self.cancelled.is_set():
            tell(self.folder, progress=self.done, text=text)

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
        ) as self.process:
            if self.cancelled.is_set():
                self.process.kill()
            for line in filter(None, map(str.strip, self.process.stdout or ())):
                on_line(line)
                last.append(line)
        if self.cancelled.is_set():
            raise Cancelled
        if self.process.returncode:
            print(*last, sep="\n", flush=True)
            raise AissrError(explain(list(last), self.plan["wheels"]))

    def cancel(self) -> None:
        self.cancelled.set()
        if self.process:
            self.process.kill()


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


def main(argv: list[str]) -> int:
    installer = Installer(Path(argv[0]), json.loads(argv[1]))
    listen(lambda line: None, installer.cancel)
    try:
        installer.run()
        tell(installer.folder, done=True)
    except Cancelled:
        shutil.rmtree(installer.folder, ignore_errors=True)
    except AissrError as error:
        tell(installer.folder, fault=str(error))
    except OSError as error:
        advice = "close other Blender windows, check that the folder is writable, and try again"
        tell(installer.folder, fault=f"{error.strerror} ({error.filename}): {advice}")
    os._exit(0)  # a normal exit would wait for the thread's lock on stdin
