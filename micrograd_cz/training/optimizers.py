"""Update rules, as PyTorch defines them. All weights are one vector w, and so is the gradient.

An optimizer calls `compute_gradient(batch, scale)` for scale · ∇E, since the backward pass can
apply a factor without another pass over the weights. It may overwrite the result. Each rule changes
w with a single subtraction, so Ctrl-C never finds w half updated.
"""

import math
from collections.abc import Callable
from typing import Literal

import numpy as np

from ..data import Array
from ..utils.validation import validate_choice, validate_positive
from .batches import Minibatch

type LearningRate = float | Callable[[int], float]  # a number, or ε(t) for t = 1, 2, …
type GradientFunction = Callable[[Minibatch, float], Array]
type OptimizerName = Literal["sgd", "adam"]


class SGD:
    """w ← w − ε · g, where g = ∇E + weight_decay · w."""

    def __init__(self, w: Array, compute_gradient: GradientFunction, weight_decay: float) -> None:
        self.w, self.compute_gradient, self.weight_decay = w, compute_gradient, weight_decay
        self.state = [w]  # all arrays that an update changes

    def update(self, batch: Minibatch, learning_rate: float, t: int) -> None:
        """Perform update number t."""
        self.w -= self._compute_g(batch, learning_rate)

    def _compute_g(self, batch: Minibatch, scale: float = 1.0) -> Array:
        """Return scale · g."""
        g = self.compute_gradient(batch, scale)
        if self.weight_decay:
            g += (scale * self.weight_decay) * self.w
        return g


class Momentum(SGD):
    """v ← momentum · v + g, and then w ← w − ε · v."""

    def __init__(
        self, w: Array, compute_gradient: GradientFunction, weight_decay: float, momentum: float
    ) -> None:
        super().__init__(w, compute_gradient, weight_decay)
        self.momentum, self.velocity = momentum, np.zeros_like(w)
        self.state.append(self.velocity)

    def update(self, batch: Minibatch, learning_rate: float, t: int) -> None:
        g = self._compute_g(batch)
        self.velocity *= self.momentum
        self.velocity += g
        self.w -= np.multiply(learning_rate, self.velocity, out=g)


class Adam(SGD):
    """w ← w − ε · m̂ / (√v̂ + 1e-8), where m̂ and v̂ are exponential moving averages of g and g².

    m ← β₁ · m + g and v ← β₂ · v + g² are weighted sums. Dividing each by the sum of its weights
    1 + β + … + βᵗ⁻¹ gives the averages, with Adam's bias correction included.
    """

    β1, β2, epsilon = 0.9, 0.999, 1e-8

    def __init__(self, w: Array, compute_gradient: GradientFunction, weight_decay: float) -> None:
        super().__init__(w, compute_gradient, weight_decay)
        self.m, self.v = np.zeros_like(w), np.zeros_like(w)
        self.state += [self.m, self.v]

    def update(self, batch: Minibatch, learning_rate: float, t: int) -> None:
        g = self._compute_g(batch)
        self.m *= self.β1
        self.m += g
        self.v *= self.β2
        self.v += np.square(g, out=g)
        m_divisor = (1 - self.β1**t) / (1 - self.β1)  # m̂ = m / m_divisor
        v_divisor = math.sqrt((1 - self.β2**t) / (1 - self.β2))  # √v̂ = √v / v_divisor
        denominator = np.sqrt(self.v, out=g)
        denominator += self.epsilon * v_divisor
        step = np.divide(self.m, denominator, out=g)
        step *= learning_rate * v_divisor / m_divisor
        self.w -= step


def make_optimizer(
    name: OptimizerName,
    w: Array,
    compute_gradient: GradientFunction,
    momentum: float,
    weight_decay: float,
) -> SGD:
    momentum = validate_positive("momentum", momentum, allow_zero=True)
    weight_decay = validate_positive("weight_decay", weight_decay, allow_zero=True)
    if momentum >= 1:
        raise ValueError(f"momentum must be below 1; got {momentum}")
    arguments = w, compute_gradient, weight_decay
    if validate_choice("optimizer", name, ("sgd", "adam")) == "sgd":
        return Momentum(*arguments, momentum) if momentum else SGD(*arguments)
    if momentum:
        raise ValueError(f'momentum must be 0 with optimizer="adam"; got {momentum}')
    return Adam(*arguments)
