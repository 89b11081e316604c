"""What is particular to training each method's network. The trainer itself is the same for all."""

from . import cuboids, network, neural_parts

METHODS = {
    "network": network.METHOD,
    "cuboids": cuboids.METHOD,
    "neural-parts": neural_parts.METHOD,
}
