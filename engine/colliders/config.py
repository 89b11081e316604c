"""The colliders' tuned numbers."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ColliderConfig:
    """How closely colliders follow their parts."""

    hollow: float = 0.005  # of a body's diagonal: the deepest dent that one collider may bridge
    tolerance: float = 0.001  # of a body's diagonal: how far a hull may fall short of its part
    samples: int = 300  # on each piece, to measure its concavity and choose a cut
    volume_miss: float = 0.06  # the share of a part's volume by which a native shape may differ
    outline_miss: float = 0.03  # and the share of its diagonal by which their outlines may


COLLIDER = ColliderConfig()
