"""Weights files: safetensors that carry their format version and the network's configuration."""

import json
import os
from dataclasses import asdict
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from ..errors import AissrError
from .model import Config, Network

FORMAT = "aissr-network"
VERSION = 1
SHIPPED = Path(__file__).with_name("aissr.safetensors")
READ_ERRORS = (OSError, SafetensorError, KeyError, TypeError, ValueError, RuntimeError)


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


def save_network(network: Network, path: Path) -> None:
    config = json.dumps(asdict(network.config))
    metadata = {"format": FORMAT, "version": str(VERSION), "config": config}
    write_whole(path, save(network.state_dict(), metadata))


def load_network(path: Path) -> Network:
    """On the CPU, ready to predict."""
    try:
        tensors, metadata = read_tensors(path, FORMAT, VERSION)
        network = Network(Config(**json.loads(metadata["config"])))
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
