"""The methods' tuned numbers. Lengths are shares of the shape's diagonal.

A network's own sizes and ranges stay beside it, since its weights depend on them.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class FinishConfig:
    """Meshing any method's parts, and measuring their fit."""

    sag: float = 4e-4  # how far a mesh's faces may lie from the true surface, on average
    fit_distance: float = 0.01  # the threshold of the F-score
    overlap: float = 5e-4  # how far a stretched part reaches into another
    most_stretch: float = 0.3  # of its half-size
    least_rate: float = 0.4  # of the side's move, that its end of the gap must make
    fit_samples: int = 6000  # on the result; a third as many are measured each way


@dataclass(frozen=True)
class CuboidSearchConfig:
    """The search on boxes."""

    detail_power: float = 3  # lowers the detail, since a blockout wants few boxes


@dataclass(frozen=True)
class WarpStartConfig:
    """The search from whose superquadrics Neural Parts starts."""

    detail_power: float = 2  # lowers the detail, since a warp replaces several superquadrics
    search_time: float = 0.25  # its rough share of the whole, for the progress bar
    half: float = 0.56  # of a split part's length that each half gets, so that they overlap
    # how far nine in ten of a part's points may lie off the source, when moved to a twin's place
    twin_gap: float = 0.005
    twin_points: int = 3000  # with which that is tested
    label_samples: int = 12_000  # on the parts, from which a site takes its label


@dataclass(frozen=True)
class WarpFitConfig:
    """Adam on each kind's warp: first toward its start mesh (moulding), then toward the source."""

    moulding_steps: int = 120
    moulding_rate: float = 0.02
    fitting_steps: int = 100
    fitting_rate: float = 0.003
    warm_up: int = 10  # steps
    moulded: int = 160  # vertices of each start mesh that a step draws
    samples: int = 1536  # points on the parts that a step draws
    points: int = 1024  # and on the source
    queries: int = 2000  # inside tests a step, over all parts
    pool: int = 20_000  # the points that those are drawn from
    # When a source point is matched to a sample, these count as distance:
    facing: float = 0.012  # times the difference of their normals
    foreign: float = 0.03  # if the sample is not of the part that was nearest at the start
    # Beside the point-to-plane distance, the reconstruction loss has these weights:
    gap: float = 0.5  # on the whole distance, so that ends do not shrink
    hole: float = 5.0  # on what exceeds the samples' spacing, so that joints close
    smooth: float = 0.001  # distances under it count as squares
    shortest_edge: float = 0.01  # for the stretch loss
    # The losses' weights, where that of the reconstruction is 1.
    normal_weight: float = 0.002
    occupancy_weight: float = 0.001
    overlap_weight: float = 0.01
    coverage_weight: float = 0.0001
    stretch_weight: float = 0.005


FINISH = FinishConfig()
CUBOID_SEARCH = CuboidSearchConfig()
WARP_START = WarpStartConfig()
WARP_FIT = WarpFitConfig()
