"""What make.py did with the release, and the tests do again. It uses public interfaces only."""

import json
import shlex
from pathlib import Path

import numpy as np
import trimesh
from accelerate.state import AcceleratorState
from safetensors.numpy import save_file

from aissr.cli import main

STORED = Path(__file__).with_name("0.1")
LIBRARY = "/library"  # stands for the inputs' folder in the stored batch records
CONVERT = (
    "aissr convert library --out parts --method network --max-parts 2 --format json"
    " --colliders urdf --jobs 1"
)

_PAPER = "--parts 4 --semantics 2 --features 8 --width 2 --group 4"
_NEURAL = "--method neural-parts --network small --parts 3 --features 8 --width 4 --layers 3"
# Each network's method, and the arguments that trained it.
NETWORKS = {
    "pointnet++": ("network", f"clouds.npz {_PAPER}"),
    "pointmlp": ("network", f"clouds.npz {_PAPER} --encoder pointmlp"),
    "pointmlp-elite": ("network", f"clouds.npz {_PAPER} --encoder pointmlp-elite"),
    "anchored": ("network", "procedural:8 --network anchored --parts 8 --features 4 --width 2"),
    "cuboids": (
        "cuboids",
        "clouds.npz --method cuboids --parts 4 --features 8 --width 4 --group 4 --hidden 8",
    ),
    "neural-parts": ("neural-parts", f"clouds.npz {_NEURAL}"),
    "resnet18": ("neural-parts", f"clouds.npz {_NEURAL} --encoder resnet18 --image 32"),
}
RESUMABLE = ("pointnet++", "anchored", "cuboids", "neural-parts")
EVALUATE = "aissr evaluate clouds.npz --method network --weights aissr.safetensors --json new.json"


def run(command):
    """Run an `aissr ...` line in this process, and return its exit code."""
    AcceleratorState._reset_state(reset_partial_state=True)  # it keeps the last run's precision
    return main(shlex.split(command)[1:])


def train_one_step(network):
    """Start the run in the folder of the network's name, or go on with it."""
    return run(
        f"aissr train {NETWORKS[network][1]} --points 128 --steps 200 --batch 2 --samples 16"
        f" --minutes 0 --device cpu --out {network}"
    )


def weights_of(network, folder):
    """A large network is stored as its header alone, and filled here with seeded numbers."""
    if (path := STORED / network / "aissr.safetensors").exists():
        return path
    header = json.loads((STORED / network / "header.json").read_text())
    random, tensors = np.random.RandomState(0), {}
    for name, (dtype, shape) in header["tensors"].items():
        values = random.uniform(-1, 1, shape)
        if name.endswith(("running_var", "weight")) and len(shape) == 1:
            values = 1 + values / 4
        else:
            values = values / np.sqrt(np.prod(shape[1:]) if len(shape) > 1 else 100)
        tensors[name] = np.array(values, dtype)
    save_file(tensors, path := folder / "aissr.safetensors", header["metadata"])
    return path


def recorded(topic):
    return json.loads((STORED / "recorded.json").read_text())[topic]


def table(height=0.7):
    pieces = [trimesh.creation.box((1.2, 0.8, 0.06)).apply_translation((0, 0, height + 0.03))]
    for x, y in ((-1, -1), (-1, 1), (1, -1), (1, 1)):
        leg = trimesh.creation.box((0.08, 0.08, height))
        pieces.append(leg.apply_translation((0.5 * x, 0.3 * y, height / 2)))
    return trimesh.util.concatenate(pieces)


def bounds(points):
    return np.array([np.min(points, axis=0), np.max(points, axis=0)])


def reach(points):
    """How far they reach in 26 directions, whatever their order."""
    directions = np.delete(np.indices((3, 3, 3)).reshape(3, -1) - 1, 13, axis=1)
    return (points @ (directions / np.linalg.norm(directions, axis=0))).max(axis=0)


def outlines(abstraction):
    return np.array([reach(vertices) for vertices, _ in abstraction.meshes()])
