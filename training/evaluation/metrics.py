"""The measures themselves. docs/evaluation.md defines them. NaN means undefined for this shape."""

from itertools import combinations

import numpy as np
import ot
from scipy.optimize import linear_sum_assignment
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from sklearn.cluster import DBSCAN
from sklearn.metrics import davies_bouldin_score, jaccard_score
from sklearn.metrics.cluster import contingency_matrix

GAP = 5  # times the median distance between neighbours: it parts two instances of a class
LEAST_INSTANCE = 5  # points


def chamfer(a: np.ndarray, b: np.ndarray) -> float:
    """The sum of both directions' mean squared nearest distance. (N, 3), (M, 3)"""
    return float(sum(np.mean(KDTree(to).query(start)[0] ** 2) for start, to in ((a, b), (b, a))))


def earth_movers(a: np.ndarray, b: np.ndarray) -> float:
    """The mean distance that a point moves under the exact optimal transport."""
    return float(ot.emd2([], [], cdist(a, b), numItermax=10**8))


def mean_iou(truth: np.ndarray, labels: np.ndarray) -> float:
    """Over the true segments, under the best one-to-one matching. An unmatched one scores 0."""
    shared = contingency_matrix(truth, labels)
    iou = shared / (shared.sum(0) + shared.sum(1)[:, None] - shared)
    return float(iou[linear_sum_assignment(iou, maximize=True)].sum() / len(iou))


def voted(truth: np.ndarray, parts: np.ndarray) -> np.ndarray:
    """Each point gets the true class that most points of its part have."""
    winners = np.unique(truth)[contingency_matrix(truth, parts).argmax(0)]
    return winners[np.unique(parts, return_inverse=True)[1]]


def class_iou(truth: np.ndarray, classes: np.ndarray) -> float:
    """The mean IoU over the true classes, for labels that name those classes."""
    return float(jaccard_score(truth, classes, labels=np.unique(truth), average="macro"))


def davies_bouldin(points: np.ndarray, labels: np.ndarray) -> float:
    defined = 1 < len(np.unique(labels)) < len(points)
    return float(davies_bouldin_score(points, labels)) if defined else np.nan


def linked_share(
    true_parts: np.ndarray, true_kinds: np.ndarray, parts: np.ndarray, kinds: np.ndarray
) -> float:
    """The share of true pairs of twins that lie mostly on two different parts of one kind.

    Each array has a label for each point.
    """
    found = []
    for true_part in np.unique(true_parts):
        own = true_parts == true_part
        part = np.bincount(parts[own]).argmax()
        found.append((true_kinds[own][0], part, kinds[parts == part][0]))
    linked = [a[1] != b[1] and a[2] == b[2] for a, b in combinations(found, 2) if a[0] == b[0]]
    return float(np.mean(linked)) if linked else np.nan


def split_classes(points: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Instances where only classes are known: each class's connected pieces. Crumbs get -1."""
    places = np.unique(points, axis=0)
    gap = GAP * np.median(KDTree(places).query(places, [2])[0])
    apart = np.column_stack([points, 2 * gap * classes])  # so that no piece spans two classes
    pieces = DBSCAN(gap, min_samples=1).fit_predict(apart)
    return np.where((classes >= 0) & (np.bincount(pieces)[pieces] >= LEAST_INSTANCE), pieces, -1)
