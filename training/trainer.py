"""The training loop: one stage, in one process or in torchrun's several."""

import math
from collections.abc import Callable, Iterator

import numpy as np
import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from accelerate.utils import send_to_device
from torch import Tensor, nn
from torch.utils.data import DataLoader

from ..engine.device import choose_device
from ..engine.errors import AissrError
from .data.stream import Example, Stream
from .methods import METHODS
from .optimisers import optimisers
from .plan import Plan

Figures = dict[str, float]


class Trainer:
    """Its whole state is the network, the optimisers and `step`, which seeds all chance."""

    def __init__(
        self, network: nn.Module, stream: Stream, plan: Plan, device: str = "auto"
    ) -> None:
        self.network, self.stream, self.plan, self.step = network, stream, plan, 0
        self.method = METHODS[plan.method]
        self.accelerator = Accelerator(
            cpu=choose_device(device).type == "cpu",
            mixed_precision=plan.precision,
            # The cascade's frozen maps get no gradient.
            kwargs_handlers=[DistributedDataParallelKwargs(find_unused_parameters=True)],
        )
        processes = self.accelerator.num_processes
        if plan.batch % processes or plan.batch < 2 * processes:
            raise AissrError(
                f"a batch of {plan.batch} does not split evenly over {processes} process(es), "
                "with at least two shapes each"
            )
        self.model = self.accelerator.prepare(network.train())
        self.optimisers = optimisers(network, plan.recipe)

    def run(self, stop: Callable[[], bool] = lambda: False, workers: int = 0) -> Iterator[Figures]:
        """Train in place, and yield each step's figures. All processes end once one would stop."""
        accelerator, batch = self.accelerator, self.plan.batch
        rank, processes = accelerator.process_index, accelerator.num_processes
        places = (
            list(range(step * batch + rank, (step + 1) * batch, processes))
            for step in range(self.step, self.plan.steps)
        )
        for examples in DataLoader(self.stream, batch_sampler=places, num_workers=workers):
            terms = self._backward(send_to_device(examples, accelerator.device))
            terms["stop"] = terms["loss"].new_tensor(stop())
            means = accelerator.reduce(torch.stack([*terms.values()]).detach(), "mean")
            figures = dict(zip(terms, means.tolist(), strict=True))
            if bad := [name for name, value in figures.items() if not math.isfinite(value)]:
                raise AissrError(f"not finite at step {self.step + 1}: {', '.join(bad)}")

            figures["learning_rate"] = self.plan.recipe.rate(self.step / self.plan.steps)
            for optimiser in self.optimisers:
                optimiser.param_groups[0]["lr"] = figures["learning_rate"]
                optimiser.step()
                optimiser.zero_grad()
            self.step += 1
            stopping = figures.pop("stop")
            yield figures
            if stopping:
                return

    def _backward(self, examples: Example) -> dict[str, Tensor]:
        plan, recipe, done = self.plan, self.plan.recipe, self.step / self.plan.steps
        seeds = np.random.SeedSequence([plan.seed, self.step, self.accelerator.process_index])
        torch.manual_seed(seeds.generate_state(1)[0])
        terms, counts = (
            {name: values.float().mean() for name, values in figures.items()}
            for figures in self.method.step(self.model, examples, plan, done)
        )
        loss = torch.stack([w * terms[name] for name, w in recipe.weights(done).items()]).sum()
        self.accelerator.backward(loss)
        norm = torch.nn.utils.clip_grad_norm_(self.network.parameters(), recipe.clip or math.inf)
        return {"loss": loss, **terms, "gradient": norm, **counts}
