"""The training loop: one stage, in one process or in torchrun's several."""

import math
from collections.abc import Callable, Iterator

import numpy as np
import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from accelerate.utils import send_to_device
from torch import Tensor
from torch.utils.data import DataLoader

from ..engine.device import choose_device
from ..engine.errors import AissrError
from ..engine.network.model import Network
from ..engine.network.prediction import Prediction
from . import losses
from .data.stream import Example, Stream
from .lessons import lesson_terms
from .optimisers import optimisers
from .plan import Plan
from .recipes import Recipe

Figures = dict[str, float]


def loss_terms(
    points: Tensor, prediction: Prediction, recipe: Recipe, samples: int
) -> dict[str, Tensor]:
    """Each loss, averaged over the batch, and over the instance and semantic abstractions."""
    shapes = (prediction.instance_shapes, prediction.semantic_shapes)
    placed = torch.cat([losses.place_samples(shape, prediction, samples) for shape in shapes])
    distances = losses.measure(points.repeat(2, 1, 1), placed)
    to_parts = distances.to_parts.detach() if recipe.detach_distances else distances.to_parts
    instance = prediction.instance.repeat(2, 1, 1)
    terms = {
        "reconstruction": losses.reconstruction(distances),
        "hausdorff": losses.hausdorff(distances),
        "anti_collapse": losses.anti_collapse(instance, to_parts, recipe.threshold),
        "revival": losses.revival(instance, to_parts),
        "compactness": losses.compactness(instance),
        "alignment": losses.alignment(prediction.instance, prediction.semantic, prediction.classes),
    }
    return {name: term.mean() for name, term in terms.items()}


class Trainer:
    """Its whole state is the network, the optimisers and `step`, which seeds all chance."""

    def __init__(self, network: Network, stream: Stream, plan: Plan, device: str = "auto") -> None:
        self.network, self.stream, self.plan, self.step = network, stream, plan, 0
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
        prediction = self.model(examples["points"], recipe.stage(done))
        if recipe.taught:
            terms = {name: term.mean() for name, term in lesson_terms(examples, prediction).items()}
        else:
            terms = loss_terms(examples["points"], prediction, recipe, plan.samples)
        loss = torch.stack([w * terms[name] for name, w in recipe.weights(done).items()]).sum()
        self.accelerator.backward(loss)
        norm = torch.nn.utils.clip_grad_norm_(self.network.parameters(), recipe.clip or math.inf)
        members = torch.nn.functional.one_hot(prediction.classes, prediction.semantic.shape[1])
        return {
            "loss": loss,
            **terms,
            "gradient": norm,
            "parts": prediction.exists.sum(1).float().mean(),
            "kinds": (members * prediction.exists[..., None]).amax(1).sum(1).float().mean(),
        }
