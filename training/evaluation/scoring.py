"""Run a method on one cloud, and measure the result."""

from dataclasses import replace

import numpy as np
import trimesh
from sklearn.metrics import normalized_mutual_info_score

from ...engine import pipeline
from ...engine.result.abstraction import Abstraction
from ...engine.settings import ABSTRACTIONS, Settings
from ..data.cloud import POINTS, Cloud
from ..data.procedural import triangles_of
from . import metrics

Scores = dict[str, float]  # by "table/measure"


def score(cloud: Cloud, settings: Settings, emd: bool = True) -> Scores:
    """Only the network has all three abstractions. The other methods give repeated parts."""
    cloud = limited(cloud)
    results = {
        name: pipeline.run(cloud.points, None, replace(settings, abstraction=name))
        for name in (ABSTRACTIONS if settings.method == "network" else ["repeated"])
    }
    scores = segmentation_scores(cloud, results["repeated"])
    for name, result in results.items():
        samples = surface_samples(result, len(cloud.points))
        scores[f"chamfer/{name}"] = metrics.chamfer(cloud.points, samples)
        if emd:
            scores[f"emd/{name}"] = metrics.earth_movers(cloud.points, samples)
    return scores


def chamfer_of(cloud: Cloud, settings: Settings) -> float:
    points = limited(cloud).points
    result = pipeline.run(points, None, settings)
    return metrics.chamfer(points, surface_samples(result, len(points)))


def surface_samples(result: Abstraction, count: int) -> np.ndarray:
    """Area-uniform over all parts, hidden faces too."""
    vertices, triangles, _ = triangles_of(result)
    mesh = trimesh.Trimesh(vertices, triangles, process=False)
    return trimesh.sample.sample_surface(mesh, count, seed=0)[0]


def segmentation_scores(cloud: Cloud, result: Abstraction) -> Scores:
    truths = dict(cloud.labels)
    if "semantic" in truths and "instance" not in truths:
        truths["instance"] = metrics.split_classes(cloud.points, truths["semantic"])
    scores: Scores = {"count/parts": len(result.parts), "count/kinds": len(result.kinds)}
    for level, labels in ("semantic", result.semantic_labels), ("instance", result.instance_labels):
        scores[f"{level}/DBI"] = metrics.davies_bouldin(cloud.points, labels)
        if level in truths and (known := truths[level] >= 0).any():
            truth, labels = truths[level][known], labels[known]
            scores[f"{level}/mIoU"] = metrics.mean_iou(truth, labels)
            scores[f"{level}/NMI"] = normalized_mutual_info_score(truth, labels)
    if "kind" in truths and "instance" in truths:
        known = (truths["kind"] >= 0) & (truths["instance"] >= 0)
        parts = result.instance_labels[known]
        kinds = np.array([part.kind for part in result.parts])[parts]
        scores["count/linked"] = metrics.linked_share(
            truths["instance"][known], truths["kind"][known], parts, kinds
        )
    return scores


def limited(cloud: Cloud) -> Cloud:
    """The figures depend on the number of points, so a larger cloud is thinned to the paper's."""
    if len(cloud.points) <= POINTS:
        return cloud
    kept = np.random.default_rng(0).permutation(len(cloud.points))[:POINTS]
    labels = {name: values[kept] for name, values in cloud.labels.items()}
    return replace(cloud, points=cloud.points[kept], labels=labels)
