"""The run behind Abstract Selected."""

from typing import Any

import numpy as np

from ..engine.settings import Settings
from . import results, segments
from .arrays import is_similarity
from .building import build, build_copy
from .kinds.links import flip_mirror_twins
from .runs import Run, Task, by_uid
from .sources import Group, Skipped, Source, read_groups
from .transforms import world_of


def edited_results(scene: Any, groups: list[Group]) -> list[Any]:
    """The groups' earlier results that hold the user's work."""
    earlier = results.earlier_results(scene)
    own = (result for _, members in groups for result in earlier.get(frozenset(members), ()))
    return list(filter(results.is_edited, own))


class Abstracting(Run):
    def __init__(
        self,
        groups: list[Group],
        settings: Settings,
        skipped: Skipped,
        flip_mirrored: bool,
        expendable: list[Any],
    ) -> None:
        """`expendable` are the edited results that the user has agreed to replace."""
        self._sources, empty = read_groups(groups)
        self._originals = [source for source in self._sources if source.same_as is None]
        self._flip_mirrored = flip_mirrored
        self._agreed = {results.fingerprint(result) for result in expendable}
        tasks = [Task(source.name, source.shape) for source in self._originals]
        super().__init__(tasks, settings, skipped + empty)

    def deliver(self, context: Any) -> list[Any]:
        present = by_uid(context.scene.objects)
        work = []  # for each solved shape, the sources that are still there, and their objects
        for original, abstraction in zip(self._originals, self.solved, strict=False):
            family = [s for s in self._sources if (s.same_as or s) is original]
            if abstraction is None:
                self.skipped += [(s.name, f"it is a copy of {original.name}") for s in family[1:]]
                continue
            here = [s for s in family if all(uid in present for uid in s.uids)]
            gone = [s for s in family if not any(s is other for other in here)]
            self.skipped += [(s.name, "it left the scene during the run") for s in gone]
            work.append((original, abstraction, [(s, [present[u] for u in s.uids]) for s in here]))

        self._make_way(context.scene, [objects for *_, here in work for _, objects in here])
        made = []
        for original, abstraction, here in work:
            if not here:
                continue
            moves = [_move(original, source, objects[0]) for source, objects in here]
            first = build(abstraction, here[0][0].name, move=moves[0])
            own = [first]
            for (source, _), move in zip(here[1:], moves[1:], strict=True):
                own.append(build_copy(first, source.name, move @ np.linalg.inv(moves[0])))
            labels = segments.pack(abstraction, original.shape)
            for result, (_, objects) in zip(own, here, strict=True):
                results.set_sources(result, objects)
                result.aissr.labels = labels
            made += own
        if self._flip_mirrored:
            flip_mirror_twins(part for result in made for part in result.objects)
        for result in made:
            result.aissr.stamp = results.fingerprint(result)
        return made

    def _make_way(self, scene: Any, sources: list[list[Any]]) -> None:
        """Remove earlier results, but not edits that the user did not agree to lose."""
        earlier = results.earlier_results(scene)
        old = [result for objects in sources for result in earlier.get(frozenset(objects), ())]
        for result, stamp in [(result, results.fingerprint(result)) for result in old]:
            if stamp == result.aissr.stamp or stamp in self._agreed:
                results.remove(result)
            else:
                result.aissr.kept = True
                self.kept.append(result.name)


def _move(original: Source, source: Source, obj: Any) -> np.ndarray:
    """From where the original was read to where this source is now."""
    inverse = np.linalg.pinv(original.matrix)
    for matrix in (world_of(obj), source.matrix):
        if np.array_equal(matrix, original.matrix):
            break
        if is_similarity(matrix @ inverse):
            return matrix @ inverse
    return np.eye(4)
