"""What is trained when: the loss weights and the cascade, over the share of the run that is done."""

from dataclasses import dataclass

from ..engine.network.decoders import Stage


@dataclass(frozen=True)
class Recipe:
    """The defaults are the paper's (section IV-3), whose 500 epochs are scaled to the run."""

    hausdorff: float = 1.0  # for the first tenth
    anti_collapse: float = 0.3  # doubled for the first fifth
    compactness: float = 0.1  # tripled for the first fifth
    alignment: float = 0.01
    revival: float = 0.0
    compactness_from: float = 0.0  # the share of the run before which it is off
    threshold: float = 0.05  # distances that the anti-collapse loss ignores
    detach_distances: bool = False  # the anti-collapse loss then moves only the segmentation
    learning_rate: float = 1e-3
    final_learning_rate: float = 3e-4
    weight_decay: float = 1e-3

    def weights(self, done: float) -> dict[str, float]:
        early = done < 0.2
        compactness = self.compactness if done >= self.compactness_from else 0.0
        return {
            "reconstruction": 1.0,
            "hausdorff": self.hausdorff if done < 0.1 else 0.0,
            "anti_collapse": self.anti_collapse * (2 if early else 1),
            "revival": self.revival,
            "compactness": compactness * (3 if early else 1),
            "alignment": self.alignment,
        }


def stage_at(done: float) -> Stage:
    if done < 0.2:
        return Stage.CUBOIDS
    return Stage.SUPERQUADRICS if done < 0.4 else Stage.DEFORMABLE


RECIPES = {
    # In a short run the paper's recipe falls to two parts. docs/training.md has the figures.
    "steady": Recipe(
        anti_collapse=0.03,
        revival=0.01,
        compactness_from=0.4,
        threshold=0,
        detach_distances=True,
        learning_rate=3e-3,
        final_learning_rate=1e-4,
    ),
    "paper": Recipe(),
}
