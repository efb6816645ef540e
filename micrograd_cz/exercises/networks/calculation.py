"""A trace of `backprop` as a calculation by hand. Each question is one number, in any form."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any, cast

from ...checking.networks.mistakes import CHANGES, get_form_rank
from ...checking.networks.trace_replay import TraceEquations
from ...documents import Image, Section
from ...stepping.keys import QuantityKey
from ...stepping.network.quantities import QUANTITY_KINDS
from ...stepping.network.steps import PHASES
from ...stepping.network.trace import BackpropTrace
from ...stepping.worksheet import build_sections
from ...symbolic.equation import Equation
from ...symbolic.expressions import (
    Chain,
    Expression,
    Line,
    Matrix,
    Quantity,
    Symbol,
    get_symbol,
    rewrite,
)
from ...symbolic.style import Style
from ..calculation import Calculation, draw_image, require_equation_limit
from ..exactness import KINKED_OPS, MIN_KINK_DISTANCE, is_mostly_nonzero
from .names import QuantityNames
lazy from ...drawing.options import DrawOptions

MAX_WEIGHT_ROWS = 24  # between two layers of a picture that has numbers
RATIONAL_ACTIVATIONS = ("identity", "relu", "abs", "sigmoid")  # the sigmoid only at ξ = 0


class NetworkCalculation(Calculation):
    """Its equations are those of the neuron form, whatever the form of `trace`.

    A `prototype` differs only in its numbers. The variants of an exam share all else with it.

    >>> from micrograd_cz import MLP, backprop
    >>> calculation = NetworkCalculation(backprop(MLP(2, [2, 1], seed=0), [1, 2], 1))
    >>> calculation.find_question("∂E/∂w₃₁").name
    'dE/dw3,1'
    """

    trace: BackpropTrace
    equations: TraceEquations
    _names: QuantityNames
    changes = {change: CHANGES[change] for change in sorted(CHANGES, key=get_form_rank)}  # noqa: RUF012
    preferred_magnitude = 4.0

    def __init__(self, trace: BackpropTrace, prototype: NetworkCalculation | None = None) -> None:
        graph = trace.graph
        self.trace, self.name, self.equations = trace, graph.name, TraceEquations(trace)
        self._neuron_trace = self.equations.trace
        self.is_one_pass = len(trace.iterations) == len(trace.iterations[0].samples) == 1
        activations = {graph.get_activation(j).name for j in graph.order}
        self.can_be_exact = not graph.softmax and activations.issubset(RATIONAL_ACTIVATIONS)
        if trace.objective.spec is None or trace.objective.spec.takes_probabilities:
            self.irrational_kinds = "E", "total_E"
        if prototype:
            self.keys = self.equations.keys = prototype.equations.keys
            self.default_keys, self._names = prototype.default_keys, prototype._names
            self.stages, self.changed_keys = prototype.stages, prototype.changed_keys
            return
        require_equation_limit(len(self._neuron_trace))
        self.keys, self.default_keys = self.equations.keys, trace.keys
        if trace.form == "matrix":
            results = {*step.produces for step in trace}
            self.default_keys = [key for key in self.keys if key in results]
        self._names = QuantityNames(self._neuron_trace, self.keys)

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.trace,)  # its cached equations refer to lambdas

    def get_value(self, key: QuantityKey) -> float:
        return self._neuron_trace.get_value(key)

    def format_name(self, key: QuantityKey) -> str:
        return self._names.format_name(key)

    def find_matching_keys(self, name: str) -> Sequence[QuantityKey]:
        return self._names.find_keys(name)

    def format_label(self, key: QuantityKey, style: Style) -> str:
        return self._names.format_label(key, style.lang)

    def get_equation(self, key: QuantityKey, style: Style) -> Equation:
        equation = self.equations.get_equation(key, style.max_terms)
        return _mark_new_values(equation, key)

    def get_general_formula(self, key: QuantityKey) -> Expression | None:
        quantities = self._neuron_trace.get_quantities(key)
        if not key.is_updated:
            has_step = self._neuron_trace.get_step_number(key)
            return quantities.build_general_formula(key) if has_step else None
        equation = quantities.with_letters({key.i: "i", key.j: "j"}).build_equation(key)
        return rewrite(_mark_new_values(equation, key).to_chain(Style(), "symbols"), get_symbol)

    def get_phase(self, key: QuantityKey) -> str:
        return PHASES[self._neuron_trace.get_section(key)]

    def get_heading(self, key: QuantityKey, style: Style) -> str:
        # Each neuron has a step for δ or for its factors, but not for both.
        keys = key, key._replace(kind="slope"), key._replace(kind="dE_dxi")
        step_number = next(filter(None, map(self._neuron_trace.get_step_number, keys)))
        return self._neuron_trace[step_number - 1].get_section_heading(style)

    def get_related_given(self, key: QuantityKey) -> float | None:
        if QUANTITY_KINDS[key.kind].scope == "weight":
            return self.trace.iterations[0].weights[key.j, key.i]
        is_output = key.kind == "y" and key.j in self.trace.graph.outputs
        return self.get_value(key._replace(kind="d")) if is_output else None

    def is_well_posed(self) -> bool:
        graph, trace = self.trace.graph, self.trace
        kinked = [j for j in graph.order if graph.get_activation(j).name in KINKED_OPS]
        passes = {key.iteration for key in self.keys if key.kind == "xi"}
        samples = [*trace.get_iteration(index).samples for index in passes]
        if any(abs(sample.xi[j]) < MIN_KINK_DISTANCE for sample in samples for j in kinked):
            return False
        if graph.softmax and any(len({s.xi[j] for j in graph.outputs}) == 1 for s in samples):
            return False  # equal logits would make this variant easier than the others
        return all(is_mostly_nonzero(each.dE_dw.values()) for each in trace.iterations)

    def increases_error(self) -> bool:
        return any((each.new_E or 0) > each.E for each in self.trace.iterations)

    def build_given_lines(self, keys: Collection[QuantityKey], style: Style) -> list[Line]:
        """Include the error and the update, since their names leave open a factor such as ½."""
        defined_keys = {"E": QuantityKey("E")}
        if any(key.iteration or self.get_phase(key) == "update" for key in keys):
            updates = [key for key in self.keys if self.get_phase(key) == "update"]
            defined_keys |= {key.kind: key for key in updates if key.i or not self.trace.has_biases}
        formulas = map(self.get_general_formula, defined_keys.values())
        definitions = [*(style.translate("steps.separator"), x) for x in formulas if x][1:]
        givens = [[*map(_name_entries, line)] for line in self.trace.get_given_lines(style)]
        return [self.trace.get_introduction(style), definitions, *givens]

    def build_image(self, style: Style) -> Image:
        graph = self.trace.graph
        row_count = max(sum(len(graph.get_predecessors(j)) for j in x) for x in graph.layers)
        options: DrawOptions = {"givens_only": True}
        if row_count > MAX_WEIGHT_ROWS:
            options["detail"] = "schematic"
        height = 6 + 1.3 * min(row_count, MAX_WEIGHT_ROWS)
        return draw_image(self._neuron_trace, options, style.translate("exercises.network"), height)

    def build_matrix_solution(self, keys: Collection[QuantityKey], style: Style) -> list[Section]:
        if self.trace.form != "matrix":
            return []
        step_count = max(self.trace.get_step_number(key) or 0 for key in keys)
        return build_sections(self.trace[:step_count], style)


def _mark_new_values(equation: Equation, key: QuantityKey) -> Equation:
    """Return w⁺ = w − … for w ← w − …, so that a question differs from the given weight."""
    if not key.is_updated or equation.right is None:
        return equation

    def mark_symbol(node: Any) -> Any:
        if not isinstance(node, Quantity) or cast(QuantityKey, node.key).iteration < key.iteration:
            return node
        symbol = cast(Symbol, node.symbol)
        return replace(node, symbol=replace(symbol, superscript=f"{symbol.superscript}+"))

    return Equation(mark_symbol(equation.left), rewrite(equation.right, mark_symbol))


def _name_entries(part: str | Expression) -> str | Expression:
    """Return W = (w₃₀ w₃₁) = (1 2) for W = (1 2), since the questions name single entries."""
    match part:
        case Chain((Matrix() as matrix, numbers), (relation,)):
            return Chain((matrix, replace(matrix, symbol=None), numbers), ("=", relation))
    return part
