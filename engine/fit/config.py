"""The refiner's tuned numbers. Lengths and costs are shares of the shape's diagonal.

A *robust scale* is the distance under which a fit's residuals count as squares.
"""

from dataclasses import dataclass, replace

from torch import Tensor


@dataclass(frozen=True)
class CostWeights:
    """What errors and parts cost, as a mean distance."""

    part: float = 2.5e-5  # the price of one
    area: float = 5e-4  # of a part's area, as a share of the source's
    hidden_area: float = 1.2e-3  # extra for area inside the solid, as a shell part has
    tolerance: float = 0.0018  # distances under it are free, so no part is added just to polish
    truncation: float = 0.04  # no distance costs more than this
    overfill: float = 1.5  # how much worse a filled hole is than a missing detail
    excess: float = 0.5  # the least factor on the error where a part is too large
    noticed: float = 0.025  # the distance at which that starts to show
    capture: float = 0.016  # a new part ignores points beyond it, which others will explain
    opening: float = 1  # for filling one width of a modelled opening, in parts' prices
    most_openings: float = 40  # the same for all of them together

    @classmethod
    def for_detail(cls, detail: float) -> "CostWeights":
        """A part costs ten times more at detail 0 than at 0.5, and a tenth at 1."""
        usual, factor = cls(), 10 ** (0.5 - detail)
        return replace(
            usual,
            part=usual.part * factor**2,
            hidden_area=usual.hidden_area * factor,
            tolerance=usual.tolerance * factor,
        )

    def for_share(self, share: float) -> "CostWeights":
        """For a search on some of a shape, whose errors weigh so much in the whole's."""
        return replace(self, part=self.part / share**0.75, tolerance=self.tolerance / share**0.15)

    def for_sheet(self) -> "CostWeights":
        """For an open sheet: parts had better overlap than leave holes."""
        return replace(
            self, part=self.part / 2, area=self.area / 5, excess=0.2, tolerance=self.tolerance / 2
        )

    def lenient(self) -> "CostWeights":
        """For too few parts: to come near everything matters more than to keep gaps open."""
        return replace(self, truncation=0.1, overfill=0.0, opening=0.0, capture=0.05)

    def exact(self) -> "CostWeights":
        """For the last fit of parts that are already chosen."""
        return replace(self, tolerance=3e-4, opening=0.0)

    def penalty(self, distances: Tensor) -> Tensor:
        """Like the distance when it is small, and never over `truncation`."""
        return (distances / (distances + self.truncation)).mul_(self.truncation)

    def derivative(self, distances: Tensor) -> Tensor:
        """Of `penalty`."""
        return (distances + self.truncation).square_().reciprocal_().mul_(self.truncation**2)

    def overfill_factor(self, distances: Tensor) -> Tensor:
        """The factor on `penalty` where a part is too large.

        It starts at a half, because that error counts twice: for the points that the part buries,
        and for the part's own surface.
        """
        return (distances / (distances + self.noticed)).mul_(self.overfill).add_(self.excess)

    def underfill_cost(self, distances: Tensor) -> Tensor:
        """Of points that lie outside a part by these signed distances."""
        return self.penalty((distances - self.tolerance).relu_())

    def overfill_cost(self, distances: Tensor) -> Tensor:
        """Of a part that is too large by these signed distances."""
        distances = (distances - self.tolerance).relu_()
        return self.penalty(distances) * self.overfill_factor(distances)


@dataclass(frozen=True)
class SolverConfig:
    """The target's points, the limits of a shape, and the Gauss-Newton steps."""

    points: int = 3000  # on the surface, during the search
    fine_points: int = 6000  # and afterwards
    opening_points: int = 256  # in the source's openings
    opening_sight: float = 0.02  # how far before and behind one an offer may not block the view
    blocking_factor: float = 30  # on its cost then, since no offer can be moved or carved
    opening_ramp: float = 0.002  # how deep a part must go into one, to pay in full
    plate: float = 0.008  # the half-thickness under which a part may stand for a sheet
    plate_factor: float = 8  # on its cost for an opening
    box_exponent: float = 0.15  # the greatest of a box that can be carved around an opening
    box_deformation: float = 0.002  # and how far its taper or bend may move its surface
    sheet_share: float = 0.5  # of a surface that is open on both sides, for it to be a sheet
    # a hair is costed as if it had this much, since no part can be as thin
    least_area: float = 0.02
    least_scale: float = 0.1  # of what is searched, as a share of the whole
    solid_depth: float = 0.06  # a layer this thick under the surface weighs as much as the surface
    inside_depth: float = 0.002  # how far under the surface a point must be to count as inside
    least_half_size: float = 4e-4  # so that a single sheet becomes a closed part
    steepest_taper: float = 1.5  # a side's slope; distances to a flatter cone come out too short
    greatest_exponent: float = 1.3  # beyond it a shape is a turned box, which edits badly
    tightest_bend: float = 0.95  # as a share of the one at which the inner side folds
    damping: float = 6e-4  # by how far a parameter moves the surface
    marquardt: float = 0.01  # damping by a parameter's own curvature
    step_scale: float = 1.2  # reweighted least squares steps short
    # for each of a part's 15 parameters
    longest_step: tuple[float, ...] = (
        *[0.04] * 3,
        *[0.3] * 2,
        *[0.3] * 2,
        *[0.5] * 2,
        *[0.04] * 3,
        *[0.25] * 3,
    )
    steps_per_sampling: int = 3  # before the points that pull on a part are drawn again
    backoff: float = 0.4  # the factor on a kind's step after one that made it worse
    samples: int = 256  # points that pull on a chosen part, at least
    candidates: int = 14  # surface points that are considered for each one drawn, at least
    # how much more a point may cost with a part than without, and still pull on it
    contested: float = 0.004
    deepest_pull: float = 0.03  # points deeper inside a part tell nothing of its surface
    edge_width: float = 0.008  # a point this near an edge counts for both faces
    outside_margin: float = 0.002  # from here on, a point counts as outside a part
    softest_exponent: float = 0.2  # at which an exponent's derivative is taken
    realign_scale: float = 0.003  # the robust scale at which all parts move as one
    offer_samples: int = 240  # on a part of a type that the solver does not move
    reshaping_scale: float = 0.01  # the robust scale under which such a part's sliders are fitted
    sizing_scale: float = 0.1  # and the one under which a second try fits its size
    mismatch_cap: float = 0.05  # the most that one point adds when such tries are compared
    # the robust scales at which one superquadric is fitted to a patch alone, and then made plain
    alone_scales: tuple[float, ...] = (0.03, 0.02, 0.01, 0.01, 0.005, 0.005, 0.003, 0.002, 0.002)
    plain_scales: tuple[float, ...] = (0.003, 0.002, 0.001, 0.001)
    alone_points: int = 256
    alone_truncation: float = 0.02
    plain_price: float = 0.15  # of each number that is not plain, as a share of a part's
    polish_scales: tuple[float, ...] = (0.003, 0.002, 0.0015)  # the robust scales of the last fit


@dataclass(frozen=True)
class SymmetryConfig:
    """Finding mirror planes and turns, and making parts obey them."""

    tolerance: float = 0.008  # how far a point's image may lie from the surface
    least_mirror_share: float = 0.6  # of the surface, for which a mirror must hold
    least_turn_share: float = 0.85  # and a turn
    samples: int = 500  # that score a map; a cloud, which is noisier, gets four times as many
    fold_limit: int = 9  # turns have fewer folds than this
    good_margin: float = 0.03  # planes that score within this of the best one locate the centre
    turn_margin: float = 0.005  # the turn of fewest folds wins within this
    square_margin: float = 0.004  # that a plane may lose by lying along an axis
    right_angle: float = 0.06  # the greatest cosine between main planes
    # of the steps that settle a plane
    robust_scales: tuple[float, ...] = (0.02, 0.01, 0.004, 0.002, 0.001)
    # of a part's surroundings that must be symmetric; gaps look like asymmetry
    cloud_share: float = 0.93
    mesh_share: float = 0.985  # the same for a mesh
    rough_share: float = 0.7  # from which a part is offered both with and without its images
    surroundings: float = 0.005  # how far from a part the source counts as that
    near_turn: float = 0.25  # how far a twin may be turned from an image, and still be put there
    near_shift: float = 0.02  # and shifted
    same_place: float = 0.35  # a Bhattacharyya distance under which two images are one part


@dataclass(frozen=True)
class SearchConfig:
    """The rounds of proposing, fitting and choosing."""

    # A part's price in each round, as a share of the full one. Cheap parts come first, because a
    # part is often worth its price only once its neighbours have made room for it.
    discounts: tuple[float, ...] = (0.4, 0.3, 0.3, 0.3, 0.5, 0.7, 1.0)
    # in parts' prices: after a round that gains less comes a last one at the full price
    least_gain: float = 1.0
    rough_scales: tuple[float, ...] = (0.005, 0.003)  # the robust scales of a proposal's first fit
    close_scales: tuple[float, ...] = (0.002,)  # of its second
    settle_scales: tuple[float, ...] = (0.003, 0.002)  # and of the chosen parts' fit together
    rough_samples: int = 96  # points that pull on a proposal in its first fit
    close_samples: int = 192  # and in its second
    realigned_rounds: int = 3  # rounds after which rough mirror planes follow the parts
    segment_rounds: tuple[int, ...] = (0, 2)  # in which the segments are proposed
    twin_price: float = 0.6  # the price of each further twin, as a share of the first's
    # more for a rod whose z runs across it, since sliders would bend it sideways
    crosswise_price: float = 0.3
    # more for each unit of taper and each radian of bend, up to a half of either
    deformation_price: float = 0.5
    # for the area of a small loose piece that a part takes without the rest
    cutting_price: float = 6e-3
    small_piece: float = 0.15  # as a share of the surface
    covered: float = 0.004  # a point that costs less is covered by a part
    uncovered: float = 0.015  # and one that costs more is not
    most_uncovered: float = 0.02  # the share of the surface that may stay so at the cap
    connector_radius: float = 0.025  # around the way between parts that a cap left apart
    # its weight as a share of the surface, in each further search
    connector_weights: tuple[float, ...] = (1.0, 3.0)
    # the share of its price that a part must still save after the last fit
    pruning_discount: float = 0.5
    least_seeds: int = 3  # in a round
    most_seeds: int = 32
    seed_cost: float = 3e-5  # a round has one more seed for each so much of the points' cost
    least_seed_radius: float = 0.02
    greatest_seed_radius: float = 0.12
    # a seed leaves out points that cost less than this share of its own
    seed_contrast: float = 0.25
    owned: float = 0.7  # the share of the truncation under which a point belongs to a part
    split_share: float = 0.4  # the share of the orbits that a round tries to split
    least_growth: float = 1.3  # how many times larger a grown part must be, to be tried
    merges: int = 2  # tried for each orbit in a round
    merge_gap: float = 0.02  # between parts that may merge
    # beside locked parts or in a region, an image must save this share of what its best twin does
    image_share: float = 0.5
    contenders: int = 12  # offers that lost, and get more fitting
    replaced_share: float = 0.7  # of a part's points that an offer must cover to replace it
    box_points: int = 96  # that a first box is drawn around
    box_normals: int = 6  # that suggest its axes
    first_exponent: float = 0.3
    # on the volume of a box along normals: a cone's tightest box is askew
    askew_penalty: float = 1.2
    # the steps by which a box's face is pushed out
    growth: tuple[float, ...] = (
        0.004,
        0.01,
        0.02,
        0.035,
        0.05,
        0.07,
        0.09,
        0.12,
        0.15,
        0.18,
        0.22,
        0.26,
        0.3,
        0.35,
    )
    growth_tolerance: float = 0.0015  # how far that face may then stick out
    most_segments: int = 128
    points_per_part: int = 30  # of a cloud, at least
    least_segment: int = 6  # samples
    # an offer is crude if it costs more than this share of what it would save alone
    crude_share: float = 0.03
    least_crude: float = 1.5e-4  # and more than this
    # of the moves that look best, how many are checked exactly before the search ends
    exact_tries: int = 4
    aligning_points: int = 2000  # to which a refit aligns parts of the other types
    aligning_scales: tuple[float, ...] = (0.2, 0.1, 0.05, 0.02, 0.01, 0.004, 0.002)  # robust
    refit_places: int = 8  # tried for each part, besides its own
    refit_advantage: float = 3e-5  # that another place must have over the one the user chose
    # the robust scales with which a moved part finds its place
    seating_scales: tuple[float, ...] = (0.02, 0.01, 0.005, 0.003)
    # and with which all then settle
    refit_scales: tuple[float, ...] = (0.01, 0.008, 0.006, 0.004, 0.003)


@dataclass(frozen=True)
class CleanupConfig:
    """After the search. A `*_harm` is the most that a change may add to the mean distance there."""

    link_ratio: float = 1.7  # the greatest ratio of sizes at which a link is tried
    link_partners: int = 3  # tried for each kind at a time
    link_harm: float = 6e-4
    # the robust scales of a link's or a strut's fit
    trial_scales: tuple[float, ...] = (0.004, 0.002)
    round_ratio: float = 0.15  # the greatest log ratio of a round section's width and depth
    round_exponent: float = 0.8  # and its least exponent
    simplify_harm: float = 1.5e-4
    simplify_scales: tuple[float, ...] = (0.003, 0.0015)  # robust scales
    sheet: float = 0.002  # the half-thickness under which a part is one
    stray_tilt: float = 0.15  # radians: a smaller one may be noise
    snap_exponent: float = 0.6  # a greater one snaps to round, and a smaller to crisp
    flush: float = 0.0015  # a face this near another part's surface is hidden by it
    flat_exponent: float = 0.3  # the greatest with which an end counts as flat
    cuts: int = 24  # tried along each half of a part
    hole_core: float = 0.6  # the share of a hole's box, along each axis, that must be empty
    least_opening: float = 0.015  # no box is carved for a shorter one
    sliver: float = 0.002  # a thinner rest of a carved box is left out
    same_size: float = 4e-4  # by which carved boxes may differ, and be twins
    covering_reach: float = 0.02  # how far from a sheet a part still covers it
    covering_overlap: float = 0.003  # by which a widened part passes a hole
    least_hole: int = 3  # samples
    widest_seam: float = 0.005  # how far a part is widened
    least_plug: float = 0.02  # the half-length under which such a plate is not split
    plug_thickness: float = 0.002  # half of it, for a plate over a wider hole
    overlap: float = 0.001  # how far parts reach into each other at a joint
    seam_harm: float = 3e-4  # for a small gap
    bridge_harm: float = 4e-3  # for one at which the result would fall apart
    pull_strengths: tuple[float, ...] = (0.5, 3, 15, 100)  # tried in turn until a gap is closed
    # a larger one is closed only where the result would otherwise fall apart
    small_gap: float = 0.012
    largest_gap: float = 0.1  # that is closed at all
    owner_reaches: tuple[float, ...] = (
        0.012,
        0.06,
        0.3,
        3,
    )  # within which a point's part is sought
    touching: float = 0.004  # parts with a narrower gap between them have a joint
    open_cost: float = 0.2  # the cost of a gap that stays, for its width
    projection_steps: int = 8  # that find the middle of a gap
    strut_radius: float = 0.01  # at the start of its fit
    least_strut_radius: float = 0.004
    strut_inset: float = 0.005  # how far each end reaches into its part
    # of the log ratios of thickness, width and length
    class_weights: tuple[float, ...] = (1.0, 0.5, 0.2)
    class_distance: float = 0.35  # the mean difference at which two classes stay apart


SOLVER = SolverConfig()
SYMMETRY = SymmetryConfig()
SEARCH = SearchConfig()
CLEANUP = CleanupConfig()
