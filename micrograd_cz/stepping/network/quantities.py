"""The numbers of a trace with their symbols: the operands of its equations."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, Self

from ...losses import Objective
from ...network import NeuronGraph
from ...symbolic.elision import ELLIPSIS, elide
from ...symbolic.expressions import (
    Call,
    Expression,
    Negation,
    Quantity,
    Role,
    Summation,
    Symbol,
    get_terms,
    make_derivative,
    make_sum,
)
from ..keys import QuantityKey
from .iterations import Iteration, SampleResult, UpdateRule
from .notations import Index, Symbols


@dataclass(frozen=True)
class Quantities:
    """The quantities as seen from one sample of one update.

    With `is_general`, a sum is written with Σ. Past `max_terms`, its middle terms are not built.
    """

    symbols: Symbols
    objective: Objective
    rule: UpdateRule | None
    iterations: Sequence[Iteration]  # with any final forward pass
    sample_count: int  # in all batches
    iteration_index: int = 0
    sample_index: int = 0
    is_general: bool = False
    max_terms: int | None = None
    is_matrix_entry: bool = False  # ξ and y then need the sample's number, which is their column

    @property
    def graph(self) -> NeuronGraph:
        return self.symbols.graph

    @property
    def iteration(self) -> Iteration:
        return self.iterations[self.iteration_index]

    @property
    def sample(self) -> SampleResult:
        return self.iteration.samples[self.sample_index]

    @property
    def batch_size(self) -> int:
        return len(self.iteration.samples)

    @property
    def sample_number(self) -> Index | None:
        """The k of E_k and d_kj, or None if there is only one sample."""
        if self.sample_count == 1:
            return None
        return "k" if self.is_general else self.iteration.sample_indices[self.sample_index] + 1

    @property
    def column_number(self) -> Index | None:
        return self.sample_number if self.is_matrix_entry else None

    @property
    def sample_error_symbol(self) -> Symbol:
        return self.symbols.get_error(self.sample_number)

    @property
    def penalized_error_symbol(self) -> Symbol:
        return self.symbols.get_error(is_penalized=True)

    def with_sample(self, sample_index: int) -> Self:
        is_current = sample_index == self.sample_index
        return self if is_current else replace(self, sample_index=sample_index)

    def with_letters(self, letters: Mapping[int, str]) -> Self:
        return replace(self, symbols=self.symbols.with_letters(letters), is_general=True)

    def get(self, kind: str, j: int = 0, i: int = 0, *, is_updated: bool = False) -> Quantity:
        """Return a quantity. With `is_updated`, a weight or a velocity is that after the update."""
        spec = QUANTITY_KINDS[kind]
        sample = self.sample_index if spec.is_per_sample else 0
        iteration = 0 if spec.scope == "setting" else self.iteration_index + is_updated
        value = spec.get_value(self, j, i)
        if is_updated:
            updated = self.iteration.new_edge_weights if kind == "w" else self.iteration.velocity
            value = updated[j, i]
        key = QuantityKey(kind, j, i, sample, iteration)
        return Quantity(spec.get_symbol(self, j, i), value, key, spec.role)

    def sum_over(
        self,
        neurons: Sequence[int],
        index_set: str,
        build_term: Callable[[Self, int], Expression],
        example: int | None = None,
    ) -> Expression:
        """Return Σ over `neurons`. `index_set` is like "r ∈ j→", and starts with the letter."""
        if self.is_general:
            example = example or neurons[0]
            return _make_summation(
                build_term(self.with_letters({example: index_set[0]}), example), index_set
            )
        return self._add_terms(neurons, lambda j: build_term(self, j))

    def sum_over_samples(self, build_term: Callable[[Self], Expression]) -> Expression:
        if self.is_general:
            return _make_summation(build_term(self), "k")
        return self._add_terms(range(self.batch_size), lambda k: build_term(self.with_sample(k)))

    def _add_terms(
        self, indices: Sequence[int], build_term: Callable[[int], Expression]
    ) -> Expression:
        terms = (ELLIPSIS if i is None else build_term(i) for i in elide(indices, self.max_terms))
        return make_sum([*get_terms(term) for term in terms])


def _make_summation(term: Expression, index_set: str) -> Expression:
    if isinstance(term, Negation):
        return -Summation(term.operands, index_set)
    return Summation((term,), index_set)


class QuantityKind(NamedTuple):
    """Both functions take the `Quantities`, j and i. A "setting" is the same in every update."""

    scope: Literal["setting", "neuron", "weight", "error"]
    get_symbol: Callable[[Quantities, int, int], Expression]
    get_value: Callable[[Quantities, int, int], float]
    role: Role = ""
    is_per_sample: bool = False


def _get_delta_symbol(q: Quantities, j: int, _: int) -> Expression:
    if q.symbols.notation.uses_delta:
        return replace(q.symbols.get_potential(j, q.sample_number), name="δ")
    return make_derivative(q.sample_error_symbol, q.symbols.get_potential(j))


def _get_velocity(q: Quantities, j: int, i: int) -> float:
    return q.iterations[q.iteration_index - 1].velocity[j, i] if q.iteration_index else 0.0


def _make_hyperparameter(name: str, letter: str | None = None) -> QuantityKind:
    return QuantityKind(
        "setting",
        lambda q, j, i: Symbol(letter) if letter else q.symbols.learning_rate,
        lambda q, j, i: getattr(q.rule, name),
    )


# fmt: off
QUANTITY_KINDS = {
    "learning_rate": _make_hyperparameter("learning_rate"),
    "momentum": _make_hyperparameter("momentum", "μ"),
    "weight_decay": _make_hyperparameter("weight_decay", "ζ"),
    "steepness": QuantityKind("setting",
        lambda q, j, i: Symbol("λ"),
        lambda q, j, i: q.graph.get_activation(j).steepness),
    "w": QuantityKind("weight",
        lambda q, j, i: q.symbols.get_weight(j, i),
        lambda q, j, i: q.iteration.weights[j, i]),
    "d": QuantityKind("neuron",
        lambda q, j, i: q.symbols.get_target(j, q.sample_number),
        lambda q, j, i: q.sample.d[j], is_per_sample=True),
    "xi": QuantityKind("neuron",
        lambda q, j, i: q.symbols.get_potential(j, q.column_number),
        lambda q, j, i: q.sample.xi[j], "value", is_per_sample=True),
    "y": QuantityKind("neuron",
        lambda q, j, i: q.symbols.get_output(j, q.column_number),
        lambda q, j, i: q.sample.y[j], "value", is_per_sample=True),
    "E": QuantityKind("error",
        lambda q, j, i: q.sample_error_symbol,
        lambda q, j, i: q.sample.E, "value", is_per_sample=True),
    "slope": QuantityKind("neuron",
        lambda q, j, i: Call((q.symbols.get_potential(j),), q.symbols.get_activation_derivative(j)),
        lambda q, j, i: q.sample.slope[j], is_per_sample=True),
    "dE_dy": QuantityKind("neuron",
        lambda q, j, i: make_derivative(q.sample_error_symbol, q.symbols.get_output(j)),
        lambda q, j, i: q.sample.dE_dy[j], "gradient", is_per_sample=True),
    "dE_dxi": QuantityKind("neuron",
        _get_delta_symbol,
        lambda q, j, i: q.sample.dE_dxi[j], "gradient", is_per_sample=True),
    "dE_dw": QuantityKind("weight",
        lambda q, j, i: make_derivative(q.sample_error_symbol, q.symbols.get_weight(j, i)),
        lambda q, j, i: q.sample.dE_dw[j, i], "gradient", is_per_sample=True),
    "running": QuantityKind("weight",  # the course's ε_ji is too easily read as the learning rate
        lambda q, j, i: q.symbols.get_weight(j, i, "S"),
        lambda q, j, i: q.iteration.running_sums[q.sample_index][j, i], "gradient", True),
    "total_E": QuantityKind("error",
        lambda q, j, i: q.symbols.get_error(),
        lambda q, j, i: q.iteration.E, "value"),
    "total_dE_dw": QuantityKind("weight",
        lambda q, j, i: make_derivative(q.symbols.get_error(), q.symbols.get_weight(j, i)),
        lambda q, j, i: q.iteration.dE_dw[j, i], "gradient"),
    "decayed_dE_dw": QuantityKind("weight",
        lambda q, j, i: make_derivative(q.penalized_error_symbol, q.symbols.get_weight(j, i)),
        lambda q, j, i: q.iteration.decayed_dE_dw[j, i], "gradient"),
    "velocity": QuantityKind("weight",
        lambda q, j, i: q.symbols.get_weight(j, i, "v"), _get_velocity, "gradient"),
}
# fmt: on
