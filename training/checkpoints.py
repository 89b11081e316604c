"""A run's whole state in one safetensors file, so that it can go on exactly where it stopped."""

import json
from collections import defaultdict
from pathlib import Path

from safetensors.torch import save
from torch import Tensor

from ..engine.errors import AissrError
from ..engine.methods.weights import READ_ERRORS, read_tensors, write_whole
from .trainer import Trainer

FORMAT = "aissr-checkpoint"
VERSION = 1


def save_checkpoint(trainer: Trainer, path: Path) -> None:
    tensors = {f"network/{name}": value for name, value in trainer.network.state_dict().items()}
    for optimiser in trainer.optimisers:
        for index, state in optimiser.state_dict()["state"].items():
            owner = f"{type(optimiser).__name__} {index}"
            tensors |= {f"{owner}/{name}": value for name, value in state.items()}
    metadata = {
        "format": FORMAT,
        "version": str(VERSION),
        "plan": json.dumps(trainer.plan.settings()),
        "step": str(trainer.step),
    }
    write_whole(path, save(tensors, metadata))


def resume(trainer: Trainer, path: Path) -> None:
    try:
        tensors, metadata = read_tensors(path, FORMAT, VERSION)
        saved = json.loads(metadata["plan"])
        if changes := [
            f"{name} was {saved.get(name)!r} and is now {value!r}"
            for name, value in trainer.plan.settings().items()
            if saved.get(name) != value
        ]:
            raise ValueError(f"{'; '.join(changes)}. Repeat its command, or choose another --out")
        owners: dict[str, dict[str, Tensor]] = defaultdict(dict)
        for key, value in tensors.items():
            owner, name = key.split("/")
            owners[owner][name] = value.clone()  # off the file, which the next save replaces
        trainer.network.load_state_dict(owners.pop("network"))
        states: dict[str, dict[int, dict[str, Tensor]]] = defaultdict(dict)
        for owner, values in owners.items():
            name, index = owner.split()
            states[name][int(index)] = values
        for optimiser in trainer.optimisers:
            state = states[type(optimiser).__name__]
            optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
        trainer.step = int(metadata["step"])
    except READ_ERRORS as error:
        raise AissrError(f"cannot resume from {path}: {error}") from error
