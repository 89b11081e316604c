"""The tuned numbers of the preparation."""

from dataclasses import dataclass


@dataclass(frozen=True)
class PrepareConfig:
    """Lengths are shares of the shape's diagonal."""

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
