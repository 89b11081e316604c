"""From the slices of a patch to the plane figures that a lathe or an extrusion is drawn with."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.spatial import KDTree

from ...meshes import curves
from ...prepare.patch import Patch
from ...prepare.rays import unit
from .chains import Chain
from .config import TRACING
from .controls import control_points, crosses_itself

Sweeper = Callable[[np.ndarray], np.ndarray]  # plane points (N, 2) -> places on the patch (N, K, 3)


class Figure(NamedTuple):
    chains: list[Chain]  # the outline, and then its holes
    wall: float = 0.0

    def controls(self, price: float, noise: float) -> list[np.ndarray]:
        """`price` is a whole part's, as a mean distance."""
        total = sum(chain.length for chain in self.chains) * TRACING.point_price * price
        found = [_uncrossed(chain, total / chain.length, noise) for chain in self.chains]
        return [] if found[0] is None else [each for each in found if each is not None]

    def fields(self) -> dict[str, Any]:
        return {"closed": self.chains[0].closed, "wall": self.wall}


def _uncrossed(chain: Chain, price: float, noise: float) -> np.ndarray | None:
    """The sides of a thin figure need more points, or they would pass through each other."""
    for share in (1, 0.2):
        controls = control_points(*chain, share * price, share * noise)
        if len(controls) > 1 + chain.closed and not crosses_itself(controls, chain.closed):
            return controls
    return None


def supported(chains: list[Chain], patch: Patch, sweeper: Sweeper) -> list[Chain]:
    """The stretches that lie on the patch wherever they are swept to.

    On a scan they are moved to the surface's median there, which takes out the one slice's noise.
    """
    step = sum(chain.length for chain in chains) / TRACING.stations
    reach = TRACING.support_distance * patch.scale + 2 * patch.noise
    found = []
    for chain in chains:
        chain = _resampled(chain, step / 2) if patch.rough else chain.divided(step)
        middles, normals = chain.edges()
        places = sweeper(middles)
        near = patch.distances(places.reshape(-1, 3)).reshape(len(middles), -1) < reach
        if patch.rough:
            facing = unit(sweeper(middles + 1e-4 * normals) - places)
            heights = patch.heights(places.reshape(-1, 3), facing.reshape(-1, 3)).reshape(
                near.shape
            )
            chain = _shifted(chain, np.ma.median(np.ma.masked_invalid(heights), axis=1).filled(0))
        runs = chain.runs(near.mean(1) >= TRACING.least_support)
        found += [run.untangled(len(middles) // 12) if patch.rough else run for run in runs]
    return [chain for chain in found if chain.closed or chain.length > 1.5 * step]


def _resampled(chain: Chain, step: float) -> Chain:
    places = curves.arc_lengths(chain.path)
    wanted = np.linspace(0, places[-1], max(int(places[-1] / step), 12), endpoint=not chain.closed)
    return Chain(curves.interpolated(chain.path, places, wanted), chain.closed)


def _shifted(chain: Chain, heights: np.ndarray) -> Chain:
    """Each edge moves in by its height (E,)."""
    moves = chain.edges()[1] * heights[:, None]
    moves = np.vstack([moves[-1 if chain.closed else 0], moves, moves[-1]])
    moves = uniform_filter1d((moves[1:] + moves[:-1]) / 2, 3, axis=0)
    return Chain(chain.points - moves[: len(chain.points)], chain.closed)


def variants(figure: Figure, patch: Patch) -> Iterator[Figure]:
    """A sheet with a thin wall. Or the figure itself, and its middle line if it is a wall."""
    outline = figure.chains[0]
    if patch.samples.sheet and patch.triangles is not None:
        yield Figure([outline], TRACING.sheet_wall * patch.scale)
    if figure.wall or len(outline.points) < 2 + outline.closed:
        return
    yield figure
    if len(figure.chains) <= 2 and (wall := middle_line(figure.chains)):
        yield wall


def middle_line(chains: list[Chain]) -> Figure | None:
    """Where the material between the two sides has about one thickness."""
    sides = [_resampled(chain, chains[0].length / 400) for chain in chains]
    points, normals = map(np.vstack, zip(*(side.edges() for side in sides), strict=True))
    length, count = chains[0].length, len(sides[0].path) - 1
    weight = TRACING.thickest_wall * length
    tree = KDTree(np.hstack([points, -weight * normals]))
    across = tree.query(np.hstack([points, weight * normals]))[1][:count]
    widths = np.einsum("ni,ni->n", points[:count] - points[across], normals[:count])
    wall = float(np.median(widths))
    even = abs(widths - wall) < 0.35 * wall + length / 1500
    even &= np.linalg.norm(points[:count] - points[across], axis=1) < 1.5 * wall + length / 200
    if not length / 600 < wall < weight / 2 or even.mean() < 0.5:
        return None
    middle = points[:count] - normals[:count] * np.where(even, widths, wall)[:, None] / 2
    if len(chains) == 2:
        ends = [] if chains[0].closed else [0, -1]
        middle[ends] -= (points[:count] - chains[0].points[[0, -1]][[0] * (count - 1) + [1]])[ends]
        return Figure([Chain(middle, chains[0].closed)], wall)

    # One side runs from a rim to the other, which are where opposite edges come together.
    turns = np.exp(2j * np.pi * (np.arange(count) + across) / count)[even]
    first = round(np.angle(turns.mean()) / (4 * np.pi) * count) if chains[0].closed else 0
    rows = np.roll(np.arange(count), -first)[: count // 2]
    if even[rows].sum() < 8:
        return None
    line = middle[rows[even[rows]]]
    for end, inner, rim in ((0, 2, rows[0]), (-1, -3, rows[-1])):
        onward = unit(line[end] - line[inner])
        line[end] += onward * np.clip(
            (points[rim] - line[end]) @ onward, 0, 3 * wall + length / 200
        )
    return Figure([Chain(line, False)], wall)
