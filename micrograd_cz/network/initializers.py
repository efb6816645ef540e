"""Random initial weights."""

import math
import random
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Literal

from ..utils.validation import validate_choice, validate_integer
from .architecture import Architecture

type Initializer = Literal["uniform", "small", "glorot", "he", "auto"]

# Weights are uniform in ±bound, a function of a layer's numbers of inputs and of neurons.
INITIALIZER_BOUNDS: dict[str, Callable[[int, int], float]] = {
    "uniform": lambda nin, nout: 1.0,
    "small": lambda nin, nout: 0.1,
    "glorot": lambda nin, nout: math.sqrt(6 / (nin + nout)),
    "he": lambda nin, nout: math.sqrt(6 / nin),
}
RECTIFIERS = ("relu", "leaky_relu", "softplus")


def initialize_weights(
    architecture: Architecture, init: Initializer, seed: int | None
) -> Iterator[list[list[float]]]:
    """Yield each layer's rows [0, w₁, …, wₙ]. The random draws are in micrograd's order."""
    validate_choice("init", init, [*INITIALIZER_BOUNDS, "auto"])
    generator = random if seed is None else random.Random(validate_integer("seed", seed, 0))
    uniform = generator.uniform
    for (nin, nout), op in zip(pairwise(architecture.sizes), architecture.ops):
        automatic_init = "he" if op.name in RECTIFIERS else "glorot"
        bound = INITIALIZER_BOUNDS[automatic_init if init == "auto" else init](nin, nout)
        yield [[0.0] + [uniform(-bound, bound) for _ in range(nin)] for _ in range(nout)]
