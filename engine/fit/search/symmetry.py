"""The mirror planes and the turn that carry most of a shape onto itself."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation
from torch import Tensor

from ...prepare.rays import unit
from ...prepare.surface import Surface
from ..config import SYMMETRY
from ..optimise.parts import Parts
from ..optimise.target import Target

Score = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Symmetry:
    """Maps `x -> linear @ x + shift`. The identity is first, and then the main mirrors' group."""

    linear: Tensor  # (G, 3, 3)
    shifts: Tensor  # (G, 3)
    planes: list[int]  # which maps are the main mirrors; they are at right angles
    normals: Tensor  # (len(planes), 3)
    holds: Tensor  # (G, S) whether each surface point of the target lands on the surface
    wholly: float  # the share of points that must, for a place to count as symmetric
    rough: bool  # whether it was found on a cloud, and so may lie a little askew

    def following(self, before: Parts, after: Parts) -> "Symmetry":
        """Moved with parts that have moved as a rigid whole."""
        turn = after.axes[0] @ before.axes[0].T
        shift, linear = after.centres[0] - turn @ before.centres[0], turn @ self.linear @ turn.T
        shifts = self.shifts @ turn.T + shift - linear @ shift
        return replace(self, linear=linear, shifts=shifts, normals=self.normals @ turn.T)


def find_symmetry(surface: Surface, target: Target) -> Symmetry:
    """The surface must be in its own frame."""
    probes = surface.points[
        surface.spread(SYMMETRY.samples * (4 if surface.triangles is None else 1))
    ]

    def score(maps: np.ndarray) -> np.ndarray:
        """(G, 4, 4) -> (G,) about the share of the surface that lands on itself."""
        images = target.points.new_tensor(maps[:, :3, :3] @ probes.T + maps[:, :3, 3:])
        return (
            (1 - target.field.query(images).distance / (2 * SYMMETRY.tolerance))
            .relu()
            .mean(1)
            .cpu()
            .numpy()
        )

    centre = surface.points.mean(0)
    principal = np.linalg.eigh(np.cov(surface.points.T, bias=True))[1].T
    normals, offsets, scores = _planes(surface, probes, principal, score)
    # Good planes cross at the axis of a turn, which the centroid marks less well.
    good = scores > max(scores.max() - SYMMETRY.good_margin, SYMMETRY.least_mirror_share)
    crossing = normals[good].T @ normals[good]
    pull = (offsets - normals @ centre)[good] @ normals[good]
    centre = centre + np.linalg.solve(crossing + 0.01 * np.eye(3), pull)
    normals, offsets = _main_planes(normals, offsets, scores)
    centre = centre + (offsets - normals @ centre) @ normals

    maps = np.eye(4)[None]
    for mirror in _mirrors(normals, offsets):
        maps = np.concatenate([maps, mirror @ maps])
    axes = [*np.eye(3), np.linalg.eigh(crossing)[1][:, 0], *principal]
    maps = np.concatenate([turn @ maps for turn in _turns(axes, centre, score)])
    maps = maps[~np.tril(abs(maps[:, None] - maps).max((2, 3)) < 0.02, -1).any(1)]

    images = surface.points[target.samples] @ maps[:, :3, :3].swapaxes(1, 2) + maps[:, None, :3, 3]
    misses = surface.distances(images.reshape(-1, 3)).reshape(len(maps), -1)
    tensor = target.points.new_tensor
    return Symmetry(
        linear=tensor(maps[:, :3, :3]),
        shifts=tensor(maps[:, :3, 3]),
        planes=[2**i for i in range(len(normals))],
        normals=tensor(normals),
        holds=tensor(misses) < SYMMETRY.tolerance,
        wholly=SYMMETRY.cloud_share if surface.triangles is None else SYMMETRY.mesh_share,
        rough=surface.triangles is None,
    )


def _planes(
    surface: Surface, probes: np.ndarray, principal: np.ndarray, score: Score
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The likeliest mirror planes: normals (G, 3), offsets (G,) and scores (G,)."""
    centre, normals = surface.points.mean(0), _plane_guesses(principal)
    ranked = normals[np.argsort(-score(_mirrors(normals, normals @ centre)), kind="stable")]
    distinct = ~np.tril(abs(ranked @ ranked.T) > 0.99, -1).any(1)
    guesses = np.vstack([np.eye(3), ranked[distinct][:6]])
    normals, offsets = _settle(guesses, centre, probes, surface)
    # A plane that does as well along one of the shape's own axes is put exactly there.
    squared = np.eye(3)[abs(normals).argmax(1)] * np.sign(normals)
    moved = offsets + (squared - normals) @ centre
    square = (
        score(_mirrors(squared, moved)) > score(_mirrors(normals, offsets)) - SYMMETRY.square_margin
    )
    square &= abs(normals).max(1) > 0.999
    normals[square], offsets[square] = squared[square], moved[square]
    # It also wins a tie: a square table's main planes are those that its sides face.
    return normals, offsets, score(_mirrors(normals, offsets)) + 0.01 * square


def _main_planes(
    normals: np.ndarray, offsets: np.ndarray, scores: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The best planes that hold and are at right angles, made exactly so."""
    normals = normals.copy()
    chosen: list[int] = []
    for i in np.argsort(-scores, kind="stable"):
        cosines = normals[chosen] @ normals[i]
        if scores[i] > SYMMETRY.least_mirror_share and (abs(cosines) < SYMMETRY.right_angle).all():
            normals[i] = unit(normals[i] - cosines @ normals[chosen])
            chosen.append(i)
    return normals[chosen], offsets[chosen]


def _turns(axes: list[np.ndarray], centre: np.ndarray, score: Score) -> list[np.ndarray]:
    """The steps of the best turn of three to eight folds, or the identity alone."""
    folds = [(axis, fold) for axis in axes for fold in range(3, SYMMETRY.fold_limit)]
    scores = score(np.array([_turn(axis, 1 / fold, centre) for axis, fold in folds]))
    if scores.max() < SYMMETRY.least_turn_share:
        return [np.eye(4)]
    axis, fold = folds[np.argmax(scores > scores.max() - SYMMETRY.turn_margin)]
    return [_turn(axis, step / fold, centre) for step in range(fold)]


def _plane_guesses(principal: np.ndarray) -> np.ndarray:
    """A mirror's normal is a principal axis, or lies between two whose moments are equal."""
    angles = np.radians(np.arange(0, 180, 3))[:, None]
    pairs = zip(principal, np.roll(principal, 1, 0), strict=True)
    return np.vstack([np.cos(angles) * a + np.sin(angles) * b for a, b in pairs])


def _mirrors(normals: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    maps = np.tile(np.eye(4), (len(normals), 1, 1))
    maps[:, :3, :3] -= 2 * normals[:, :, None] * normals[:, None]
    maps[:, :3, 3] = 2 * offsets[:, None] * normals
    return maps


def _turn(axis: np.ndarray, share: float, centre: np.ndarray) -> np.ndarray:
    matrix = np.eye(4)
    matrix[:3, :3] = Rotation.from_rotvec(2 * np.pi * share * axis).as_matrix()
    matrix[:3, 3] = centre - matrix[:3, :3] @ centre
    return matrix


def _settle(
    normals: np.ndarray, centre: np.ndarray, probes: np.ndarray, surface: Surface
) -> tuple[np.ndarray, np.ndarray]:
    """Move planes through the centre until their images lie on the surface (point-to-plane)."""
    offsets = normals @ centre
    for scale in SYMMETRY.robust_scales:
        heights = normals @ probes.T - offsets[:, None]  # (G, N)
        images = probes - 2 * heights[..., None] * normals[:, None]
        gaps, nearest = surface.tree.query(images, distance_upper_bound=0.05)
        nearest = nearest % len(surface.points)
        facing = surface.normals[nearest]
        errors = ((images - surface.points[nearest]) * facing).sum(2)
        across = (facing * normals[:, None]).sum(2, keepdims=True)
        tilt = -2 * (across * probes + heights[..., None] * facing)
        tilt -= (tilt * normals[:, None]).sum(2, keepdims=True) * normals[:, None]
        rows = np.concatenate([tilt, 2 * across], 2)  # (G, N, 4)
        weights = np.isfinite(gaps) / (1 + (errors / scale) ** 2) ** 2
        weighted = (rows * weights[..., None]).swapaxes(1, 2)
        step = np.linalg.solve(weighted @ rows + 0.05 * np.eye(4), -weighted @ errors[..., None])
        normals, offsets = unit(normals + step[:, :3, 0]), offsets + step[:, 3, 0]
    return normals, offsets
