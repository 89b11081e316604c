"""Where files are converted: in local processes, or on a Dask cluster."""

import logging
import os
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from ...engine.errors import AissrError
from ..errors import SetupError, missing_module
from ..options import Options, Tools
from ..records.recipe import product
from .converter import Converter, Outcome

Submit = Callable[[Path, str], Future[Outcome]]  # takes a source and its outputs' stem
MOST_DEFAULT_JOBS = 8  # each holds most of a gigabyte, and a share of the GPU if there is one


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def local(options: Options, tools: Tools, jobs: int) -> Iterator[Submit]:
    """Each thread only waits on its converter's two processes."""
    converters: list[Converter] = [Converter(options, tools) for _ in range(jobs)]
    spare, own = list(converters), threading.local()

    def convert(source: Path, stem: str) -> Outcome:
        if not hasattr(own, "converter"):
            own.converter = spare.pop()
        return own.converter.convert(source, stem)

    with ExitStack() as stack:  # on leaving: drop what waits, end what runs, join the threads
        executor = stack.enter_context(ThreadPoolExecutor(jobs))
        for converter in converters:
            stack.callback(converter.close)
        stack.callback(executor.shutdown, wait=False, cancel_futures=True)
        yield lambda source, stem: executor.submit(convert, source, stem)


@contextmanager
def cluster(options: Options, tools: Tools, address: str) -> Iterator[Submit]:
    """Workers read the inputs by the same paths, and send the outputs back."""
    try:
        from distributed import Client
        from distributed.comm import get_address_host_port
    except ModuleNotFoundError as error:
        raise missing_module("distributed", "cluster") from error
    logging.getLogger("distributed").setLevel(logging.CRITICAL)  # it logs tracebacks
    try:
        get_address_host_port(address)
    except (ValueError, NotImplementedError) as error:
        raise AissrError(f"--scheduler must be like tcp://HOST:8786, not {address}") from error
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except OSError as error:
        raise AissrError(f"no Dask scheduler answers at {address}: {error}") from error
    with client:
        if not client.nthreads():
            print(f"Waiting for workers to join {address}", flush=True)
        executor, batch = client.get_executor(pure=False), client.id
        try:
            yield partial(executor.submit, _on_worker, batch, product(options), options, tools)
        finally:
            while client.status == "connecting":  # closed while it reconnects, it would hang
                time.sleep(0.1)
            if client.status == "running":
                executor.shutdown(wait=False)
                client.run(_release, batch, on_error="ignore")


# On a worker, each thread keeps a converter warm for the batch that it last worked on.
_warm: dict[int, tuple[str, Converter]] = {}


def _on_worker(
    batch: str, expected: str, options: Options, tools: Tools, source: Path, stem: str
) -> Outcome:
    thread = threading.get_ident()
    owner, converter = _warm.get(thread, (None, None))
    if owner != batch or converter is None:
        if converter:
            converter.close()
        if product(options) != expected:
            raise SetupError("a worker has another version of AISSR, or other weights")
        converter = Converter(options, tools)
        _warm[thread] = batch, converter
    if not os.path.lexists(source):
        return Outcome(f"a worker cannot see {source}: all must reach it by that path")
    return converter.convert(source, stem)


def _release(batch: str) -> None:
    for owner, converter in list(_warm.values()):
        if owner == batch:
            converter.close()
