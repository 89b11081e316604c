"""The run behind Refit: the parts as the user has left them, snapped back onto the source."""

from dataclasses import replace
from typing import Any

import bpy
import numpy as np
from bpy.types import Collection, Context, Mesh, Object

from ...engine.errors import AissrError
from ...engine.primitives.base import Primitive
from ...engine.primitives.sliders import RESOLUTION
from ...engine.result.abstraction import Abstraction, Part
from ...engine.settings import MOST_PARTS, Settings
from ..edit.attachments import hold_in_place, pose_obstacle
from ..edit.links import by_kind, name_copy
from ..edit.sliders import reshape
from ..export import segments
from ..export.errors import hide_errors
from ..read.sources import source_under
from ..store import results
from ..store.arrays import axis_lengths, scaling
from ..store.flaws import store_flaws
from ..store.kinds.state import has_sliders, read_state
from ..store.properties import stored, tags
from ..store.transforms import rigid, set_world, world_of
from .runs import Run, Task, by_uid


class Refitting(Run):
    def __init__(self, result: Collection, settings: Settings) -> None:
        results.check_unbound(result, "Refit")
        for part in results.parts_of(result):
            if reason := pose_obstacle(part):
                raise AissrError(f"Refit cannot place {part.name}, because {reason}")
        shape = source_under(result)[0]
        self._uid, self._stamp = result.session_uid, results.fingerprint(result)
        super().__init__([Task(result.name, shape, abstraction_of(result))], settings, [])

    def deliver(self, context: Context) -> list[Collection]:
        result = by_uid(bpy.data.collections).get(self._uid)
        if not self.solved or self.solved[0] is None:
            return []
        if not result or results.fingerprint(result) != self._stamp:
            self.skipped.append((self.tasks[0].name, "the parts changed during the refit"))
            return []
        hide_errors(result)
        with results.not_an_edit(result):
            apply(self.solved[0], result)
        stored(result).labels = segments.pack(self.solved[0], self.tasks[0].shape)
        return [result]


def _kinds(result: Collection) -> dict[Mesh, list[Object]]:
    return by_kind(sorted(results.parts_of(result), key=lambda part: part.name))


def abstraction_of(result: Collection) -> Abstraction:
    """The parts in world space. Twins that were scaled apart start from their mean size."""
    kinds: list[Primitive] = []
    parts = []
    found = _kinds(result)
    spare_class = max(tags(part).aissr_class for twins in found.values() for part in twins) + 1
    for index, (mesh, twins) in enumerate(found.items()):
        if not has_sliders(mesh):
            raise AissrError(f"Refit cannot reshape {twins[0].name}, because it was remeshed")
        state = read_state(mesh)
        matrices = [world_of(part) @ state.frame for part in twins]
        scale = np.mean([axis_lengths(matrix) for matrix in matrices], axis=0)
        if not scale.all():
            raise AissrError(f"{twins[0].name} has a scale of zero")
        even = state.primitive.scaled(float(np.median(scale)))
        kinds.append(replace(even, size=tuple(scale * state.primitive.size)))
        for part, matrix in zip(twins, matrices, strict=True):
            semantic = (
                tags(part).aissr_class if tags(part).aissr_class >= 0 else spare_class + index
            )
            parts.append(Part(index, rigid(matrix), semantic))
    if len(parts) > MOST_PARTS:
        raise AissrError(f"Refit takes at most {MOST_PARTS} parts, not {len(parts)}")
    return Abstraction(kinds, parts, stored(result).fit)


def apply(abstraction: Abstraction, result: Collection) -> None:
    """Give the result's own objects and meshes the poses and shapes of a refit."""
    scale = float(axis_lengths(world_of(stored(result).root)).mean())
    poses: dict[Any, np.ndarray] = {}
    for (mesh, twins), fitted in zip(_kinds(result).items(), abstraction.kinds, strict=True):
        if mesh.users - mesh.use_fake_user > len(twins):  # another result shares it
            mesh = mesh.copy()
            name_copy(mesh)
        state = read_state(mesh)
        state.absorb_scale()
        state.frame = rigid(state.frame)
        primitive = _divided_like(state.primitive, fitted.scaled(1 / scale))
        unframe = scaling(scale) @ np.linalg.inv(reshape(mesh, state, primitive))
        for obj in twins:
            part = abstraction.parts[len(poses)]
            obj.data, tags(obj).aissr_part, tags(obj).aissr_class = mesh, len(poses), part.semantic
            poses[obj] = part.matrix @ unframe
    before = {obj: world_of(obj) for obj in poses}
    for obj, matrix in poses.items():
        others = [child for child in obj.children if child not in poses]
        hold_in_place(others, before[obj], matrix)
        set_world(obj, matrix, poses.get(obj.parent))
    stored(result).fit = abstraction.fit
    to_root = np.linalg.pinv(world_of(stored(result).root))
    store_flaws(result, abstraction.flaws, abstraction.worst_flaw(), to_root)


def _divided_like(old: Primitive, new: Primitive) -> Primitive:
    """The resolution and the switches are the user's choice, and not the fit's."""
    kept = (
        s.field for s in new.sliders if s in old.sliders and (s == RESOLUTION or s.unit == "switch")
    )
    return replace(new, **{name: getattr(old, name) for name in kept})
