"""The tuned numbers of the search for flaws."""

from dataclasses import dataclass


@dataclass(frozen=True)
class FlawConfig:
    """Lengths are shares of the shape's diagonal."""

    probes: int = 4000  # on the source
    most_suspects: int = 1000  # probes of one sort that get a closer look
    clearance: float = 2e-6  # how far off a mesh a ray starts
    side_rays: int = 6  # each way from a probe, to find its open side
    noise: float = 1.5  # a cloud's tolerances grow by so many times its roughness

    # A feature is missing if the parts are further off than a share of its width, within limits.
    tolerance: float = 0.015  # further off than this is always a flaw
    relief: float = 0.007  # nearer than this is not, unless the feature is tiny and stands clear
    flat: float = 0.5  # the share: what is lower than that lies flat, as a label does
    clear: float = 2.0  # in widths: what stands clear
    thin: float = 0.62  # a rod that keeps less of its thickness is partly missing

    crack: float = 0.003  # a narrower gap may be filled
    narrowed: float = 0.22  # an opening is filled if a wall has moved in by this share of it
    facing: float = 0.7  # the least cosine between walls that face each other
    deep: float = 0.5  # in widths: a groove that is filled deeper than this is a flaw
    open_share: float = 0.6  # of the rays from a place, that must escape for it to be in the open

    joint_probes: int = 6000  # on all parts together
    least_joint_probes: int = 32  # on each
    touch: float = 0.001  # parts that are nearer than this touch
    widest_gap: float = 0.05  # between parts that count as disconnected

    link: float = 0.04  # probes within this of each other show one flaw
    widest_link: float = 0.08  # where the probes are sparse
    link_share: float = 0.3  # or within this share of their opening's width
    least_probes: int = 4  # that show a flaw
    least_points: int = 8  # of a cloud, which has strays
    least_size: float = 0.002
    most_flaws: int = 50


FLAWS = FlawConfig()
