"""The methods. The settings, the panel and the command all follow from this table."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Method:
    title: str
    description: str
    number: int  # what a .blend stores, which must never change
    module: str  # under `methods`, with `abstract(source, surface, settings, progress)`
    network: str | None  # whose weights it needs: a key of `methods.weights.MODELS`
    settings: tuple[str, ...]  # those that have an effect, besides the ones for every method
    batched: bool = True  # whether several shapes can be solved in step on a GPU
    sorted: bool = False  # whether it gets the source in an order that the file has no say in


METHODS = {
    "refined": Method(
        title="Refined",
        description="Fit the parts to this shape. Close, and for any shape in any pose",
        number=0,
        module="refined",
        network="network",
        sorted=True,
        settings=("detail", "shapes", "interior"),
    ),
    "network": Method(
        title="Network",
        description="One pass of the network. Quick and rough, for upright shapes",
        number=1,
        module="network.method",
        network="network",
        settings=("abstraction",),
    ),
    "cuboids": Method(
        title="Cuboids",
        description="Plain boxes, for blockouts and collision",
        number=2,
        module="cuboids.method",
        network="cuboids",
        settings=("detail", "refine"),
    ),
    "neural-parts": Method(
        title="Neural Parts",
        description="Free-form parts, for organic shapes. Slower",
        number=3,
        module="neural_parts.method",
        network="neural-parts",
        settings=("detail", "parts", "refine"),
        batched=False,  # it takes gradients, and torch's mode would leak between the shapes
    ),
}
