"""Chamfer distance on test_research.npz, and semantic NMI on test_labelled.npz.

python benchmarks/clouds.py DATA_FOLDER [--method network] [--every N]
"""

import argparse
from pathlib import Path

import numpy as np
import trimesh
from scipy.spatial import KDTree
from sklearn.metrics import normalized_mutual_info_score

import aissr
from aissr.engine.abstraction import Abstraction
from aissr.engine.settings import METHODS

LABELLED = ("psb_airplane", "psb_chair", "psb_table", "psb_fourleg")


def chamfer(cloud: np.ndarray, result: Abstraction) -> float:
    """Both directions' mean squared distance, summed, in units of 1e-3 of the squared diagonal."""
    parts = trimesh.util.concatenate([trimesh.Trimesh(*mesh) for mesh in result.meshes()])
    samples = trimesh.sample.sample_surface(parts, len(cloud), seed=0)[0]
    pairs = ((cloud, samples), (samples, cloud))
    return 1e3 * sum(np.mean(KDTree(a).query(b)[0] ** 2) for a, b in pairs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--method", choices=METHODS, default=METHODS[0])
    parser.add_argument("--weights")
    parser.add_argument("--every", type=int, default=1, help="take every Nth cloud")
    parser.add_argument("--only", choices=("chamfer", "nmi"))
    args = parser.parse_args()
    settings = {"method": args.method, "weights": args.weights, "max_parts": 16}

    research = np.load(args.data / "test_research.npz")
    for category in np.unique(research["category"]) if args.only != "nmi" else ():
        rows = []
        for cloud in research["points"][research["category"] == category][:: args.every]:
            result = aissr.abstract(cloud := cloud.astype(float), **settings)
            rows.append((chamfer(cloud, result), len(result.parts), len(result.kinds)))
        print("{:14}chamfer {:.2f}  parts {:.1f}  kinds {:.1f}".format(category, *np.mean(rows, 0)))

    labelled = np.load(args.data / "test_labelled.npz")
    for category in LABELLED if args.only != "chamfer" else ():
        chosen = np.flatnonzero(labelled["category"] == category)[:: args.every]
        scores = [
            normalized_mutual_info_score(truth, aissr.abstract(cloud, **settings).semantic_labels)
            for cloud, truth in zip(
                labelled["points"][chosen], labelled["labels"][chosen], strict=True
            )
        ]
        print(f"{category:14}NMI {np.mean(scores):.3f}")


if __name__ == "__main__":
    main()
