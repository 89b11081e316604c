"""The tuned numbers of the preparation."""

from dataclasses import dataclass


@dataclass(frozen=True)
class PrepareConfig:
    """Lengths are shares of the shape's diagonal."""

    rays: int = 16  # cast each way from a sample, before it counts as hidden
    clearance: float = 1e-4  # how far off a mesh those rays start
    neighbours: int = 8  # that give a cloud's point its normal and its disc
    # a cloud's point is an outlier beyond so many times the gap that nine in ten stay under
    outlier_gap: float = 5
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


PREPARE = PrepareConfig()
