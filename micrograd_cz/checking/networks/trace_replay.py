"""A trace's quantities computed again, from a student's numbers or with a mistake."""

import math
from collections.abc import Callable, Hashable, Mapping
from functools import cached_property, partial
from typing import Any, NamedTuple, Protocol

lazy import numpy as np

from ...network import BIAS
from ...stepping.keys import QuantityKey
from ...stepping.network.trace import BackpropTrace
from ...symbolic.equation import Equation
from ...symbolic.evaluation import evaluate
from ...symbolic.expressions import (
    Expression,
    Number,
    Quantity,
    find_quantities,
    get_terms,
    make_sum,
    to_expression,
)
from ...symbolic.namespace import make_call
from .mistakes import Change
from .recurrence import (
    ActivationDerivative,
    HiddenGradient,
    LossTerm,
    Potential,
    Record,
    SampleSum,
    SoftmaxGradient,
    WeightGradient,
    WeightUpdate,
)

RELATIVE_NOISE = 1e-12  # relative; a recomputed value within it equals the trace's


class Definition(NamedTuple):
    value: float  # the trace's
    right_side: Expression
    operand_keys: list[Any]  # of the computed quantities that it reads


class Equations(Protocol):
    """What a replay reads. A `change` stands for a mistake."""

    def is_changed(self, key: QuantityKey, change: Any) -> bool: ...
    def get_definition(self, key: QuantityKey, change: Any = None) -> Definition: ...


class TraceEquations:
    """The right side of each computed quantity, in the neuron form whatever the trace's form.

    Every neuron has its ∂E/∂ξ_j here, so that an answer for it carries into later equations.
    """

    def __init__(self, trace: BackpropTrace) -> None:
        self.trace = trace if trace.form == "neuron" else trace.with_options(form="neuron")
        self._graph = trace.graph
        self._records: dict[QuantityKey, Record | None] = {}
        self._definitions: dict[tuple[QuantityKey, Change[Any] | None], Definition] = {}

    @cached_property
    def keys(self) -> dict[QuantityKey, int]:
        """Each computed quantity with its index, after those that it reads."""
        keys: list[QuantityKey] = []
        for key in self.trace.with_options(notation="course").keys:
            if key.kind == "dE_dxi":  # an output whose ∂E/∂y_j or σ′(ξ_j) the trace may skip
                outputs = self._graph.outputs if self._graph.softmax else [key.j]
                keys += [key._replace(kind="dE_dy", j=j) for j in outputs]
                keys += [] if self._graph.softmax else [key._replace(kind="slope")]
            keys.append(key)
            if key.kind == "slope":
                keys.append(key._replace(kind="dE_dxi"))
        return {key: index for index, key in enumerate(dict.fromkeys(keys))}

    def is_changed(self, key: QuantityKey, change: Change[Any] | None) -> bool:
        if change is None:
            return False
        record = self._get_record(key)
        return record is not None and change.applies_to(record)

    def get_definition(self, key: QuantityKey, change: Change[Any] | None = None) -> Definition:
        change = change if self.is_changed(key, change) else None
        if (key, change) not in self._definitions:
            if change:
                right_side = to_expression(change.apply_to(self._get_record(key)).compute_value())
            else:
                right_side = self._build_right_side(key)
            operand_keys = [x.key for x in find_quantities(right_side) if x.key in self.keys]
            value = self.trace.get_quantity(key).value
            self._definitions[key, change] = Definition(value, right_side, operand_keys)
        return self._definitions[key, change]

    def get_equation(self, key: QuantityKey, max_terms: int | None = None) -> Equation:
        """Return the trace's equation for printing, or the definition if it has no such step."""
        if self.trace.get_step_number(key):
            return self.trace.get_equation(key, max_terms)
        return Equation(self.trace.get_quantity(key), self.get_definition(key).right_side)

    def _get_quantity(self, key: QuantityKey, kind: str, j: int) -> Quantity:
        """Return a quantity of neuron `j`, for the same sample as `key`."""
        return self.trace.get_quantity(QuantityKey(kind, j, 0, key.sample, key.iteration))

    def _build_right_side(self, key: QuantityKey) -> Expression:
        if key.kind not in ("running", "total_dE_dw") and (record := self._get_record(key)):
            return to_expression(record.compute_value())
        if key.kind == "dE_dxi":
            return self._get_quantity(key, "dE_dy", key.j) * self._get_quantity(key, "slope", key.j)
        return self._get_right_side(key)

    def _get_right_side(self, key: QuantityKey) -> Expression:
        """Return the trace's right side, or a call for a loss that has no formula."""
        if right_side := self.trace.get_equation(key).right:
            return right_side
        objective, outputs = self.trace.objective, self._graph.outputs

        def compute_result(*numbers: float) -> float:
            Y, D = np.reshape(numbers, (2, -1, 1))
            if key.kind == "E":
                return float(objective.compute_sample_losses(Y, D)[0])
            return float(objective.compute_output_gradient(Y, D)[outputs.index(key.j), 0])

        operands = [self._get_quantity(key, kind, j) for kind in ("y", "d") for j in outputs]
        return make_call(objective.name, compute_result, *operands)

    def _get_record(self, key: QuantityKey) -> Record | None:
        if key not in self._records:
            self._records[key] = self._build_record(key)
        return self._records[key]

    def _build_record(self, key: QuantityKey) -> Record | None:
        """Return the equation as the catalog sees it, or None if no mistake changes it."""
        graph, objective, j = self._graph, self.trace.objective, key.j
        is_output = j == 0 or graph.get_role(j) == "output"
        get_quantity = partial(self._get_quantity, key)
        residual = None
        if objective.from_logits and is_output and key.kind in ("dE_dy", "dE_dxi"):
            residual = get_quantity("y", j) - get_quantity("d", j)
        match key.kind:
            case "xi":
                bias, *products = get_terms(self._get_right_side(key))
                return Potential(bias, make_sum(products)) if isinstance(bias, Quantity) else None
            case "E" | "dE_dy" if is_output:
                term = objective.spec.term if objective.spec else None
                return LossTerm(self._get_right_side(key), term, residual, key.kind == "dE_dy")
            case "dE_dy":
                return self._build_hidden_gradient(key)
            case "slope":
                xi, y = get_quantity("xi", j), get_quantity("y", j)
                return ActivationDerivative(graph.get_activation(j), xi, y, is_output)
            case "dE_dxi" if is_output and graph.softmax:
                terms = [get_quantity("dE_dy", r) * get_quantity("y", r) for r in graph.outputs]
                y, dE_dy = get_quantity("y", j), get_quantity("dE_dy", j)
                return SoftmaxGradient(y, dE_dy, make_sum(terms), residual)
            case "dE_dw" if key.i == BIAS:
                return WeightGradient(get_quantity("dE_dxi", j), 1, is_bias=True, xi=None)
            case "dE_dw":
                potential = None if key.i in graph.inputs else get_quantity("xi", key.i)
                delta, y = get_quantity("dE_dxi", j), get_quantity("y", key.i)
                return WeightGradient(delta, y, is_bias=False, xi=potential)
            case "w":
                w, learning_rate, gradient = find_quantities(self._get_right_side(key))
                return WeightUpdate(w, learning_rate, gradient)
            case "total_E" | "total_dE_dw":
                p = len(self.trace.get_iteration(key.iteration).samples)
                kind = key.kind.removeprefix("total_")
                terms = [
                    self.trace.get_quantity(key._replace(kind=kind, sample=k)) for k in range(p)
                ]
                return SampleSum(terms, [1] * p, p, objective.is_mean, is_bias=j > 0 == key.i)
        return None

    def _build_hidden_gradient(self, key: QuantityKey) -> HiddenGradient:
        graph, j = self._graph, key.j
        successors, layer = graph.get_successors(j), graph.layers[graph.get_depth(j)]

        def get_weight(r: int, i: int, iteration: int = key.iteration) -> Quantity:
            return self.trace.get_quantity(QuantityKey("w", r, i, 0, iteration))

        untransposed_weights = new_weights = None
        if graph.is_layered and len(layer) == len(successors) > 1:
            untransposed_weights = [get_weight(successors[layer.index(j)], i) for i in layer]
        if self.trace.learning_rate is not None:
            new_weights = [get_weight(r, j, key.iteration + 1) for r in successors]
        return HiddenGradient(
            weights=[get_weight(r, j) for r in successors],
            deltas=[self._get_quantity(key, "dE_dxi", r) for r in successors],
            dE_dy=[self._get_quantity(key, "dE_dy", r) for r in successors],
            untransposed_weights=untransposed_weights,
            new_weights=new_weights,
            has_several_terms=len(successors) > 1,
        )


class TraceReplay:
    """Evaluates the equations with `change` applied, reading `answers` in place of true values.

    `round_value(key, value)` is applied to each intermediate result that has no answer.
    """

    def __init__(
        self,
        equations: Equations,
        answers: Mapping[QuantityKey, float],
        change: Any = None,
        round_value: Callable[[QuantityKey, float], float] | None = None,
    ) -> None:
        self._equations, self._answers, self._change = equations, answers, change
        self._round_value = round_value
        self._results: dict[Hashable, float] = {}

    def compute_value(self, target: QuantityKey) -> float:
        """Return the value of the equation for `target`, ignoring any answer for `target`."""
        stack = [target]  # recursion would overflow on a trace with many updates
        while stack:
            key = stack.pop()
            if key in self._results:
                continue
            definition = self._equations.get_definition(key, self._change)
            keys = definition.operand_keys
            if pending := [k for k in keys if k not in self._results and not self._is_answered(k)]:
                stack += [key, *pending]
            else:
                self._results[key] = self._evaluate_definition(key, definition)
        return self._results[target]

    def compute_rounded_value(self, key: QuantityKey) -> float:
        result = self.compute_value(key)
        return self._round_value(key, result) if self._round_value else result

    def _is_answered(self, key: QuantityKey) -> bool:
        if key not in self._answers:
            return False
        # A student can compute σ′(ξ_j) correctly, and still leave it out of the products.
        is_omitted_factor = key.kind == "slope" and self._equations.is_changed(key, self._change)
        return not (
            is_omitted_factor
            and self._equations.get_definition(key, self._change).right_side == Number(1)
        )

    def _get_operand(self, key: QuantityKey) -> float:
        if self._is_answered(key):
            return self._answers[key]
        return self.compute_rounded_value(key) if self._round_value else self._results[key]

    def _evaluate_definition(self, key: QuantityKey, definition: Definition) -> float:
        operands = {k: self._get_operand(k) for k in definition.operand_keys}
        if not self._equations.is_changed(key, self._change) and all(
            value == self._equations.get_definition(k).value for k, value in operands.items()
        ):
            return definition.value
        result = evaluate(definition.right_side, operands)
        return (
            definition.value
            if math.isclose(result, definition.value, rel_tol=RELATIVE_NOISE)
            else result
        )
