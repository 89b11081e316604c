"""A lathe's cross-section, and the figures that a patch shows when it is turned so."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from ...meshes import curves, sections
from ...meshes.poses import pose, to_local, to_world
from ...prepare.patch import Patch
from ...prepare.rays import unit
from . import axes
from .chains import Chain, encloses, joined, outlines, sliced
from .config import TRACING
from .figures import Figure, supported, variants


class Section(NamedTuple):
    matrix: np.ndarray  # (4, 4) its pose
    sides: int = 4
    corners: float = 1.0
    stretch: float = 0.0
    oval: float = 1.0  # a factor on x

    def profile(self, local: np.ndarray) -> np.ndarray:
        """(N, 3) -> (N, 2) radii and heights."""
        x, y, z = local.T
        x = np.copysign((abs(x) / self.oval - self.stretch / 2).clip(0), x)
        return np.column_stack([sections.radii(x, y, self.sides, self.corners), z])

    def around(self, profile: np.ndarray) -> np.ndarray:
        """(N, 2) -> (N, K, 3) places all round, on the patch."""
        angles = 2 * np.pi * (np.arange(TRACING.support_rings) * 0.381966 + 0.03)
        ring = np.array([np.cos(angles), np.sin(angles)])
        x, y = (ring / sections.radii(ring[0], ring[1], self.sides, self.corners))[
            :, None
        ] * profile[:, :1]
        x = (x + np.sign(ring[0]) * self.stretch / 2) * self.oval
        return to_world(self.matrix, np.stack([x, y, np.broadcast_to(profile[:, 1:], x.shape)], 2))

    def turned(self, angle: float) -> "Section":
        turn = Rotation.from_rotvec([0, 0, angle]).as_matrix()
        return self._replace(matrix=self.matrix @ pose(turn, np.zeros(3)))


def round_section(patch: Patch, matrix: np.ndarray) -> Section:
    """Round or faceted, and turned so that the half-plane along +y meets the least else."""
    points, normals = to_local(matrix, patch.samples.points), patch.samples.normals @ matrix[:3, :3]
    turned = axes.all_round(points, normals)
    found = axes.facets(normals[turned]) if not patch.rough else None
    sides, first = found or (48, 0.01)
    angles = first + 2 * np.pi * np.arange(sides) / sides
    others = np.arctan2(*points[~turned, 1::-1].T)
    best = np.exp(60 * (np.cos(angles[:, None] - others) - 1)).sum(1).argmin()
    section = Section(matrix, sides, 0.0) if found else Section(matrix)
    return section.turned(angles[best] - math.pi / 2)


def oblong_sections(patch: Patch) -> list[Section]:
    """The best oval or rounded rectangle along the patch's own axes, if most normals agree."""
    local = patch.vertices @ patch.frame
    low, high = local.min(0), local.max(0)
    local, halves, tried = local - (low + high) / 2, (high - low) / 2, []
    for order in ([2, 1, 0], [2, 0, 1], [1, 0, 2]):
        (long, short), frame = halves[order[:2]], patch.frame[:, order]
        if short < 1e-3 * long:
            continue
        matrix = pose(frame * (np.linalg.det(frame), 1, 1), patch.frame @ (low + high) / 2)
        x, y = abs(local[:, order[:2]]).T
        for oval, stretch in ((1, 2 * (long - short)), (long / short, 0)):
            diagonal = (x / oval - stretch / 2 + y).max() / short  # 2 for a crisp corner
            corners = float(np.clip((2 - diagonal) / (2 - math.sqrt(2)), 0, 1))
            corners = 0.0 if corners < 0.01 else 1.0 if corners > 0.93 else corners
            if corners < 1 or long > 1.03 * short:
                tried.append(Section(matrix, 4, corners, stretch * (long > 1.002 * short), oval))
    shares = [_agreement(patch, section) for section in tried]
    best = np.argsort(np.negative(shares), kind="stable")[:2]
    return [tried[row] for row in best if shares[row] > max(0.8, max(shares) - 0.1)]


def _agreement(patch: Patch, section: Section) -> float:
    """The share of the samples whose normal stands square on the section, and that lie on both
    its long and its short sides alike."""
    points = to_local(section.matrix, patch.samples.points[:600])
    normals = patch.samples.normals[:600] @ section.matrix[:3, :3]
    profile = section.profile(points)
    x, y = ((section.profile(points + 1e-5 * step) - profile)[:, 0] for step in np.eye(3)[:2])
    square = abs((unit(np.column_stack([y, -x])) * normals[:, :2]).sum(1)) < 0.3
    near = patch.distances(section.around(profile[:60])[:, :4].reshape(-1, 3))
    return float(min(square.mean(), (near < TRACING.support_distance * patch.scale).mean()))


def profiles_of(patch: Patch, section: Section) -> Iterator[Figure]:
    """Of what goes all round. If that is most of the slice, then also of the whole slice."""
    for whole in _slices(patch, section):
        whole = _halves(whole, 1e-3 * patch.scale)
        chains = supported(whole, patch, section.around)
        yield from _joined_figures(chains, patch, section)
        if 0.5 < sum(c.length for c in chains) / max(sum(c.length for c in whole), 1e-9) < 0.97:
            yield from _joined_figures(whole, patch, section)


def _joined_figures(chains: list[Chain], patch: Patch, section: Section) -> Iterator[Figure]:
    if not chains:
        return
    size = np.ptp(np.vstack([chain.points for chain in chains]), axis=0).max()
    chains = _bridged(chains, TRACING.longest_bridge * size, 0.01 * patch.scale)
    chains.sort(key=lambda chain: -_swept_area(chain, section))
    outer = [
        chain for chain in chains if patch.samples.sheet or curves.signed_area(_loop(chain)) > 0
    ]
    if not outer or _swept_area(outer[0], section) < TRACING.least_cover * patch.area:
        return
    outline, loop = outer[0], _loop(outer[0])
    holes = [
        chain
        for chain in chains
        if chain.closed == outline.closed
        and curves.signed_area(_loop(chain)) < 0
        and _swept_area(chain, section) > 0.2 * _swept_area(outline, section)
        and encloses(loop, chain.points[len(chain.points) // 2])
    ]
    yield from variants(Figure([outline, *holes[:1]]), patch)
    off_axis = outline.points[[0, -1], 0].min() > 0.01 * patch.scale
    if off_axis and not outline.closed and len(outline.points) > 2:
        yield Figure([outline._replace(closed=True)])


def _bridged(chains: list[Chain], reach: float, near: float) -> list[Chain]:
    """Ends on the axis are not joined to anything."""

    def ended(chain: Chain) -> Chain:  # far apart, for as long as it is joined
        ends = chain.points[[0, -1]]
        far = np.where((ends[:, :1] < near / 100) & (not chain.closed), [[-9, 0], [-18, 0]], 0)
        return chain._replace(
            points=np.vstack([ends[0] + far[0], chain.points[1:-1], ends[1] + far[1]])
        )

    return [
        c._replace(points=np.maximum(c.points, (0, -np.inf)))
        for c in joined([*map(ended, chains)], reach)
    ]


def _loop(chain: Chain) -> np.ndarray:
    return (
        chain.points if chain.closed else np.vstack([chain.points, chain.points[[-1, 0]] * (0, 1)])
    )


def _swept_area(chain: Chain, section: Section) -> float:
    lengths = np.linalg.norm(np.diff(chain.path, axis=0), axis=1)
    girths = 2 * np.pi * chain.edges()[0][:, 0] * (1 + section.oval) / 2 + 2 * section.stretch
    return float(lengths @ girths)


def _slices(patch: Patch, section: Section) -> Iterator[list[Chain]]:
    """In the plane of y and z. A cloud's ends may be open, or hidden by something else."""
    if patch.triangles is None:
        yield from (_cloud_slice(patch, section, capped) for capped in (False, True))
    else:
        yield sliced(
            np.roll(to_local(section.matrix, patch.vertices), -1, 1), patch.triangles, 1.3e-6
        )


def _halves(chains: list[Chain], least: float) -> list[Chain]:
    """What lies at positive radii."""
    halves = []
    for chain in chains:
        chain = chain._replace(points=curves.cut(*chain, 0, np.zeros(1)))
        halves += chain.runs(chain.edges()[0][:, 0] > 0)
    return [chain for chain in halves if chain.length > least]


def _cloud_slice(patch: Patch, section: Section, capped: bool) -> list[Chain]:
    """Round the band that the points make in the profile's plane, and in its mirror image."""
    points, normals = patch.samples[:2]
    local, facing = to_local(section.matrix, points), normals @ section.matrix[:3, :3]
    plain = not section.stretch and section.oval == 1
    profile = section.profile(local)
    turned = axes.all_round(local, facing) | (profile[:, 0] < 4 * patch.spacing) | (not plain)
    profile = profile[_crowded(profile, patch.spacing) & turned]
    if len(profile) < 30:
        return []
    least = 0.012 * np.ptp(profile, axis=0).max()
    for end in profile[[profile[:, 1].argmin(), profile[:, 1].argmax()]] if capped else ():
        cap = np.linspace(end * (0, 1), end, int(3 * end[0] / least) + 2)
        profile = np.vstack([profile, cap])
    jitter = least / 8 * np.array([(1, 1), (-1, 1), (1, -1), (-1, -1)])
    band = (np.vstack([profile, profile * (-1, 1)])[:, None] + jitter).reshape(-1, 2)
    gaps = 4 * patch.spacing**2 / abs(band[:, 0]).clip(0.8 * patch.spacing)
    return outlines(band, gaps.clip(max(least, 2 * patch.spacing)), holes=False)


def _crowded(profile: np.ndarray, spacing: float) -> np.ndarray:
    """(N,) whether each point has as many neighbours as a whole turn would give it."""
    counts = KDTree(profile).query_ball_point(profile, spacing, return_length=True)
    return counts > 0.35 * 4 * np.pi * profile[:, 0] / spacing - 2
