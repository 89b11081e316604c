"""Let pip download the wheels, and choose among them. Its own settings, such as the index, hold."""

import json
import os
import shutil
import subprocess
import time
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname
from zipfile import is_zipfile

from ...engine.errors import AissrError
from ...engine.ipc.child import NO_WINDOW
from .advice import DAMAGED_DOWNLOAD, explain_pip
from .builds import Build
from .record import requirements


class Pip:
    def __init__(self, python: Path, scratch: Path, on_progress: Callable[[int], None]) -> None:
        """`on_progress` is called often, with the bytes fetched so far. It may raise to cancel."""
        self._command = [str(python), "-IB", "-Xutf8", _runner(), "--disable-pip-version-check"]
        self._scratch, self._on_progress = scratch, on_progress
        self._fetched = self._fetching = 0  # bytes of whole files, and of the current one

    def download(self, build: Build, folder: Path) -> None:
        """pip skips what `folder` has, but saves files there only at the end. So torch goes first,
        and until then a cache keeps the rest, which for CUDA on Linux is most of the download."""
        for wheel in folder.glob("*.whl"):
            if not is_zipfile(wheel):  # cut short
                wheel.unlink()
        download = ["download", "--progress-bar", "raw", "--dest", str(folder)]
        index = ["--index-url", build.index_url] if build.index_url else []
        self._run([*download, *index, "--no-cache-dir", "--no-deps", build.torch])
        # That exact file, or the usual index's larger build might win.
        (torch,) = self._choose(folder, ["--no-deps", build.torch])
        cache = folder / ".aissr-cache"
        try:
            self._run([*download, "--cache-dir", str(cache), str(torch), *_wanted(build)])
        except AissrError as error:
            if str(error) == DAMAGED_DOWNLOAD:  # or pip would take it from the cache for ever
                shutil.rmtree(cache, ignore_errors=True)
            raise
        shutil.rmtree(cache, ignore_errors=True)

    def choose(self, build: Build, folder: Path) -> list[Path]:
        """The wheels in `folder` that make an engine for this Python."""
        return self._choose(folder, _wanted(build))

    def _choose(self, folder: Path, wanted: list[str]) -> list[Path]:
        report = self._scratch / "report.json"
        dry_run = ["--isolated", "install", "--dry-run", "--no-user", "--report", str(report)]
        offline = ["--no-index", "--no-cache-dir", "--find-links", str(folder)]
        self._run([*dry_run, *offline, *wanted], str(folder), PIP_CONFIG_FILE=os.devnull)
        urls = (item["download_info"]["url"] for item in json.loads(report.read_bytes())["install"])
        return [folder / Path(url2pathname(urlsplit(url).path)).name for url in urls]

    def _run(self, arguments: list[str], wheels: str = "", **settings: str) -> None:
        options = ["--no-input", "--only-binary", ":all:"]
        temporary = dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(self._scratch))
        log = self._scratch / "pip.log"  # a file, because reading a pipe would block a cancel
        with log.open("wb") as written, log.open(encoding="utf-8", errors="replace") as lines:
            process = subprocess.Popen(
                [*self._command, *arguments, *options],
                stdout=written,
                stderr=written,
                env=os.environ | temporary | settings,
                creationflags=NO_WINDOW,
            )
            try:
                while process.poll() is None:
                    self._count(lines.readlines())
                    time.sleep(0.05)
            finally:
                process.kill()
                process.wait()
        if process.returncode:
            output = log.read_text(encoding="utf-8", errors="replace")
            print(output[-5000:], flush=True)
            raise AissrError(explain_pip(output[-5000:], wheels))

    def _count(self, lines: list[str]) -> None:
        for words in map(str.split, lines):
            if len(words) == 4 and words[0] == "Progress":  # N of M
                self._fetched += self._fetching if int(words[1]) < self._fetching else 0
                self._fetching = int(words[1])
        self._on_progress(self._fetched + self._fetching)


def _wanted(build: Build) -> list[str]:
    return [build.torch, *build.limits, *requirements()]


def _runner() -> str:
    """The extension's zip carries pip, because some builds of Blender have none."""
    if wheel := next(Path(__file__).parent.glob("pip-*.whl"), None):
        return str(wheel / "pip")
    if (spec := find_spec("pip")) and spec.origin:
        return str(Path(spec.origin).with_name("__pip-runner__.py"))
    raise AissrError("this copy of AISSR has no pip: install the extension from its zip")
