"""The child process that makes the environment. See `engine.ipc`.

When its stdin closes, it stops and clears up. Only downloads outlast a set-up that fails.
"""

import shutil
import time
import venv
import zlib
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from ...engine.errors import AissrError
from ...engine.ipc import server
from ...engine.ipc.child import Child, python_command
from . import folders, unpacking
from .advice import DAMAGED_DOWNLOAD, explain_damage, explain_engine, explain_os_error
from .builds import Build, size_text
from .fetching import Pip
from .record import python_in, python_version, requirements, write_record

DOWNLOADS = "downloads"
CHECK_SECONDS = 900  # a virus scanner reads each of torch's files when it is first loaded


class Installer:
    def __init__(self, target: Path, build: Build) -> None:
        self.target, self.home, self.build = target, target.parent, build
        self.done, self.text, self.reported_at = 0.0, "", 0.0

    def run(self, wheels: str, download: str) -> None:
        self.home.mkdir(parents=True, exist_ok=True)
        with folders.alone(self.home, lambda: self.report(0.0, "Waiting for another set-up")):
            self.make(wheels, download)

    def make(self, wheels: str, download: str) -> None:
        folders.remove_leftovers(self.home)
        folder = Path(wheels or download or self.kept_downloads())
        if not wheels and not download:
            kept = sum(file.stat().st_size for file in folder.rglob("*"))
            self.require_space(self.build.disk * 10**6 - kept)
        with folders.scratch_folder(self.home) as made, folders.scratch_folder(self.home) as temp:
            self.report(0.0, "Preparing")
            venv.create(made, symlinks=python_in(made).suffix != ".exe")
            pip = Pip(python_in(made), temp, self.show_download)
            if not wheels:
                self.report(0.0, "Downloading")
                pip.download(self.build, folder)
            if download:
                return
            self.unpack(pip.choose(self.build, folder), made, self.done if wheels else 0.6)
            self.compile(made)
            self.check(made)
            write_record(made, requirements())
            folders.swap(made, self.target)
        shutil.rmtree(self.home / DOWNLOADS, ignore_errors=True)

    def kept_downloads(self) -> Path:
        """Each build and Python has its own folder, so that pip cannot mix them."""
        variant = (self.build.index_url or "usual").rpartition("/")[2]
        return self.home / DOWNLOADS / f"{variant}-{python_version()}"

    def require_space(self, size: int) -> None:
        if shutil.disk_usage(self.home).free < size:
            raise AissrError(f"free {size_text(size // 10**6)} in {self.home} and try again")

    def show_download(self, fetched: int) -> None:
        megabytes = round(fetched / 1e6)
        text = f"Downloading: {size_text(megabytes)}" if fetched else self.text
        self.report(0.6 * min(1.0, megabytes / self.build.download), text)

    def unpack(self, wheels: list[Path], made: Path, first: float) -> None:
        self.require_space(sum(map(unpacking.installed_size, wheels)))
        total, done = sum(wheel.stat().st_size for wheel in wheels), 0
        for wheel in wheels:
            try:
                for size in unpacking.unpack(wheel, made):
                    done += size
                    self.report(first + (0.75 - first) * done / total, "Installing")
            except (BadZipFile, zlib.error) as error:
                if not wheel.is_relative_to(self.home / DOWNLOADS):
                    raise AissrError(explain_damage(wheel)) from error
                wheel.unlink()
                raise AissrError(DAMAGED_DOWNLOAD) from error

    def compile(self, made: Path) -> None:
        modules = unpacking.modules_to_compile(made)
        for number, module in enumerate(modules):
            self.report(0.75 + 0.2 * number / len(modules), "Compiling")
            unpacking.compile_module(module)

    def check(self, made: Path) -> None:
        engine = Child(python_command(str(python_in(made))), "engine.trial")
        deadline = time.monotonic() + CHECK_SECONDS
        try:
            engine.send("check")
            while not engine.poll():
                if time.monotonic() > deadline:
                    raise AissrError("it gave no answer")
                self.report(0.95, "Solving a test shape")
                time.sleep(0.05)
        except AissrError as error:
            engine.kill()
            print(engine.log, flush=True)
            raise AissrError(explain_engine(str(error), engine.log)) from error
        finally:
            engine.kill()

    def report(self, done: float, text: str) -> None:
        """Raises if the set-up has been cancelled."""
        if text != self.text or time.monotonic() > self.reported_at + 0.1:
            self.done, self.text, self.reported_at = max(self.done, done), text, time.monotonic()
            server.report(self.done, text)


def install(target: str, build: list[Any], wheels: str = "", download: str = "") -> None:
    """Install from the folder `wheels` or the network, or only fill the folder `download`."""
    try:
        with server.cleanup_lock:
            Installer(Path(target), Build(*build)).run(wheels, download)
    except OSError as error:
        raise AissrError(explain_os_error(error)) from error
