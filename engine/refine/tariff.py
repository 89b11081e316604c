"""What errors and parts cost. The unit is a mean distance, in shares of the diagonal."""

from dataclasses import dataclass, replace

from torch import Tensor

NOTICED = 0.025  # the distance at which a wrong surface starts to show


@dataclass(frozen=True)
class Tariff:
    price: float = 2.5e-5  # of a part
    upkeep: float = 5e-4  # of a part's area, as a share of the source's
    hidden: float = 1.2e-3  # more for area inside the solid, which is half of a plating part's
    tolerance: float = 0.0018  # distances under it are free, so no part is added just to polish
    reach: float = 0.04  # no distance costs more than this
    harshness: float = 1.5  # how much worse a filled hole is than a missing detail
    sight: float = 0.016  # a new part ignores points beyond it, which others will explain

    @classmethod
    def for_detail(cls, detail: float) -> "Tariff":
        """A part costs ten times more at detail 0 than at 0.5, and a tenth at 1."""
        usual, factor = cls(), 10 ** (0.5 - detail)
        return replace(
            usual,
            price=usual.price * factor**2,
            hidden=usual.hidden * factor,
            tolerance=usual.tolerance * factor,
        )

    def lenient(self) -> "Tariff":
        """For too few parts: to come near everything matters more than to keep gaps open."""
        return replace(self, reach=0.1, harshness=0.0, sight=0.05)

    def exact(self) -> "Tariff":
        """For the last fit of parts that are already chosen."""
        return replace(self, tolerance=3e-4)

    def penalty(self, distances: Tensor) -> Tensor:
        """Like the distance when it is small, and never over `reach`."""
        return (distances / (distances + self.reach)).mul_(self.reach)

    def slope(self, distances: Tensor) -> Tensor:
        """The derivative of `penalty`."""
        return (distances + self.reach).square_().reciprocal_().mul_(self.reach**2)

    def severity(self, distances: Tensor) -> Tensor:
        """The factor on `penalty` where a part is too large.

        It starts at a half, because that error is paid twice: by the points that the part buries,
        and by the part's own surface.
        """
        return (distances / (distances + NOTICED)).mul_(self.harshness).add_(0.5)

    def shortfall(self, distances: Tensor) -> Tensor:
        """What points pay for lying outside a part by these signed distances."""
        return self.penalty((distances - self.tolerance).relu_())

    def oversize(self, distances: Tensor) -> Tensor:
        """What a part pays for being too large by these signed distances."""
        distances = (distances - self.tolerance).relu_()
        return self.penalty(distances) * self.severity(distances)
