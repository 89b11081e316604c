"""The cuboid network's latent space: encode, decode, sample and interpolate shapes."""

from numbers import Integral

import numpy as np
import torch
from numpy.typing import ArrayLike

from ...auto_device import on_quicker_device
from ...errors import AissrError
from ...prepare.source import clean
from ...prepare.surface import outer_surface
from ...primitives.box import Box
from ...result.abstraction import Abstraction, Part
from ...settings import Settings
from ..network.model import DIAGONAL
from ..weights import network_of
from .method import existing, run_network
from .model import CuboidNetwork


class CuboidSpace:
    """Decoded shapes are Z-up, centred, and have a diagonal of about 1. They have no source, so
    their fit is 0 and they have no labels. A part's class is its slot in the network."""

    def __init__(self, weights: str | None = None, device: str = "auto") -> None:
        self._network: CuboidNetwork = on_quicker_device(
            network_of, Settings("cuboids", weights=weights, device=device)
        )
        self.dimensions = self._network.config.features

    @torch.inference_mode()
    def encode(self, vertices: ArrayLike, faces: ArrayLike | None = None) -> np.ndarray:
        """The code (dimensions,) of a Z-up mesh or cloud."""
        surface = outer_surface(clean(vertices, faces), 4 * self._network.config.points)
        return run_network(self._network, surface)[1].mean[0].cpu().numpy()

    @torch.inference_mode()
    def decode(self, code: ArrayLike) -> Abstraction:
        out = self._network.decode(self._network.embeddings.new_tensor(self._checked(code))[None])
        kinds, parts = [], []
        for kind, slot in enumerate(existing(out.existence[0]).tolist()):
            matrix = np.eye(4)
            matrix[:3, :3] = out.axes[0, slot].tolist()
            matrix[:3, 3] = (out.centres[0, slot] / DIAGONAL).tolist()
            kinds.append(Box(tuple((out.sizes[0, slot] / DIAGONAL).tolist())))
            parts.append(Part(kind, matrix, slot))
        return Abstraction([*kinds], parts, 0.0)

    def sample(self, count: int = 1, seed: int | None = None) -> list[Abstraction]:
        """New shapes, from codes drawn from the prior."""
        _check_count("count", count, 1)
        codes = np.random.default_rng(seed).standard_normal((count, self.dimensions))
        return [self.decode(code) for code in codes]

    def interpolate(self, start: ArrayLike, end: ArrayLike, steps: int = 5) -> list[Abstraction]:
        """The shapes on the line between two codes, with both ends."""
        _check_count("steps", steps, 2)
        codes = np.linspace(self._checked(start), self._checked(end), steps)
        return [self.decode(code) for code in codes]

    def _checked(self, code: ArrayLike) -> np.ndarray:
        array = np.asarray(code)
        numbers = array.dtype.kind in "fiu" and array.shape == (self.dimensions,)
        if not (numbers and (abs(array) < 1e6).all()):
            raise AissrError(f"a code is {self.dimensions} numbers under 1e6, as `encode` gives")
        return array


def _check_count(name: str, value: int, least: int) -> None:
    if not isinstance(value, Integral) or value < least:
        raise AissrError(f"{name} must be a whole number from {least} up, not {value!r}")
