"""Weights files: safetensors that carry their format version and the network's configuration."""

import json
from dataclasses import asdict
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from ..errors import AissrError
from .model import Config, Network

FORMAT = "aissr-network"
VERSION = 1
SHIPPED = Path(__file__).with_name("aissr.safetensors")


def save_network(network: Network, path: Path) -> None:
    """The file appears whole or not at all."""
    config = json.dumps(asdict(network.config))
    metadata = {"format": FORMAT, "version": str(VERSION), "config": config}
    partial = path.with_name(path.name + ".partial")
    partial.write_bytes(save(network.state_dict(), metadata))
    partial.replace(path)


def load_network(path: Path) -> Network:
    """On the CPU, ready to predict."""
    try:
        with safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
            if metadata.get("format") != FORMAT:
                raise ValueError("it was not written by `aissr train`")
            if int(metadata["version"]) > VERSION:
                raise ValueError(f"its version, {metadata['version']}, needs a newer AISSR")
            network = Network(Config(**json.loads(metadata["config"])))
            network.load_state_dict({key: file.get_tensor(key) for key in file.keys()})  # noqa: SIM118
    except (OSError, SafetensorError, KeyError, TypeError, ValueError, RuntimeError) as error:
        raise AissrError(f"cannot load the weights {path}: {error}") from error
    return network.eval()
