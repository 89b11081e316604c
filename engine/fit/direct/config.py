"""The tuned numbers of the direct fits. Lengths are shares of a patch's scale."""

from dataclasses import dataclass


@dataclass(frozen=True)
class DirectConfig:
    price: float = 4e-4  # of a plain superquadric, as a mean distance, at the usual detail
    truncation: float = 0.02  # no distance costs more
    judged_points: int = 1000  # on the patch
    glanced_points: int = 120
    own_points: int = 300  # on a part
    witnesses: int = 5000  # on the whole shape, which a part may bury
    near: float = 0.003  # a surface within this of a part belongs to it
    far: float = 0.012  # and one beyond this is missed by it
    sound_error: float = 0.003  # the mean distance under which a part is right for what it covers
    most_missed: float = 0.02  # the share of a patch that a sound part may miss, unexplained
    rough_error: float = 0.009  # up to which a part may stand for a small patch
    rough_cover: float = 0.88  # if it covers so much of it
    rough_loss: float = 4e-4  # and adds less than this to the whole's mean distance
    slight_loss: float = 1e-4  # under which it may be twice as rough
    least_cover: float = 0.15  # the share of a patch that a part must cover, to be peeled off
    most_filled: float = 0.1  # the share of a part's surface that may lie over gaps
    most_astray: float = 0.025  # and far from a closed patch
    opening_points: int = 1500  # on a part, at which a single opening is sought
    exact: float = 0.2  # of its price: a part with less error ends its kernel's proposals
    plain_price: float = 2.85  # up to which a peeled part may be a superquadric in disguise
    polish_from: float = 3e-4  # the median error from which the best fit is polished
    polish_points: int = 500

    deepest: int = 3  # times that a patch is split or peeled
    most_kinds: int = 12  # of the children of a split
    patience: int = 7  # patches of one piece that may turn out to need splitting
    most_settled: int = 6  # kinds in the explanation of a welded piece, or the search has a say
    one_side: float = 0.8  # the length of a patch's mean normal from which it is only that
    few_parts: int = 3  # an explanation with no more is taken at once
    most_segmented: int = 200_000  # triangles
    least_child: float = 0.002  # the share of a patch under which a child is left out

    mesh_congruence: float = 0.015  # by which twins' areas and moments may differ
    rough_congruence: float = 0.12  # the same for parts of scans and clouds
    link_share: float = 0.04  # of their thickness, and
    link_distance: float = 0.003  # of their length: by so much two fitted kinds may differ
    congruence_error: float = 0.004  # the distance that nine in ten of a twin's points stay under

    # Shares of the whole shape's diagonal.
    small_piece: float = 0.005  # of the area: a piece with more is never a crumb
    prominent: float = 0.02  # nor is one that stands out so far from a larger
    flush: float = 0.005  # or this far, and is about as tall as it is wide
    upright: float = 0.3  # its height over its diagonal, for that
    tiny: float = 0.25  # the diagonal under which a patch's error may be negligible
    least_gain: float = 2e-5  # or that lowers the whole's mean distance by so much
    negligible: float = 3e-5  # a part that adds less to that is not split
    least_piece: float = 0.004

    least_detail: float = 0.25  # under it, the search may merge loose pieces
    least_room: int = 6  # parts that the cap must leave to the search


DIRECT = DirectConfig()
