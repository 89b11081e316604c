"""The run behind Abstract Selected."""

from typing import NamedTuple

import numpy as np
from bpy.types import Collection, Context, Object, Scene

from ...engine.result.abstraction import Abstraction
from ...engine.settings import Settings
from ..bind.binder import at_rest
from ..edit.links import flip_mirror_twins
from ..export import segments
from ..export.errors import hide_errors
from ..read.sources import Group, Skipped, Source, read_groups
from ..store import results
from ..store.arrays import is_similarity
from ..store.properties import stored
from ..store.transforms import world_of
from .building import build, build_copy
from .removal import is_removable, leave_scene, remove
from .runs import Run, Task, by_uid


class Place(NamedTuple):
    name: str
    objects: list[Object]
    move: np.ndarray  # (4, 4) from where the shape was solved


def edited_results(scene: Scene, groups: list[Group]) -> list[Collection]:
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
        expendable: list[Collection],
    ) -> None:
        """`expendable` are the edited results that the user has agreed to replace."""
        with at_rest(filter(is_removable, expendable)):  # as replacing them will leave the sources
            self._sources, empty = read_groups(groups)
        self._originals = [source for source in self._sources if source.same_as is None]
        self._flip_mirrored = flip_mirrored
        self._agreed = {results.fingerprint(result) for result in expendable}
        tasks = [Task(source.name, source.shape) for source in self._originals]
        super().__init__(tasks, settings, skipped + empty)

    def deliver(self, context: Context) -> list[Collection]:
        present = by_uid(context.scene.objects)
        work = [
            (original, abstraction, self._placed(original, present))
            for original, abstraction in zip(self._originals, self.solved, strict=False)
            if abstraction
        ]
        copies = self._make_way(context.scene, [p.objects for *_, places in work for p in places])
        made = [result for item in work for result in _build_all(*item)]
        if self._flip_mirrored:
            flip_mirror_twins(part for result in made for part in result.objects)
        for result in made:
            results.add_copies(result, copies.get(frozenset(results.sources_of(result)), ()))
            stored(result).stamp = results.fingerprint(result)
        return made

    def _placed(self, original: Source, present: dict[int, Object]) -> list[Place]:
        """Where a solved shape's result goes: onto it and its copies, if they are still there."""
        places = []
        for source in (s for s in self._sources if (s.same_as or s) is original):
            if all(uid in present for uid in source.uids):
                objects = [present[uid] for uid in source.uids]
                places.append(Place(source.name, objects, _move(original, source, objects[0])))
            else:
                self.skipped.append((source.name, "it left the scene during the run"))
        return places

    def _make_way(
        self, scene: Scene, sources: list[list[Object]]
    ) -> dict[frozenset[Object], list[Object]]:
        """Remove earlier results, but not edits that the user did not agree to lose.

        Returns the copies that were made from them, by their sources.
        """
        earlier = results.earlier_results(scene)
        old = {key: earlier.get(key, []) for key in map(frozenset, sources)}
        for result in (result for own in old.values() for result in own):
            hide_errors(result)
        copies = {key: [c for r in own for c in results.copies_of(r)] for key, own in old.items()}
        stamps = [(r, results.fingerprint(r)) for own in old.values() for r in own]
        for result, stamp in stamps:
            expendable = stamp == stored(result).stamp or stamp in self._agreed
            if expendable and is_removable(result):
                remove(result, scene)
            elif not (expendable and leave_scene(result, scene)):
                stored(result).kept = True
                self.kept.append(result.name)
        return copies


def _build_all(original: Source, abstraction: Abstraction, places: list[Place]) -> list[Collection]:
    """One result for each place. They share their meshes, as their sources do."""
    labels = segments.pack(abstraction, original.shape)
    made: list[Collection] = []
    for name, objects, move in places:
        if made:
            made.append(build_copy(made[0], name, move @ np.linalg.inv(places[0].move)))
        else:
            made.append(build(abstraction, name, move=move))
        results.set_sources(made[-1], objects)
        stored(made[-1]).labels = labels
    return made


def _move(original: Source, source: Source, obj: Object) -> np.ndarray:
    """From where the original was read to where this source is now."""
    inverse = np.linalg.pinv(original.matrix)
    for matrix in (world_of(obj), source.matrix):
        if np.array_equal(matrix, original.matrix):
            break
        if is_similarity(matrix @ inverse):
            return matrix @ inverse
    return np.eye(4)
