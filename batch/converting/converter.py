"""One file, from its path to the bytes of its outputs, through a warm Blender and a warm engine."""

import os
import shutil
import tempfile
import time
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from ...engine.errors import AissrError, describe
from ...engine.ipc.child import Refusal, blender_command, python_command
from ...engine.result.abstraction import Abstraction
from ...engine.result.flaws import Flaw, worst_first
from ...engine.result.part import Part
from ...engine.result.relations import Joint
from ...engine.settings import is_poor
from ..errors import SetupError
from ..formats import ENGINE_INPUTS, PICTURE
from ..options import Options, Tools
from ..records.stamps import Stamp, stamp
from .checks import check_file
from .outputs import check_whole
from .supervisor import Supervisor


@dataclass(frozen=True)
class Outcome:
    message: str
    files: dict[str, bytes] = field(default_factory=dict)  # by suffix; none if the file failed
    figures: dict[str, Any] = field(default_factory=dict)  # parts, kinds, fit and flaws
    source: Stamp | None = None  # as it was before it was read
    needs: dict[str, Stamp | None] = field(default_factory=dict)  # relative to the source's folder
    looks: dict[str, Stamp | None] = field(default_factory=dict)  # likewise, its textures
    seconds: float = 0.0


class Converter:
    """Converts one file at a time. It writes only to a scratch folder of its own."""

    def __init__(self, options: Options, tools: Tools) -> None:
        self._options, self._timeout = options, tools.timeout
        self._settings = asdict(options.settings)
        self._scratch = Path(tempfile.mkdtemp(prefix="aissr-"))
        self._work = self._scratch / "work"
        self._blender = Supervisor(
            "Blender",
            blender_command(tools.blender) if tools.blender else python_command(),
            "aissr_blender.batch.steps",
            self._scratch,
            {"formats": options.formats},
            tools.threads,
        )
        self._engine = Supervisor(
            "the engine",
            python_command(tools.python),
            "batch.converting.solving",
            self._scratch,
            {"settings": self._settings},
            tools.threads,
        )

    def close(self) -> None:
        self._blender.close()
        self._engine.close()
        shutil.rmtree(self._scratch, ignore_errors=True)

    def convert(self, source: Path, stem: str) -> Outcome:
        started = time.monotonic()
        try:
            outcome = self._convert(source, stem)
        except SetupError:
            raise
        except (AissrError, OSError) as error:
            outcome = Outcome(describe(error))
        finally:
            shutil.rmtree(self._work, ignore_errors=True)
        return replace(outcome, seconds=time.monotonic() - started)

    def _convert(self, source: Path, stem: str) -> Outcome:
        options = self._options
        check_file(source)
        self._engine.wake()  # both load at once
        self._blender.wake()
        before = stamp(source)
        self._work.mkdir(parents=True)
        found = self._read(source)
        needs = _stamps(found["needs"], source.parent)

        abstraction, owners, notes, worst = self._solve(found["shapes"])
        notes = found["notes"] + notes
        if strays := found["strays"]:
            notes.append(f"dropped {strays:,} non-finite {'vertex' if strays == 1 else 'vertices'}")
        if is_poor(abstraction.fit, worst):
            notes.append("the fit is poor")

        result = self._work / "result.json"  # a plain name, which no exporter trips over
        result.write_text(abstraction.to_json(options.labels) + "\n", encoding="utf-8")
        if formats := [name for name in options.formats if name != "json"]:
            self._blender.call(
                "writing it",
                self._timeout,
                "write",
                result=result,
                stem=stem,
                formats=formats,
                owners=owners,
                flip_mirrors=options.flip_mirrors,
            )
        suffixes, looks = options.suffixes, {}
        if options.colliders:
            if source.suffix.lower() == ".dae":
                notes += self._add_collada_looks(source, found)
            written, origin, textures = self._blender.call(
                "making its colliders",
                self._timeout,
                "collide",
                result=result,
                stem=stem,
                targets=options.colliders,
                owners=owners,
                source=source,
                up=options.up,
                found=found,
            )
            suffixes += written
            looks = _stamps(textures, source.parent)
            if any(origin):
                place = ", ".join(f"{value:.10g}" for value in origin)
                notes.append(f"the colliders' origin is at ({place})")
        if options.preview:
            arguments = {"shapes": found["shapes"], "path": result.with_suffix(PICTURE)}
            self._blender.call("drawing it", self._timeout, "draw", result=result, **arguments)
        files = {s: (self._work / (result.stem + s)).read_bytes() for s in dict.fromkeys(suffixes)}
        for suffix, content in files.items():
            check_whole(suffix, content)
        if ".obj" in files:
            library = b"mtllib " + os.fsencode(stem).replace(b"\n", b" ")
            files[".obj"] = files[".obj"].replace(b"mtllib result", library, 1)
        figures = {
            "parts": len(abstraction.parts),
            "kinds": len(abstraction.kinds),
            "fit": round(abstraction.fit, 4),
            "flaws": [vars(flaw) for flaw in abstraction.flaws],
            "worst_flaw": round(worst, 4),
        }
        return Outcome("; ".join(notes), files, figures, before, needs, looks)

    def _read(self, source: Path) -> dict[str, Any]:
        """Blender finds no shapes in a file that it leaves to the engine."""
        options = self._options
        arguments: dict[str, Any] = {"up": options.up, "each_object": options.each_object}
        arguments |= {"source": source, "folder": self._work}
        found = {}
        if source.suffix.lower() not in ENGINE_INPUTS:
            found = self._blender.call("reading it", self._timeout, "read", **arguments)
        if "shapes" in found:
            return found | {"imported": True}
        return self._engine.call("reading it", self._timeout, "read", **arguments) | found

    def _add_collada_looks(self, source: Path, found: dict[str, Any]) -> list[str]:
        """Gives notes: a fault in its materials does not fail a file."""
        arguments = {"source": source, "folder": self._work}
        try:
            found["collada"] = self._engine.call(
                "reading its materials", self._timeout, "collada_looks", **arguments
            )
        except AissrError as error:
            return [f"the colliders' files lack its materials: {error}"]
        return []

    def _solve(self, shapes: list[Any]) -> tuple[Abstraction, list[str | None], list[str], float]:
        """The parts together, each one's source object, what was left out, and the worst flaw."""
        solved, notes = [], []
        result = self._work / "solved.json"
        for shape in shapes:
            try:
                self._engine.call(
                    "fitting it",
                    self._timeout,
                    "solve",
                    shape=shape["file"],
                    result=result,
                    settings=self._settings,
                    labels=self._options.labels,
                )
                fitted = Abstraction.from_json(result.read_bytes())
                solved.append((fitted, shape["copies"]))
                name = shape["copies"][0][0]
                notes += [f"{name}: {note}" if name else note for note in fitted.notes]
            except Refusal as error:
                if len(shapes) == 1:
                    raise
                notes += [f"left out {name}: {error}" for name, _ in shape["copies"]]
        if not solved:
            raise AissrError("; ".join(notes))
        scene, owners = _assemble(solved)
        scene = scene if self._options.settings.link_repeats else scene.unlinked()
        return scene, owners, notes, max(shape.worst_flaw() for shape, _ in solved)


def _assemble(solved: list[tuple[Abstraction, Any]]) -> tuple[Abstraction, list[str | None]]:
    """Place each shape's parts on each of its copies. The fit is that of the worst shape."""
    kinds: list[Any] = []
    parts: list[Part] = []
    owners: list[str | None] = []
    joints: list[Joint] = []
    flaws: list[Flaw] = []
    for shape, copies in solved:
        classes = max((part.semantic + 1 for part in parts), default=0)
        for name, move in copies:
            joints += [
                replace(joint, parts=tuple(len(parts) + part for part in joint.parts))
                for joint in shape.transformed(np.array(move)).relations or ()
            ]
            parts += [
                Part(len(kinds) + part.kind, np.array(move) @ part.matrix, classes + part.semantic)
                for part in shape.parts
            ]
            flaws += [flaw.transformed(np.array(move)) for flaw in shape.flaws]
            owners += [name] * len(shape.parts)
        kinds += shape.kinds
    fit = min(shape.fit for shape, _ in solved)
    relations = None if any(shape.relations is None for shape, _ in solved) else joints
    scene = replace(solved[0][0], kinds=kinds, parts=parts, fit=fit, relations=relations)
    return replace(scene, flaws=worst_first(flaws)), owners


def _stamps(paths: list[str], folder: Path) -> dict[str, Stamp | None]:
    return {_relative(path, folder): stamp(Path(path)) for path in paths}


def _relative(path: str, folder: Path) -> str:
    """So that a library can be moved. On Windows, another drive has no relative path."""
    return os.path.relpath(path, folder) if Path(path).drive == folder.drive else path
