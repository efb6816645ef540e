"""The numbers of gradient descent on a network, as the scalar engine computes them."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import cycle, islice
from typing import Any, NamedTuple, Never

from ...engine import Constant, Value, toposort
from ...losses import Objective
from ...network import Edge, EdgeWeights, Matrices, NeuronGraph, compute_forward_pass
from ...symbolic.noise import add_with_noise, multiply_with_noise
from ..graph.numbers import GraphNumbers

MIN_OUTPUT = 1e-300  # below it, d / y may overflow
MIN_COMPLEMENT = 1e-4  # below it, 1 − y has lost too many digits to be printed


class EdgeDict(dict[Edge, float]):
    """Numbers by weight, with an error message that explains the keys."""

    def __missing__(self, key: object) -> Never:
        raise KeyError(
            f"no weight has the key {key}; [j, i] leads to neuron j from i, and i = 0 is a bias"
        )


class UpdateRule(NamedTuple):
    """v ← momentum · v + ∇E + weight_decay · w, then w ← w − learning_rate · v."""

    learning_rate: float
    momentum: float
    weight_decay: float


@dataclass(repr=False)
class SampleResult:
    """One sample's numbers, by neuron. The derivatives are of that sample's own error."""

    E: float
    d: dict[int, float]
    xi: dict[int, float]
    y: dict[int, float]
    is_saturated: bool  # an output is so near 0 or 1 that the loss must be written in terms of ξ
    slope: dict[int, float] = field(default_factory=dict)  # σ′(ξ_j); softmax has none
    dE_dy: dict[int, float] = field(default_factory=dict)
    dE_dxi: dict[int, float] = field(default_factory=dict)
    dE_dw: EdgeWeights = field(default_factory=EdgeDict)

    def __repr__(self) -> str:
        outputs = {j: self.y[j] for j in self.d}
        return f"SampleResult(E={self.E!r}, outputs={outputs}, d={self.d})"


def make_shortcut(list_name: str, name: str) -> Any:
    """Return a property that reads `name` of the only item of the list `list_name`."""

    def read_attribute(self: object) -> Any:
        if len(items := getattr(self, list_name)) > 1:
            raise AttributeError(f"there are {len(items)} {list_name}; read it from {list_name}[k]")
        return getattr(items[0], name)

    return property(read_attribute)


class SingleSampleAttributes:
    xi: dict[int, float] = make_shortcut("samples", "xi")
    y: dict[int, float] = make_shortcut("samples", "y")
    dE_dy: dict[int, float] = make_shortcut("samples", "dE_dy")
    dE_dxi: dict[int, float] = make_shortcut("samples", "dE_dxi")


@dataclass(repr=False)
class Iteration(SingleSampleAttributes):
    """One batch at `weights`: its error `E`, its gradient `dE_dw`, and any update.

    `new_weights` has the form of the network's `weights()`. `new_E` is the error of the same batch
    at those weights, or None if it is undefined. Neither error includes weight decay.
    """

    weights: EdgeWeights
    sample_indices: range
    samples: list[SampleResult]
    E: float
    running_sums: list[EdgeWeights] = field(default_factory=list)  # Σ ∂E_k/∂w, after each sample
    dE_dw: EdgeWeights = field(default_factory=EdgeDict)
    decayed_dE_dw: EdgeWeights = field(default_factory=EdgeDict)
    velocity: EdgeWeights = field(default_factory=EdgeDict)  # after the update
    new_edge_weights: EdgeWeights = field(default_factory=EdgeDict)
    new_weights: Matrices | EdgeWeights | None = None
    new_E: float | None = None

    def __repr__(self) -> str:
        return f"Iteration(E={self.E!r}, new_E={self.new_E!r}, samples={self.sample_indices})"


def select_batches(sample_count: int, batch_size: int, iteration_count: int) -> Iterator[range]:
    """Yield the samples of each update as `train(shuffle=False)` takes them.

    >>> list(select_batches(3, 2, 3))
    [range(0, 2), range(2, 3), range(0, 2)]
    """
    starts = islice(cycle(range(0, sample_count, batch_size)), iteration_count)
    return (range(start, min(start + batch_size, sample_count)) for start in starts)


@dataclass(frozen=True)
class Problem:
    """A network's topology, an error function and the samples."""

    graph: NeuronGraph
    objective: Objective
    X: Sequence[Sequence[float]]
    D: Sequence[Sequence[float]]

    def evaluate_batch(self, weights: EdgeWeights, batch: range, with_gradient: bool) -> Iteration:
        nodes = {edge: Value(weight) for edge, weight in weights.items()}  # not the network's own
        samples = [self._evaluate_sample(nodes, self.X[k], self.D[k], with_gradient) for k in batch]
        scale = 1 / len(batch) if self.objective.is_mean else 1.0
        E = multiply_with_noise(add_with_noise(*(sample.E for sample in samples)), scale)
        iteration = Iteration(weights, batch, samples, E)
        if with_gradient:
            sums = iteration.running_sums = [samples[0].dE_dw]
            for sample in samples[1:]:
                sums.append({e: add_with_noise(sums[-1][e], x) for e, x in sample.dE_dw.items()})
            iteration.dE_dw.update((e, multiply_with_noise(x, scale)) for e, x in sums[-1].items())
        return iteration

    def _evaluate_sample(
        self, w: Mapping[Edge, Value], x: Sequence[float], d: Sequence[float], with_gradient: bool
    ) -> SampleResult:
        graph, objective = self.graph, self.objective
        xi, y = compute_forward_pass(graph, w, [Value(number) for number in x])
        loss_inputs = [
            xi[j] * graph.get_activation(j).steepness if objective.from_logits else y[j]
            for j in graph.outputs
        ]
        E = objective.compute_sample_loss(loss_inputs, [Constant(target) for target in d])
        nodes = toposort(E)
        if objective.spec is None and any(node.is_parameter for node in nodes):
            raise ValueError(
                "loss reads a network's parameters, but backprop differentiates it only through "
                "y; use weight_decay for a penalty, or a Stepper on the whole loss"
            )
        numbers = GraphNumbers(nodes)
        result = SampleResult(
            numbers.get_value(E),
            dict(zip(graph.outputs, d)),
            {j: numbers.get_value(node) for j, node in xi.items()},
            {j: numbers.get_value(node) for j, node in y.items()},
            self._is_saturated([y[j].data for j in graph.outputs]),
        )
        if not with_gradient:
            return result
        gradients = numbers.compute_gradients()
        own_activations = graph.hidden if graph.softmax else graph.order
        result.slope = {j: numbers.get_local(y[j], 0) for j in own_activations}
        result.dE_dy = {j: gradients.get(node, 0.0) for j, node in y.items()}
        result.dE_dxi = {j: gradients.get(node, 0.0) for j, node in xi.items()}
        result.dE_dw.update((edge, gradients.get(node, 0.0)) for edge, node in w.items())
        if objective.from_logits and objective.spec:  # the graph bypasses the outputs
            for j, target in result.d.items():
                partials = objective.spec.term.compute_partials(E.data, (y[j].data, target))
                result.dE_dy[j] = partials[0] + 0.0  # + 0.0 turns −0.0 into 0.0
        return result

    def _is_saturated(self, outputs: Sequence[float]) -> bool:
        is_near_one = not self.graph.softmax and max(outputs) > 1 - MIN_COMPLEMENT
        return self.objective.from_logits and (min(outputs) < MIN_OUTPUT or is_near_one)


def apply_update(iteration: Iteration, rule: UpdateRule, velocity: Mapping[Edge, float]) -> None:
    """Fill in the update of `iteration`, given the velocity before it."""
    for edge, w in iteration.weights.items():
        direction = iteration.dE_dw[edge]
        if rule.weight_decay:
            direction = add_with_noise(direction, multiply_with_noise(rule.weight_decay, w))
            iteration.decayed_dE_dw[edge] = direction
        if rule.momentum:
            previous_step = multiply_with_noise(rule.momentum, velocity.get(edge, 0))
            direction = add_with_noise(previous_step, direction)
            iteration.velocity[edge] = direction
        new_w = add_with_noise(w, multiply_with_noise(-rule.learning_rate, direction))
        if not math.isfinite(new_w):
            raise ValueError(
                f"the update makes the weight {edge} {new_w}; use a smaller learning_rate than "
                f"{rule.learning_rate:g}, or fewer iterations"
            )
        iteration.new_edge_weights[edge] = new_w


def run_descent(
    problem: Problem, weights: EdgeWeights, batches: Sequence[range], rule: UpdateRule | None
) -> tuple[list[Iteration], Iteration | None]:
    """Return an iteration for each batch, and the last batch's forward pass after its update."""
    iterations: list[Iteration] = []
    final_pass = None
    for batch in batches:
        try:
            iteration = problem.evaluate_batch(weights, batch, with_gradient=True)
        except OverflowError as error:
            if not iterations:
                raise
            raise ValueError(
                f"the descent diverged: the error overflows after {len(iterations)} updates; "
                "use a smaller learning_rate, or fewer iterations"
            ) from error
        if rule is not None:
            apply_update(iteration, rule, iterations[-1].velocity if iterations else {})
            weights = iteration.new_edge_weights
            try:
                final_pass = problem.evaluate_batch(weights, batch, with_gradient=False)
            except ArithmeticError, ValueError:  # the update is valid even if it leaves the domain
                final_pass = None
            iteration.new_E = final_pass.E if final_pass else None
        iterations.append(iteration)
    return iterations, final_pass
