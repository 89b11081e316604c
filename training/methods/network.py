"""Training the AISSR network, with its own losses or from known parts."""

from dataclasses import fields
from typing import Any

import torch
from torch import Tensor

from ...engine.methods.network.prediction import Prediction
from .. import losses
from ..data.stream import Example
from ..pictures import five_outputs
from ..plan import NETWORKS, Plan
from ..recipes import RECIPES, Recipe
from ..supervised_losses import supervised_terms
from .base import Terms, TrainingMethod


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


def step(model: Any, examples: Example, plan: Plan, done: float) -> tuple[Terms, Terms]:
    recipe = plan.recipe
    prediction = model(examples["points"], recipe.stage(done))
    if recipe.taught:
        terms = supervised_terms(examples, prediction)
    else:
        terms = loss_terms(examples["points"], prediction, recipe, plan.samples)
    members = torch.nn.functional.one_hot(prediction.classes, prediction.semantic.shape[1])
    kinds = (members * prediction.exists[..., None]).amax(1)
    return terms, {"parts": prediction.exists.sum(1), "kinds": kinds.sum(1)}


METHOD = TrainingMethod(
    networks=NETWORKS,
    recipes=RECIPES,
    settable=tuple(field.name for field in fields(Recipe)),
    step=step,
    picture=lambda network, examples: five_outputs(network, examples["points"]),
)
