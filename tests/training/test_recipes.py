import pytest
import torch

from aissr.engine.methods.network.decoders import Stage
from aissr.training.recipes import RECIPES


@pytest.mark.parametrize(
    ("epochs", "stage", "hausdorff", "anti_collapse", "compactness"),
    [
        ((0, 49), Stage.CUBOIDS, 1, 0.6, 0.3),
        ((50, 99), Stage.CUBOIDS, 0, 0.6, 0.3),
        ((100, 199), Stage.SUPERQUADRICS, 0, 0.3, 0.1),
        ((200, 499), Stage.DEFORMABLE, 0, 0.3, 0.1),
    ],
)
def test_the_papers_schedule_over_its_500_epochs(
    epochs, stage, hausdorff, anti_collapse, compactness
):
    expected = {
        "reconstruction": 1,
        "hausdorff": hausdorff,
        "anti_collapse": anti_collapse,
        "compactness": compactness,
        "alignment": 0.01,
        "revival": 0,
    }
    for epoch in epochs:
        assert RECIPES["paper"].stage(epoch / 500) == stage
        assert RECIPES["paper"].weights(epoch / 500) == pytest.approx(expected)


def test_the_steady_recipe_holds_compactness_back():
    assert [RECIPES["steady"].weights(done)["compactness"] for done in (0.39, 0.4)] == [0, 0.1]


def test_the_papers_recipe_has_none_of_our_departures():
    paper = RECIPES["paper"]
    assert not any((paper.clip, paper.balance, paper.augment, paper.detach_distances, paper.skip))
    assert (paper.threshold, paper.weight_decay) == (0.05, 1e-3)


def test_the_learning_rate_follows_torchs_cosine_from_the_papers_start_to_its_end():
    optimiser = torch.optim.SGD([torch.zeros(1)], 1e-3)
    decay = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, 10, 3e-4)
    for step in range(11):
        assert RECIPES["paper"].rate(step / 10) == pytest.approx(decay.get_last_lr()[0])
        optimiser.step()
        decay.step()


def test_fine_tuning_starts_where_the_steady_schedule_ends():
    assert RECIPES["fine-tune"].stage(0) == Stage.DEFORMABLE
    assert RECIPES["fine-tune"].weights(0) == RECIPES["steady"].weights(1)
