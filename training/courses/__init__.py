"""What is particular to training each method's network. The trainer itself is the same for all."""

from . import cuboids, network, neural_parts

COURSES = {
    "network": network.COURSE,
    "cuboids": cuboids.COURSE,
    "neural-parts": neural_parts.COURSE,
}
