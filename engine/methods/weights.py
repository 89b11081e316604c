"""Weights files: safetensors that carry their format version, method and configuration."""

import json
import os
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from ..device import choose_device
from ..errors import AissrError
from ..registry import METHODS
from ..settings import Settings
from .cuboids.model import CuboidConfig, CuboidNetwork
from .network.model import Config, Network
from .neural_parts.model import NeuralPartsConfig, NeuralPartsNetwork

FORMAT = "aissr-network"
VERSION = 1
SHIPPED = Path(__file__).parent / "network/aissr.safetensors"
READ_ERRORS = (OSError, SafetensorError, KeyError, TypeError, ValueError, RuntimeError)


class Model(NamedTuple):
    network: type
    config: type
    shipped: Path


_HERE = Path(__file__).parent
MODELS = {
    "network": Model(Network, Config, SHIPPED),
    "cuboids": Model(CuboidNetwork, CuboidConfig, _HERE / "cuboids/cuboids.safetensors"),
    "neural-parts": Model(
        NeuralPartsNetwork, NeuralPartsConfig, _HERE / "neural_parts/neural_parts.safetensors"
    ),
}


def write_whole(path: Path, content: bytes) -> None:
    """The file appears whole or not at all."""
    partial = path.with_name(f"{path.name}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def read_tensors(path: Path, format: str, version: int) -> tuple[dict[str, Tensor], dict[str, str]]:
    """The tensors and the metadata of a file in this format. It raises one of `READ_ERRORS`."""
    with safe_open(path, "pt") as file:
        metadata = file.metadata() or {}
        if not metadata.get("format", "").startswith("aissr-"):
            raise ValueError("it was not written by `aissr train`")
        if metadata["format"] != format:
            raise ValueError(f"it is an {metadata['format']} file, not an {format} file")
        if int(metadata["version"]) > version:
            raise ValueError(f"its version, {metadata['version']}, needs a newer AISSR")
        return {key: file.get_tensor(key) for key in file.keys()}, metadata  # noqa: SIM118


def method_of(config: object) -> str:
    return next(name for name, model in MODELS.items() if isinstance(config, model.config))


def save_network(network: Any, path: Path) -> None:
    method, config = method_of(network.config), json.dumps(asdict(network.config))
    metadata = {"format": FORMAT, "version": str(VERSION), "method": method, "config": config}
    write_whole(path, save(network.state_dict(), metadata))


def network_of(settings: Settings) -> Any:
    """It stays loaded until another file or device is asked for, or the file changes."""
    method = METHODS[settings.method].network
    assert method
    path = Path(settings.weights or MODELS[method].shipped)
    changed = path.stat().st_mtime_ns if path.is_file() else None
    return _loaded(path, method, changed, choose_device(settings.device))


@lru_cache(maxsize=1)
def _loaded(path: Path, method: str, changed: int | None, device: torch.device) -> Any:
    return load_network(path, method).to(device)


def load_network(path: Path, method: str | None = "network") -> Any:
    """On the CPU, ready to predict. With no method, the file may be for any."""
    try:
        tensors, metadata = read_tensors(path, FORMAT, VERSION)
        own = metadata.get("method", "network")  # the first files name none
        if own not in ([method] if method else MODELS):
            raise ValueError(f"it was trained for the method {own}, not {method or 'a known one'}")
        model = MODELS[own]
        network = model.network(model.config(**json.loads(metadata["config"])))
        if _sizes(tensors) != _sizes(network.state_dict()):
            raise ValueError("its tensors do not match its configuration")
        if not all(tensor.isfinite().all() for tensor in tensors.values()):
            raise ValueError("it holds numbers that are not finite")
        network.load_state_dict(tensors)
    except READ_ERRORS as error:
        raise AissrError(f"cannot load the weights {path}: {error}") from error
    return network.eval()


def _sizes(tensors: dict[str, Tensor]) -> dict[str, tuple[int, ...]]:
    return {name: tuple(tensor.shape) for name, tensor in tensors.items()}
