"""Parts of any type that the source joins, and that are still apart, are stretched to touch."""

from dataclasses import replace

import numpy as np

from ..flaws.disconnected import Gap, find_gaps
from ..flaws.probes import source_probes
from ..meshes.poses import pose, to_local
from ..prepare.rays import Occluder
from ..prepare.source import Source
from ..prepare.surface import Surface
from ..result.abstraction import Abstraction
from ..result.relations import Joint
from .config import FINISH
from .finish import joined


def touching(draft: Abstraction, source: Source, surface: Surface) -> Abstraction:
    """One side of a kind's box moves out for each gap, so that twins stay twins."""
    if len(draft.parts) < 2:
        return draft
    meshed = replace(draft, kinds=[kind.tessellated(FINISH.sag) for kind in draft.kinds])
    mesh, counts = joined(meshed.meshes())
    gaps = find_gaps(source_probes(source, surface, True), Occluder(*mesh), *mesh, counts)
    growth, joints = np.zeros((len(draft.kinds), 2, 3)), [*draft.joints()]
    for gap in gaps:
        if ways := [way for end in (0, 1) if (way := _stretch(draft, gap, end))]:
            _, place, length = min(ways)
            growth[place] = max(growth[place], length)
            if not any({*joint.parts} == {*gap.parts} for joint in joints):
                joints.append(Joint(gap.parts, tuple(gap.ends.mean(0).tolist())))
    kinds = [
        kind.resized(tuple(1 + own.mean(0) / kind.size)) if own.any() else kind
        for kind, own in zip(draft.kinds, growth, strict=True)
    ]
    shifts = [pose(np.eye(3), (high - low) / 2) for low, high in growth]
    parts = [replace(part, matrix=part.matrix @ shifts[part.kind]) for part in draft.parts]
    return replace(draft, kinds=kinds, parts=parts, relations=joints)


def _stretch(draft: Abstraction, gap: Gap, end: int) -> tuple[float, tuple[int, ...], float] | None:
    """For the part at one end: the volume added, its kind, side and axis, and the length."""
    part = draft.parts[gap.parts[end]]
    size, (own, other) = (
        np.array(draft.kinds[part.kind].size),
        to_local(part.matrix, gap.ends[[end, 1 - end]]),
    )
    way = (other - own) / gap.width
    rates = abs(way) * (1 + np.sign(way) * own / size) / 2  # at which the point follows each side
    axis = int(rates.argmax())
    length = float((gap.width + FINISH.overlap) / max(rates[axis], 1e-6))
    if (
        rates[axis] < FINISH.least_rate
        or length > FINISH.most_stretch * size[axis] + 2 * FINISH.overlap
    ):
        return None
    return length * size.prod() / size[axis], (part.kind, int(way[axis] > 0), axis), length
