"""Heads that anchor each primitive on its own points. They are not in the paper.

The paper decodes a part's size and turn from features alone, which takes millions of shapes to
learn. These heads measure the part's points, and decode only the difference.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...ops.neighbours import take
from ...ops.rotations import rotation
from ...primitives.superquadric import SIZE
from .prediction import Prediction
from .transformer import Block, mlp

REVISIONS = 2
DRAWS = 96  # points that describe a part
LEAST_SHARE = 0.004  # of the points: a thin leg has no more
THINNEST = 0.003  # a spread
# Columns that make the first, second or third axis the part's z. Its x is up, where it can be.
ROLLS = (
    ((0, 0, 1), (0, -1, 0), (1, 0, 0)),
    ((0, 1, 0), (0, 0, 1), (1, 0, 0)),
    ((1, 0, 0), (0, 1, 0), (0, 0, 1)),
)


class Moments:
    """Of each part's points. Doubtful points count little, or a few would swell a thin part."""

    def __init__(self, instance: Tensor, points: Tensor) -> None:
        """instance: (B, M, N), points: (B, N, 3)"""
        weights = instance.square().square() + 1e-9
        self.share = instance.mean(2, keepdim=True)  # (B, M, 1)
        self.weights = weights / weights.sum(2, keepdim=True)
        products = (points[..., None] * points[..., None, :]).flatten(2)
        with torch.autocast(points.device.type, enabled=False):
            self.mean, second = (self.weights @ torch.cat([points, products], 2)).split((3, 9), 2)
        self.covariance = (
            second.unflatten(2, (3, 3)) - self.mean[..., None] * self.mean[..., None, :]
        )

    def spreads(self, axes: Tensor) -> Tensor:
        """(B, M, 3) the standard deviation along each of the axes (B, M, 3, 3)."""
        return ((self.covariance @ axes * axes).sum(2).relu() + THINNEST**2).sqrt()

    def summary(self) -> Tensor:
        """(B, M, 13)"""
        spread = (self.covariance.flatten(2) * 100).asinh() / 2
        return torch.cat([self.mean, spread, (self.share + 1e-3).log() / 3], 2).detach()


class Revision(nn.Module):
    """The parts look at their points and at each other, and then claim points again."""

    def __init__(self, features: int, channels: int) -> None:
        super().__init__()
        self.gather = nn.Linear(features + 13, channels)
        self.block = Block(channels)

    def forward(self, parts: Tensor, features: Tensor, moments: Moments) -> Tensor:
        """(B, M, channels), (B, N, features) -> (B, M, channels)"""
        pooled = moments.weights.detach() @ features
        return self.block(parts + self.gather(torch.cat([pooled, moments.summary()], 2)))


class AnchoredHeads(nn.Module):
    def __init__(self, features: int, parts: int) -> None:
        super().__init__()
        channels = 2 * features
        self.parts = nn.Parameter(torch.randn(parts, channels))
        self.revisions = nn.ModuleList(Revision(features, channels) for _ in range(REVISIONS))
        self.claim = nn.Sequential(nn.LayerNorm(channels), nn.Linear(channels, features + 1))
        self.norm = nn.LayerNorm(channels)
        self.describe = mlp(channels + 70, 2 * channels, channels)
        self.decode = nn.Sequential(nn.ReLU(), nn.Linear(channels, 16))
        self.compare = mlp(channels + 6, channels, 16)
        for parameter in self.decode.parameters():
            nn.init.zeros_(parameter)

    def forward(self, points: Tensor, features: Tensor) -> Prediction:
        """points: (B, N, 3), features: (B, N, D)"""
        parts = self.parts.expand(len(points), -1, -1)
        rounds = [self._claimed(parts, features)]
        for revision in self.revisions:
            parts = revision(parts, features, Moments(rounds[-1].detach(), points))
            rounds.append(self._claimed(parts, features))
        with torch.autocast(points.device.type, enabled=False):  # geometry needs full precision
            return self._decoded(self.norm(parts.float()), points, rounds)

    def _claimed(self, parts: Tensor, features: Tensor) -> Tensor:
        """(B, M, N) each point's probability of each part."""
        claims = self.claim(parts)
        return ((claims[..., 1:] @ features.mT).float() / 4 + claims[..., :1]).softmax(1)

    def _decoded(self, parts: Tensor, points: Tensor, rounds: list[Tensor]) -> Prediction:
        *earlier, instance = rounds
        moments = Moments(instance, points)
        frame, tilt, measures = _measured(moments, points)
        hidden = self.describe(torch.cat([parts, measures], 2))
        size, exponents, taper, bend, shift, turn, square = self.decode(hidden).split(
            (3, 2, 2, 2, 3, 3, 1), 2
        )
        axes = frame @ rotation(0.2 * turn - square.sigmoid() * tilt)
        spreads = moments.spreads(axes)
        sizes = spreads * (0.4 + size.tanh()).exp()
        shapes = torch.cat(
            [sizes, 0.05 + 1.1 * exponents.sigmoid(), 0.9 * taper.tanh(), bend.tanh()], 2
        )
        translations = moments.mean + (axes @ ((spreads + 0.01) * shift / 2)[..., None])[..., 0]

        own = torch.cat([(sizes + 0.01).log(), moments.mean.abs()], 2).detach()
        code = self.compare(torch.cat([hidden, own], 2))
        likeness = (4 - (code[:, :, None] - code[:, None]).square().sum(3)).sigmoid()
        share = moments.share.detach()
        attention = _classes(likeness, shapes[..., SIZE], share)
        return Prediction(
            instance=instance,
            semantic=attention.mT @ instance,
            attention=attention,
            instance_shapes=shapes,
            semantic_shapes=_mean(likeness.detach() ** 4, share, shapes),
            class_shapes=_mean(attention.mT, share, shapes),
            axes=axes,
            translations=translations,
            earlier=earlier,
            likeness=likeness,
            least_share=LEAST_SHARE,
        )


@torch.no_grad()
def _measured(moments: Moments, points: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Each part's frame (B, M, 3, 3), its small turn away from the world's axes (B, M, 3), and
    70 numbers about its points in that frame. Mirror twins get mirrored frames."""
    signs = torch.where(moments.mean < -0.03, -1.0, 1.0)
    signs[..., 2] = 1
    mirror = signs.diag_embed()
    turned = _principal(mirror @ moments.covariance @ mirror)
    spreads, order = moments.spreads(mirror @ turned).sort()
    disc = (spreads[..., 2] < 1.3 * spreads[..., 1]) & (spreads[..., 1] > 1.3 * spreads[..., 0])
    roll = points.new_tensor(ROLLS)[order[..., 0].where(disc, order[..., 2])]
    frame, turned = mirror @ turned @ roll, roll.mT @ turned @ roll
    tilt = (turned - turned.mT)[..., [2, 0, 1], [1, 2, 0]] / 2

    marks = (torch.arange(DRAWS, device=points.device) + 0.5) / DRAWS
    index = torch.searchsorted(moments.weights.cumsum(2), marks.repeat(*frame.shape[:2], 1))
    spreads = moments.spreads(frame)
    drawn = take(points, index.clamp(max=points.shape[1] - 1)) - moments.mean[:, :, None]
    local = (drawn @ frame / spreads[:, :, None]).clamp(-3, 3)  # (B, M, DRAWS, 3)
    products = (local[..., None] * local[..., None, :]).flatten(3)
    higher = torch.cat([local.mT @ products, local.square().mT @ local.square() / 2], 3) / DRAWS
    extremes = [local.amin(2), local.amax(2), local.abs().mean(2), local.median(2).values]
    placing = [frame.flatten(2), 3 * tilt, spreads.log() / 2, moments.mean.abs(), signs]
    return frame, tilt, torch.cat([higher.flatten(2), *extremes, *placing, moments.share * 5], 2)


def _principal(covariance: Tensor) -> Tensor:
    """The principal axes nearest to the world's, by Jacobi's turns. Between two about equal
    spreads, as of a square top, the world's axes stay."""
    eye = torch.eye(3, device=covariance.device)
    axes = eye.expand_as(covariance)
    for k in (2, 0, 1) * 2:
        i, j = (k + 1) % 3, (k + 2) % 3
        local = axes.mT @ covariance @ axes
        across, difference = 2 * local[..., i, j], local[..., i, i] - local[..., j, j]
        uneven = across.hypot(difference) / (local[..., i, i] + local[..., j, j] + 1e-6)
        angle = (across * torch.ones_like(across).copysign(difference)).atan2(difference.abs()) / 2
        axes = axes @ rotation((angle * (uneven * 5 - 1).clamp(0, 1))[..., None] * eye[k])
    return axes


@torch.no_grad()
def _classes(likeness: Tensor, sizes: Tensor, share: Tensor) -> Tensor:
    """(B, M, M) one-hot: each part's class is named by its largest twin."""
    logs = (sizes + 0.02).log()
    alike = (likeness > 0.5) & ((logs[:, :, None] - logs[:, None]).abs().amax(3) < 0.4)
    leader = (alike * (share.mT + 1e-6)).argmax(2)
    return functional.one_hot(leader.gather(1, leader), likeness.shape[1]).float()


def _mean(members: Tensor, share: Tensor, shapes: Tensor) -> Tensor:
    """(B, S, 9) the mean of the shapes (B, M, 9) by the weights (B, S, M) and by their points."""
    weights = members * (share.mT + 1e-4) + 1e-12
    return weights @ shapes / weights.sum(2, keepdim=True)
