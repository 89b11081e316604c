"""The training loop: one stage, with all five losses."""

from collections.abc import Iterator
from dataclasses import dataclass

import torch
from accelerate import Accelerator
from torch import Tensor
from torch.utils.data import DataLoader, WeightedRandomSampler

from ..engine.device import choose_device
from ..engine.errors import AissrError
from ..engine.network.model import Network, Prediction
from . import losses
from .data import Clouds
from .recipes import Recipe, stage_at


@dataclass(frozen=True)
class Run:
    """The defaults are the paper's."""

    steps: int = 61_600  # 6.9 million shapes
    batch: int = 112
    samples: int = 256  # I, on each primitive
    precision: str = "no"  # or bf16
    device: str = "auto"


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


def train(network: Network, clouds: Clouds, recipe: Recipe, run: Run) -> Iterator[dict[str, float]]:
    """Train `network` in place. After each step, yield its losses and the parts a shape keeps."""
    accelerator = Accelerator(
        cpu=choose_device(run.device).type == "cpu", mixed_precision=run.precision
    )
    sampler = WeightedRandomSampler(clouds.weights.tolist(), run.steps * run.batch)
    optimiser = torch.optim.AdamW(
        network.parameters(), recipe.learning_rate, weight_decay=recipe.weight_decay
    )
    decay = torch.optim.lr_scheduler.CosineAnnealingLR(
        optimiser, run.steps, recipe.final_learning_rate
    )
    model, optimiser, batches, decay = accelerator.prepare(
        network.train(), optimiser, DataLoader(clouds, run.batch, sampler=sampler), decay
    )
    for step, points in enumerate(batches):
        done = step / len(batches)
        prediction = model(points, stage_at(done))
        terms = loss_terms(points, prediction, recipe, run.samples)
        loss = torch.stack([w * terms[name] for name, w in recipe.weights(done).items()]).sum()
        if not loss.isfinite():
            raise AissrError(f"the loss is not finite at step {step + 1}")
        accelerator.backward(loss)
        accelerator.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()
        decay.step()
        optimiser.zero_grad()
        terms["parts"] = prediction.exists.sum(1).float().mean()
        yield {name: term.item() for name, term in terms.items()}
