"""AdamW, and where the recipe says so, Muon for the large matrices."""

import torch
from torch import nn
from torch.optim import Optimizer

from ..engine.errors import AissrError
from .recipes import Recipe

LARGE = 64  # rows and columns


def optimisers(network: nn.Module, recipe: Recipe) -> list[Optimizer]:
    def large(parameter: nn.Parameter) -> bool:
        return recipe.muon and parameter.dim() == 2 and min(parameter.shape) >= LARGE

    rest = [parameter for parameter in network.parameters() if not large(parameter)]
    chosen: list[Optimizer] = [
        torch.optim.AdamW(rest, weight_decay=recipe.weight_decay, foreach=True)
    ]
    if matrices := [*filter(large, network.parameters())]:
        if torch.__version__ < "2.9":
            raise AissrError("Muon needs torch 2.9 or newer: upgrade it, or --set muon=false")
        chosen.append(
            torch.optim.Muon(
                matrices, weight_decay=recipe.weight_decay, adjust_lr_fn="match_rms_adamw"
            )
        )
    return chosen
