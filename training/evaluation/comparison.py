"""The comparison of Tu and Jia's report, with AISSR in the same table."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import mean

import numpy as np

from ...engine import pipeline
from ...engine.methods.weights import load_network, method_of
from ...engine.registry import METHODS
from ...engine.settings import Settings
from ..data.cloud import Cloud
from . import metrics
from .scoring import limited, surface_samples
from .tables import NAMES, aligned

_CUBOIDS, _NEURAL_PARTS = Settings("cuboids", 16), Settings("neural-parts", parts=5)
ROWS = {
    "16 cuboids, network alone": replace(_CUBOIDS, refine=False),
    "5 neural parts, network alone": replace(_NEURAL_PARTS, refine=False),
    "AISSR, network alone": Settings("network", 16),
    "16 cuboids, refined": _CUBOIDS,
    "5 neural parts, refined": _NEURAL_PARTS,
    "AISSR, refined": Settings("refined", 16),
}
REPORTED_MIOU = {"16 cuboids, network alone": 0.803, "5 neural parts, network alone": 0.825}


@dataclass
class Tally:
    """One method's results on one category."""

    chamfers: list[float] = field(default_factory=list)
    parts: list[int] = field(default_factory=list)
    truths: list[np.ndarray] = field(default_factory=list)  # of each shape's labelled points
    votes: list[np.ndarray] = field(default_factory=list)

    def add(self, cloud: Cloud, settings: Settings) -> None:
        cloud = limited(cloud)
        result = pipeline.run(cloud.points, None, settings)
        samples = surface_samples(result, len(cloud.points))
        self.chamfers.append(metrics.chamfer(cloud.points, samples))
        self.parts.append(len(result.parts))
        if "semantic" in cloud.labels and (known := cloud.labels["semantic"] >= 0).any():
            self.truths.append(cloud.labels["semantic"][known])
            self.votes.append(metrics.voted(self.truths[-1], result.instance_labels[known]))

    def figures(self) -> dict[str, float]:
        figures = {
            "shapes": len(self.parts),
            "chamfer": mean(self.chamfers),
            "parts": mean(self.parts),
        }
        if self.truths:
            figures["mIoU"] = metrics.class_iou(np.hstack(self.truths), np.hstack(self.votes))
        return figures


def rows(weights: Sequence[Path], device: str) -> dict[str, Settings]:
    """Each of these files takes the place of its own method's shipped one."""
    own = {method_of(load_network(path, None).config): str(path) for path in weights}
    return {
        name: replace(
            settings, weights=own.get(METHODS[settings.method].network or ""), device=device
        )
        for name, settings in ROWS.items()
    }


def is_chair(category: str) -> bool:
    return category.rpartition("_")[2].lower() in NAMES[1]


def markdown(categories: dict[str, dict[str, dict[str, float]]]) -> str:
    """From the figures of each category's methods."""
    lines = []
    for category, methods in categories.items():
        table = [["method", "shapes", "mIoU", "Chamfer (1e-3)", "parts"]]
        for name, own in methods.items():
            iou = f"{own['mIoU']:.3f}" if "mIoU" in own else "-"
            if name in REPORTED_MIOU and is_chair(category):
                iou += f" ({REPORTED_MIOU[name]})"
            chamfer = f"{1000 * own['chamfer']:.2f}"
            table.append([name, str(own["shapes"]), iou, chamfer, f"{own['parts']:.1f}"])
        lines += [category, "", *aligned(table), ""]
    lines.append("In brackets is the report's mIoU, on its own data. Its distances have no unit.")
    return "\n".join(lines)
