"""Where torch runs."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from .errors import AissrError

MPS_TORCH = "2.13"  # known to have the operations that the engine needs


def choose_device(name: str = "auto") -> torch.device:
    """The named device, or for "auto" the first of CUDA, MPS and the CPU that is there.

    That suits training. The pipeline first settles "auto" by measuring: see `auto_device`.
    """
    present = {
        "cuda": torch.cuda.is_available(),
        "mps": torch.backends.mps.is_available() and torch.__version__ >= MPS_TORCH,
        "cpu": True,
    }
    if name == "auto":
        name = next(device for device, there in present.items() if there)
    if not present[name]:
        raise AissrError(f"torch {torch.__version__} cannot use {name}: choose auto or cpu")
    return torch.device(name)


def device_name(device: torch.device) -> str:
    return {"cpu": "CPU", "mps": "Apple GPU"}.get(device.type) or torch.cuda.get_device_name(device)


@contextmanager
def one_thread() -> Iterator[None]:
    """For many small operations. More threads gain little there, and on a busy machine they wait
    for each other, which takes several times as long."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    # Once it has freed so large a block, glibc stops handing smaller ones back to the system.
    torch.empty(30_000_000, dtype=torch.uint8)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
