"""Construction of inputs, weights and targets that give simple numbers in both passes.

Forward: each neuron's potential is chosen first, and its bias is solved for. A sigmoid is rational
only at ξ = 0, where y = ½ and σ′ = λ/4.

Backward: δ_j = σ′_j · Σ_r δ_r · w_rj. So if each δ_r is a multiple of a known unit, then w_rj is
drawn from multiples of a power of 2 that is large enough to cancel the excess denominator of δ_j.
"""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from ...network import BIAS, Edge, EdgeWeights, NeuronGraph
from ..exactness import KINKED_OPS, MIN_KINK_DISTANCE

MAX_DRAWS_PER_NEURON = 60
MAX_GIVEN_DENOMINATOR = 4


@dataclass
class GivensSampler:
    """Draws givens for `graph` whose gradient, times `scale`, aims at `max_denominator`.

    With `is_coupled`, the weights also act on numbers that are not chosen here (another sample, a
    later update), so they are kept small, and mostly integers.
    """

    graph: NeuronGraph
    sample_count: int
    max_denominator: int
    scale: float
    is_coupled: bool
    sigmoid_error: float  # |y − d| of a sigmoid output
    rng: random.Random

    def __post_init__(self) -> None:
        graph, max_denominator = self.graph, self.max_denominator
        self.bias_denominator = min(MAX_GIVEN_DENOMINATOR, 1 << max_denominator.bit_length() - 1)
        finest_unit = 1 / max_denominator
        scaled_unit = finest_unit / _get_unit(self.scale)
        is_feasible = all(
            self._get_output_unit(j) * self._get_input_unit(j) >= scaled_unit for j in graph.outputs
        )
        self.weight_units = self._compute_weight_units(scaled_unit if is_feasible else finest_unit)

    def draw_givens(self) -> tuple[list[list[float]], list[list[float]], EdgeWeights]:
        """Return X and D, with a row for each sample, and the weights."""
        graph, rng = self.graph, self.rng
        X = self._draw_inputs()
        outputs = [{BIAS: 1.0, **dict(zip(graph.inputs, x))} for x in X]
        inactive_neurons = self._draw_inactive_neurons()
        weights: EdgeWeights = {}
        for j in graph.order:
            row, potentials = self._draw_neuron(j, outputs, j in inactive_neurons)
            weights |= {(j, i): row[i] for i in graph.get_sources(j)}
            for y, xi in zip(outputs, potentials):
                y[j] = graph.get_activation(j).forward(xi)
        if graph.softmax:
            classes = [rng.choice(graph.outputs) for _ in outputs]
            D = [[float(j == k) for j in graph.outputs] for k in classes]
        else:
            D = [[self._draw_target(j, y[j]) for j in graph.outputs] for y in outputs]
        return X, D, weights

    def _compute_weight_units(self, gradient_unit: float) -> dict[Edge, float]:
        """Return the number that each weight is a multiple of, for gradients in `gradient_unit`."""
        graph = self.graph
        min_unit = 1.0 if self.is_coupled or self.bias_denominator == 1 else 0.5
        units = {(j, i): min_unit for j in graph.order for i in graph.get_predecessors(j)}
        delta_units = {j: self._get_output_unit(j) for j in graph.outputs}
        for j in reversed(graph.hidden):
            slope_unit, successors = self._get_slope_unit(j), graph.get_successors(j)
            for r in successors:
                unit = delta_units[r] * slope_unit * self._get_input_unit(j)
                units[r, j] = max(min_unit, 2.0 ** math.ceil(math.log2(gradient_unit / unit)))
            delta_units[j] = slope_unit * min(delta_units[r] * units[r, j] for r in successors)
        return units

    def _is_sigmoid(self, j: int) -> bool:
        return self.graph.get_role(j) != "input" and self.graph.get_activation(j).name == "sigmoid"

    def _get_slope_unit(self, j: int) -> float:
        return _get_unit(self.graph.get_activation(j).steepness / 4) if self._is_sigmoid(j) else 1

    def _get_output_unit(self, j: int) -> float:
        """Return the unit of δ_j in an output, where y − d is ±`sigmoid_error` or an integer."""
        return self._get_slope_unit(j) * (self.sigmoid_error if self._is_sigmoid(j) else 1)

    def _get_input_unit(self, j: int) -> float:
        return 0.5 if any(map(self._is_sigmoid, self.graph.get_predecessors(j))) else 1

    def _draw_signed_number(self, magnitudes: Sequence[float]) -> float:
        return self.rng.choice((-1.0, 1.0)) * self.rng.choice(magnitudes)

    def _draw_inputs(self) -> list[list[float]]:
        """Return distinct rows of small nonzero integers. Each repeated row widens the range."""
        input_count = len(self.graph.inputs)
        max_magnitude = 2 if self.is_coupled else 3
        X: list[list[float]] = []
        while len(X) < self.sample_count:
            values = [float(n) for n in range(-max_magnitude, max_magnitude + 1) if n]
            repetitions = math.ceil(input_count / len(values))  # equal inputs hide a wrong index
            if (x := self.rng.sample(values * repetitions, input_count)) in X:
                max_magnitude += 1
            else:
                X.append(x)
        if self.sample_count > 2 and input_count > 1 and self._has_sigmoid_on_inputs():
            # ξ = 0 for all samples requires them to lie in a hyperplane, so they form a line.
            direction = [self._draw_signed_number([1]) for _ in range(input_count)]
            offsets = range(-(self.sample_count // 2), (self.sample_count + 1) // 2)
            return [[x + k * step for x, step in zip(X[0], direction)] for k in offsets]
        return X

    def _has_sigmoid_on_inputs(self) -> bool:
        return any(
            self._is_sigmoid(j) for i in self.graph.inputs for j in self.graph.get_successors(i)
        )

    def _draw_inactive_neurons(self) -> list[int]:
        """Return ReLUs to get ξ < 0: if all were active, omitting σ′ would change no answer."""
        graph = self.graph
        candidates = [
            j
            for j in graph.hidden
            if graph.get_activation(j).name in KINKED_OPS and self.rng.random() < 0.9
        ]
        return self.rng.sample(candidates, math.ceil(len(candidates) / 5))

    def _draw_neuron(
        self, j: int, outputs: list[dict[int, float]], is_inactive: bool
    ) -> tuple[dict[int, float], list[float]]:
        """Return the weights of `j` by source, and its potential for each sample.

        A bias fixes one potential. The others, and one without a bias, may take several draws.
        """
        predecessors = self.graph.get_predecessors(j)
        for _ in range(MAX_DRAWS_PER_NEURON):
            row = {i: self._draw_weight(self.weight_units[j, i]) for i in predecessors}
            sums = [sum(w * y[i] for i, w in row.items()) for y in outputs]
            row[BIAS] = 0.0
            if self.graph.has_bias(j):
                bias = self._draw_potential(j, is_inactive) - sums[0]
                row[BIAS] = round(bias * self.bias_denominator) / self.bias_denominator
            potentials = [row[BIAS] + each for each in sums]
            if self._are_potentials_suitable(j, potentials, is_inactive):
                break
        return row, potentials

    def _draw_weight(self, unit: float) -> float:
        is_small = self.is_coupled or unit >= 2
        return unit * self._draw_signed_number(
            (1, 1, 2) if is_small else (1, 2, 3, 4) if unit < 1 else (1, 2, 3)
        )

    def _draw_potential(self, j: int, is_inactive: bool) -> float:
        match self.graph.get_activation(j).name:
            case "sigmoid":
                return 0.0
            case "tanh":
                return self._draw_signed_number((0.5, 1))
            case "identity":
                return self._draw_signed_number((1, 2))
        magnitude = self.rng.choice((1.0, 2.0) if self.is_coupled else (1.0, 2.0, 3.0))
        return -magnitude if is_inactive else magnitude

    def _are_potentials_suitable(self, j: int, potentials: list[float], is_inactive: bool) -> bool:
        name = self.graph.get_activation(j).name
        if name == "sigmoid":  # the ξ nearest to 0 that a bias can give, if its inputs are rounded
            return all(abs(xi) <= 0.5 / MAX_GIVEN_DENOMINATOR for xi in potentials)
        if name in KINKED_OPS:
            is_away_from_kink = all(abs(xi) >= MIN_KINK_DISTANCE for xi in potentials)
            return is_away_from_kink and (potentials[0] < 0) == is_inactive
        return name != "tanh" or all(abs(xi) <= 2 for xi in potentials)  # not saturated

    def _draw_target(self, j: int, y: float) -> float:
        name = self.graph.get_activation(j).name
        if name == "sigmoid":
            return 0.5 + self._draw_signed_number([self.sigmoid_error])
        if name == "tanh":
            return self._draw_signed_number([1])
        error = self._draw_signed_number((1, 2))
        nearest = round(y * self.bias_denominator) / self.bias_denominator
        is_unreachable = name in ("relu", "softplus") and nearest < error
        return nearest + error if is_unreachable else nearest - error


def _get_unit(x: float) -> float:
    """Return 1/q, where q is the denominator of `x`."""
    return 1 / Fraction(x).limit_denominator().denominator
