"""A CPU is very slow with the smallest numbers, so training flushes them to zero."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

import torch


@contextmanager
def flushing(on: bool) -> Iterator[None]:
    """It must be off where scipy builds a k-d tree, which crashes on points that share a zero."""
    before = sys.float_info.min / 2 == 0
    torch.set_flush_denormal(on)
    try:
        yield
    finally:
        torch.set_flush_denormal(before)
