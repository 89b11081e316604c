"""Time a method on the CPU and on a GPU. A child does it, so a driver may crash or hang there."""

import time
from collections.abc import Callable
from typing import Any, NamedTuple

from .errors import AissrError
from .ipc.child import Child, python_command

WARM_UP_SECONDS = 200  # for loading torch, and then for a device's first run
PATIENCE = 5  # the GPU is given up on after so many times the CPU's time
FIT_TOLERANCE = 0.03
PARTS_TOLERANCE = 1


class Choice(NamedTuple):
    device: str
    reason: str = ""  # empty where there was nothing to choose from


def compare(method: str, gpu: str, shapes: int, tick: Callable[[], None]) -> Choice:
    """The GPU solves `shapes` at a time. `tick` is called often, and may raise to cancel.

    Raises `AissrError` or `TimeoutError` if the trial says nothing about the GPU.
    """
    child = Child(python_command(), "engine.trial")

    def call(function: str, seconds: float, **arguments: Any) -> Any:
        child.send(function, method=method, **arguments)
        deadline = time.monotonic() + seconds
        while not child.poll():
            if time.monotonic() > deadline:
                raise TimeoutError("it gave no answer")
            tick()
            time.sleep(0.05)
        return child.value

    try:
        call("warm_up", WARM_UP_SECONDS, device="cpu")
        on_cpu = call("measure", WARM_UP_SECONDS, device="cpu", shapes=1)
        limit = PATIENCE * shapes * on_cpu["seconds"] + 2
        try:
            call("warm_up", WARM_UP_SECONDS, device=gpu)
            return verdict(gpu, on_cpu, call("measure", limit, device=gpu, shapes=shapes))
        except TimeoutError:
            return Choice("cpu", "the GPU took too long over a test shape")
        except AissrError as error:
            if "out of memory" in str(error):  # as during a render, so it is worth another trial
                raise
            return Choice("cpu", f"the GPU failed on a test shape ({error})")
    finally:
        child.kill()


def verdict(gpu: str, on_cpu: dict[str, float], on_gpu: dict[str, float]) -> Choice:
    same_fit = abs(on_gpu["fit"] - on_cpu["fit"]) <= FIT_TOLERANCE
    if not same_fit or abs(on_gpu["parts"] - on_cpu["parts"]) > PARTS_TOLERANCE:
        results = (f"{trial['parts']} parts at {trial['fit']:.0%}" for trial in (on_gpu, on_cpu))
        return Choice("cpu", f"the GPU disagrees with the CPU ({' against '.join(results)})")
    times = f"{on_gpu['seconds']:.2f} s against {on_cpu['seconds']:.2f} s"
    if on_gpu["seconds"] < on_cpu["seconds"]:
        return Choice(gpu, f"the GPU is quicker ({times})")
    return Choice("cpu", f"the GPU is slower ({times})")
