"""The tuned numbers of the preparation."""

from dataclasses import dataclass


@dataclass(frozen=True)
class PrepareConfig:
    """Lengths are shares of the shape's diagonal."""

    most_sorted: int = 500_000  # vertices, up to which a source is put in one order
    weld: float = 4e-5  # within which the corners of two borders are one
    most_fitted: int = 600_000  # triangles, from which a mesh is coarsened
    coarse_cell: float = 1 / 300
    rays: int = 16  # cast each way from a sample, before it counts as hidden
    clearance: float = 1e-4  # how far off a mesh those rays start
    neighbours: int = 8  # that give a cloud's point its normal and its disc
    # a cloud's point is an outlier beyond so many times the gap that nine in ten stay under
    outlier_gap: float = 5
    sparse_gap: float = 2.5  # times the usual one: a cloud is filled in where its gaps are wider
    widest_sparse: float = 0.08  # up to gaps of this
    least_sparse: int = 16  # points, in a stretch that is filled in
    sparse_flatness: float = 0.4  # their least spread over their greatest, at most
    skin_reach: float = 2.2  # the longest edge between them, in distances to the last neighbour
    frame_starts: int = 24  # pairs of normals from which axes are sought
    # of the surface, that must face along the axes for normals to decide them
    flat_share: float = 0.25
    flat_degrees: int = 2  # how nearly it must
    cells: int = 25_000  # in the solid's grid
    finest_cell: float = 0.01
    cell_rays: int = 6  # from each cell that is not plainly in the open
    solid_leak: float = 0.12  # the share of rays that may escape from a space behind the surface
    cavity_leak: float = 0.045  # and from a space in front of it, such as the inside of a guitar
    least_cavity: int = 40  # cells

    crack: float = 0.003  # a narrower gap is no space of its own
    interior_samples: int = 4000  # among which the walls of hidden spaces are sought
    least_lining: int = 2  # of them, that make a shell such a wall
    wall_rays: int = 4  # from each triangle of such a shell, to tell whether it is buried
    hidden_share: float = 0.55  # of a shell that may show, if it lies within another
    least_host: float = 0.01  # of the area: a smaller shell holds nothing
    least_contents: float = 0.01  # of a shell's area: less within it is stray
    inner_wall: float = 0.3  # of a shell's volume: one within it that has more is no furniture

    opening_samples: int = 6000  # from which openings are sought
    widest_opening: float = 0.4
    least_opening_cell: float = 0.02  # a narrower opening has a point for each such length
    facing: float = 0.7  # the least cosine between walls that face each other
    see_through: float = 0.04  # how far a line must be free on both sides of an opening
    opening_margin: float = 0.3  # of its width: a part that is nearer to its middle fills it
    groove: float = 0.008  # how deep a space with no way through may be filled

    patch_samples: int = 5000  # on a patch of a mesh that is as long as the whole
    patch_sample_range: tuple[int, int] = (800, 4000)
    cloud_patch_samples: int = 8000
    probes: int = 48
    least_own_share: float = 5  # a patch's scale is at most so many times the root of its area
    rim_share: float = 0.25  # what a plate's rim counts as, of its area
    rough_triangles: int = 5000  # with more, a patch is taken for a scan
    most_exact_moments: int = 200_000  # triangles
    clip_rounds: int = 6  # of dividing a patch's triangles before it is cut
    clip_edges: tuple[float, float] = (0.02, 0.15)  # of its size: along the cut, and elsewhere
    most_clipped: int = 40_000  # vertices at which the cut is sought exactly
    stray_winding: float = 0.02  # the share of a patch that may face the other way
    sheet_share: float = 0.3  # of a patch that must be seen from both sides, for it to be a sheet
    crease_cosine: float = 0.82  # between the faces at a concave edge that parts two segments
    least_noise: float = 0.03  # in spacings: how well a cloud's points can tell an edge
    cloud_reach: float = 2.5  # in spacings: a cloud's points are connected within it


PREPARE = PrepareConfig()
