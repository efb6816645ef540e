"""The numbers of a trace with their symbols: the operands of its equations."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, Self, cast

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

type SectionName = Literal["forward", "backward", "gradients", "totals", "update"]


class QuantityKind(NamedTuple):
    """A "setting" is the same in every update. A given has no `section` that computes it."""

    scope: Literal["setting", "neuron", "weight", "error"]
    section: SectionName | None = None
    role: Role = ""
    is_per_sample: bool = False
    relation: str = "="


QUANTITY_KINDS = {
    "learning_rate": QuantityKind("setting"),
    "momentum": QuantityKind("setting"),
    "weight_decay": QuantityKind("setting"),
    "steepness": QuantityKind("setting"),
    "d": QuantityKind("neuron", is_per_sample=True),
    "xi": QuantityKind("neuron", "forward", "value", is_per_sample=True),
    "y": QuantityKind("neuron", "forward", "value", is_per_sample=True),
    "E": QuantityKind("error", "forward", "value", is_per_sample=True),
    "slope": QuantityKind("neuron", "backward", is_per_sample=True),
    "dE_dy": QuantityKind("neuron", "backward", "gradient", is_per_sample=True),
    "dE_dxi": QuantityKind("neuron", "backward", "gradient", is_per_sample=True),
    "dE_dw": QuantityKind("weight", "gradients", "gradient", is_per_sample=True),
    "running": QuantityKind("weight", "gradients", "gradient", is_per_sample=True, relation="←"),
    "total_E": QuantityKind("error", "totals", "value"),
    "total_dE_dw": QuantityKind("weight", "totals", "gradient"),
    "decayed_dE_dw": QuantityKind("weight", "update", "gradient"),
    "velocity": QuantityKind("weight", "update", "gradient", relation="←"),
    "w": QuantityKind("weight", "update", relation="←"),
}
_SETTING_LETTERS = {"momentum": "μ", "weight_decay": "ζ", "steepness": "λ"}
_WEIGHT_LETTERS = {"w": "w", "velocity": "v", "running": "S"}  # the course's ε_ji reads as a rate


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

    def with_sample(self, sample_index: int) -> Self:
        is_current = sample_index == self.sample_index
        return self if is_current else replace(self, sample_index=sample_index)

    def with_iteration(self, index: int) -> Self:
        """After the last update, only its weights and velocities can be read."""
        return self if index == self.iteration_index else replace(self, iteration_index=index)

    def with_letters(self, letters: Mapping[int, str]) -> Self:
        return replace(self, symbols=self.symbols.with_letters(letters), is_general=True)

    def get(self, kind: str, j: int = 0, i: int = 0) -> Quantity:
        spec = QUANTITY_KINDS[kind]
        sample = self.sample_index if spec.is_per_sample else 0
        key = QuantityKey(
            kind, j, i, sample, 0 if spec.scope == "setting" else self.iteration_index
        )
        return Quantity(self._get_symbol(kind, j, i), self.get_value(kind, j, i), key, spec.role)

    def get_value(self, kind: str, j: int, i: int) -> float:
        previous = self.iterations[self.iteration_index - 1] if self.iteration_index else None
        match kind:
            case "w":
                return (previous.new_edge_weights if previous else self.iteration.weights)[j, i]
            case "velocity":
                return previous.velocity[j, i] if previous else 0.0
            case "running":
                return self.iteration.running_sums[self.sample_index][j, i]
            case "steepness":
                return self.graph.get_activation(j).steepness
        # Any other kind is the name of an attribute.
        scope = QUANTITY_KINDS[kind].scope
        owner = self.sample if QUANTITY_KINDS[kind].is_per_sample else self.iteration
        numbers = getattr(self.rule if scope == "setting" else owner, kind.removeprefix("total_"))
        index = (j, i) if scope == "weight" else j
        return cast(float, numbers[index] if scope in ("weight", "neuron") else numbers)

    def _get_symbol(self, kind: str, j: int, i: int) -> Expression:
        symbols = self.symbols
        sample_number = self.sample_number if QUANTITY_KINDS[kind].is_per_sample else None
        column_number = sample_number if symbols.has_column_indices else None
        match kind:
            case "w" | "velocity" | "running":
                return symbols.get_weight(j, i, _WEIGHT_LETTERS[kind])
            case "d":
                return symbols.get_target(j, sample_number)
            case "xi":
                return symbols.get_potential(j, column_number)
            case "y":
                return symbols.get_output(j, column_number)
            case "E" | "total_E":
                return symbols.get_error(sample_number)
            case "slope":
                return Call((symbols.get_potential(j),), symbols.get_activation_derivative(j))
            case "dE_dy":
                return make_derivative(symbols.get_error(sample_number), symbols.get_output(j))
            case "dE_dxi" if symbols.notation.uses_delta:
                return replace(symbols.get_potential(j, sample_number), name="δ")
            case "dE_dxi":
                return make_derivative(symbols.get_error(sample_number), symbols.get_potential(j))
            case "dE_dw" | "total_dE_dw" | "decayed_dE_dw":
                error = symbols.get_error(sample_number, is_penalized=kind == "decayed_dE_dw")
                return make_derivative(error, symbols.get_weight(j, i))
        return Symbol(_SETTING_LETTERS.get(kind, symbols.notation.learning_rate))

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
            term = build_term(self.with_letters({example: index_set[0]}), example)
            return _make_summation(term, index_set)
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
