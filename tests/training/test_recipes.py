import pytest
from aissr.engine.network.decoders import Stage
from aissr.training.recipes import RECIPES, stage_at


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
        assert stage_at(epoch / 500) == stage
        assert RECIPES["paper"].weights(epoch / 500) == pytest.approx(expected)


def test_the_steady_recipe_holds_compactness_back():
    assert [RECIPES["steady"].weights(done)["compactness"] for done in (0.39, 0.4)] == [0, 0.1]
