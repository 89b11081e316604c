"""The tuned numbers of lathes, extrusions and sweeps. Lengths are shares of a patch's scale."""

from dataclasses import dataclass


@dataclass(frozen=True)
class TracingConfig:
    # Prices, where a plain superquadric's is 1.
    part_price: float = 2.0
    point_price: float = 0.1
    sweep_price: float = 0.5  # more, since a path in space is harder to edit
    curve_price: float = 0.4  # of each further curve, such as a hole
    slider_price: float = 0.15  # of a bevel, a taper or a bend

    most_nodes: int = 400  # of a polyline, among which control points are chosen
    longest_span: int = 28  # nodes that one line or arc may pass
    node_tolerance: float = 4.0  # in a point's price: how closely the nodes follow the polyline
    most_arc_turn: float = 3.3  # radians

    stations: int = 120  # along a slice, at which the surface is looked for
    support_rings: int = 12  # places round the axis, or along the depth, for each station
    support_distance: float = 0.008  # within which the surface counts as there
    least_support: float = 0.7  # the share of those places at which it must be
    longest_bridge: float = 0.2  # across a gap in a slice, as a share of the slice's size
    least_cover: float = 0.12  # the share of a patch that a part must be able to explain
    sheet_wall: float = 0.0008  # that a single sheet gets
    thickest_wall: float = 0.12  # as a share of its length

    axis_points: int = 400  # from which a lathe's axis is sought
    axis_starts: int = 24
    most_sides: int = 48
    least_facet_strength: float = 0.85  # how well the normals must fall into so many directions

    most_holes: int = 48
    least_bars: int = 4  # so many in an even row make a lattice, which is not one part
    lattice_solidity: float = 0.6  # if it fills less of its box than this

    least_slenderness: float = 1.4  # a sweep's length, in halves of its girth
    stout: float = 6  # under which its ends may mislead
    stoutest: float = 0.9  # a sweep's area, over the square of its diagonal
    crease: float = 0.75  # how concave the way between two samples may be
    tightest: float = 0.45  # a path's mean curvature times its radius, beyond which it is no tube
    widest_bore: float = 0.4  # as a share of the diagonal
    ring_points: int = 22  # samples for each cross-section of a sweep, at least
    strap_stations: int = 48  # at which a strap's width is measured
    most_rings: int = 140


TRACING = TracingConfig()
