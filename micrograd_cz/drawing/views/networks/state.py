"""The numbers of a network that are known at one step, and the parts that the step uses."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Self, cast

from ....network import BIAS, Edge
from ....stepping.keys import QuantityKey
from ....stepping.network.quantities import QUANTITY_KINDS
from ....symbolic.style import MAX_DIGITS, Style
from ...painting import to_equation
from ...scene import Callout, EdgeState, NodeField, NodeState, SceneEdge, SceneNode
from ...text import Span, Spans
from ..model import NOT_REACHED, select_callout_items
from .model import MAX_MEASURED_STATES, NetworkModel

ERROR, ERROR_ID = 0, "error"  # the error function among the numbers of neurons, and its node
MAX_LISTED_SAMPLES = 3  # a larger batch is shown as a range


class StepState:
    """One sample of one update, of which the first `known_count` steps are taken.

    The matrix form computes all `samples` of the batch, and all neurons of a layer, at once.
    """

    def __init__(
        self, model: NetworkModel, iteration: int, sample: int, known_count: float
    ) -> None:
        self._model, self._known_count = model, known_count
        self.iteration, self.sample = iteration, sample
        self.samples: Sequence[int] = [sample]
        self.weights = model.weights
        if model.trace is not None:
            self.weights = model.trace.get_iteration(iteration).weights
            if model.is_matrix_form:
                self.samples = range(len(model.trace.get_iteration(iteration).samples))
        self.results: Sequence[QuantityKey] = ()
        self.used_keys: dict[QuantityKey, None] = {}  # the step's operands, then its results
        self._is_backward = False
        self._used_edges: set[Edge] = set()
        self._states: dict[int, NodeState] = {}
        self._shown_keys: set[QuantityKey] = set()

    @classmethod
    def from_position(cls, model: NetworkModel, position: int | None) -> Self:
        trace = model.trace
        if trace is None or model.has_givens_only or position == 0:
            return cls(model, 0, 0, 0)
        if position is None and model.is_blank:  # a later update's givens are answers
            return cls(model, 0, 0, math.inf)
        if position is None:
            last_sample = len(trace.iterations[-1].samples) - 1
            return cls(model, len(trace.iterations) - 1, last_sample, math.inf)
        step = trace[position - 1]
        sample = step.key.sample
        if not _is_per_sample(step.key.kind):
            sample = len(trace.get_iteration(step.iteration_index).samples) - 1
        state = cls(model, step.iteration_index, sample, position)
        # An elided matrix has entries from every layer that the complete one has.
        max_terms = model.style.max_terms if model.is_matrix_form else None
        equation = trace.get_equation(step.key, max_terms)
        operands, results = (
            [state._normalize_key(cast("QuantityKey", each.key)) for each in quantities]
            for quantities in (equation.operands, equation.results)
        )
        state._mark_used(operands, results, step.phase in ("backward", "gradient"))
        return state

    def _mark_used(
        self, operands: Sequence[QuantityKey], results: Sequence[QuantityKey], is_backward: bool
    ) -> None:
        self.results, self._is_backward = results, is_backward
        keys = (key for key in (*operands, *results) if _get_scope(key) != "setting")
        self.used_keys = dict.fromkeys(keys)
        for key in self.used_keys:
            self._states[key.j] = "involved"
            if _get_scope(key) == "weight":
                self._used_edges.add((key.j, key.i))
            elif key.kind == "d":
                self._used_edges.add((ERROR, key.j))
        for key in results:
            if _get_scope(key) != "weight" or key.i == BIAS:
                self._states[key.j] = "active"

    def _normalize_neuron(self, j: int) -> int:
        """Return `j`, or in the matrix form the first neuron of its layer."""
        graph = self._model.graph
        return graph.layers[graph.get_depth(j)][0] if j and self._model.is_matrix_form else j

    def _normalize_key(self, key: QuantityKey) -> QuantityKey:
        """Return `key`, or in the matrix form one key for all entries of its matrix."""
        if not self._model.is_matrix_form:
            return key
        j, i = self._normalize_neuron(key.j), self._normalize_neuron(key.i)
        return key._replace(j=j, i=i, sample=0)

    def make_key(self, kind: str, j: int = 0, i: int = 0) -> QuantityKey:
        return QuantityKey(kind, j, i, self.sample if _is_per_sample(kind) else 0, self.iteration)

    def is_computed(self, key: QuantityKey) -> bool:
        """Return whether a step that has been taken produces `key`."""
        number = self._model.get_step_number(key)
        return number is not None and number <= self._known_count

    def get_neuron_keys(self, j: int) -> list[QuantityKey]:
        """Return the keys of the quantities of neuron `j`, without its bias."""
        model, role = self._model, self._model.graph.get_role(j)
        if model.trace is None or (model.has_givens_only and model.sample_count > 1):
            return []
        if role == "input":
            return [self.make_key("y", j)]
        keys = []
        if model.has_results:
            # The forward pass after the last update keeps the fields of the first.
            is_last_pass = self.iteration == len(model.trace.iterations)
            for kind in ("xi", "y", "slope", "dE_dy", "dE_dxi"):
                key = self.make_key(kind, j)
                if model.get_step_number(QuantityKey(kind, j) if is_last_pass else key):
                    keys.append(key)
        return [*keys, self.make_key("d", j)] if role == "output" else keys

    def is_given(self, key: QuantityKey) -> bool:
        is_input = key.kind == "y" and self._model.graph.get_role(key.j) == "input"
        return is_input or key.kind == "d" or (key.kind in ("w", "velocity") and not key.iteration)

    def get_field(self, key: QuantityKey) -> NodeField:
        """Return the field of `key`, as "old → new" once a step has replaced its number."""
        model = self._model
        if model.trace is None:
            number = model.make_number(self.weights[key.j, key.i], "foreground", is_given=True)
            return NodeField(model.typeset(model.symbols.get_weight(key.j, key.i)), [number])
        self._shown_keys.add(key)
        # The forward pass after the last update has no derivatives, but keeps their fields.
        has_number = self.is_given(key) or model.get_step_number(key) is not None
        quantity = model.get_quantity(key if has_number else key._replace(sample=0, iteration=0))
        symbol, color = quantity.symbol, str(quantity.role or "foreground")
        if key.kind == "slope" and self.is_blocked(key.j):
            color = "negative"
        if len(self.samples) > 1 and _is_per_sample(key.kind):  # a row of a matrix, with index k
            quantities = model.trace.get_quantities(QuantityKey("y", key.j)).with_letters({})
            symbol, numbers = quantities.get(key.kind, key.j).symbol, self._format_row(key, color)
        elif new_key := self._find_replacement(key):
            self._shown_keys.add(new_key)
            style = _select_distinct_style(quantity.value, self._get_value(new_key), model.style)
            old, new = (self._format_number(each, color, style) for each in (key, new_key))
            numbers = [old, Span(" → ", color), new]
        else:
            numbers = [self._format_number(key, color)]
        if self._normalize_key(key) in self.used_keys:
            numbers = [span._replace(is_used=True) for span in numbers]
        return NodeField(model.typeset(symbol, color), numbers)

    def _find_replacement(self, key: QuantityKey) -> QuantityKey | None:
        """Return the updated weight, or the result of this step if it is `key`'s next value."""
        if key.kind == "w":
            new_key = key._replace(iteration=self.iteration + 1)
            return new_key if self.is_computed(new_key) else None
        results = self.results if key.kind in ("running", "velocity") else ()
        return next((each for each in results if each[:3] == key[:3] and each != key), None)

    def is_known(self, key: QuantityKey) -> bool:
        return self.is_given(key) or self.is_computed(key)

    def _get_value(self, key: QuantityKey) -> float:
        return self._model.get_quantity(key).value

    def _format_number(self, key: QuantityKey, color: str, style: Style | None = None) -> Span:
        if not self.is_known(key):
            return NOT_REACHED
        step, is_given = self._model.get_step_number(key), self.is_given(key)
        value = self._get_value(key)
        return self._model.make_number(value, color, step, is_given=is_given, style=style)

    def _format_row(self, key: QuantityKey, color: str) -> Spans:
        """Return the numbers of `key` for all `samples`, or their range."""
        keys = [key._replace(sample=sample) for sample in self.samples]
        if len(keys) > MAX_LISTED_SAMPLES or not any(map(self.is_known, keys)):
            return self.format_range(keys, color)
        separator = Span(self._model.style.translate("steps.separator"), color)
        return [*(separator, self._format_number(each, color)) for each in keys][1:]

    def format_range(self, keys: Sequence[QuantityKey], color: str) -> Spans:
        """Return "minimum … maximum" of those of `keys` that are known."""
        known_keys = [*filter(self.is_known, keys)]
        last_step = max((self._model.get_step_number(key) or 0 for key in known_keys), default=0)
        numbers, is_given = [*map(self._get_value, known_keys)], self.is_given(keys[0])
        return self._model.make_range(numbers, color, last_step or None, is_given=is_given)

    def get_latest_key(self, kind: str, j: int = 0, i: int = 0) -> QuantityKey:
        """Return the key of "E" or "dE_dw": the total over the samples once that is known."""
        key, total = self.make_key(kind, j, i), self.make_key(f"total_{kind}", j, i)
        has_own_step = self._model.get_step_number(key._replace(iteration=0)) is not None
        return key if has_own_step and not self.is_computed(total) else total

    def is_blocked(self, j: int) -> bool:
        """Return whether σ′(ξ_j) is known to be 0 in all `samples`, so that no gradient passes."""
        key = self.make_key("slope", j)
        step = self._model.get_step_number(key)
        # At the step of σ′ itself, the mark would reveal its result to a student who practices.
        if self._model.is_blank or step is None or step >= self._known_count:
            return False
        values = (self._get_value(key._replace(sample=sample)) for sample in self.samples)
        return self._model.can_block(j) and not any(values)

    def get_usage(self, j: int) -> NodeState:
        return self._states.get(self._normalize_neuron(j), "plain")

    def get_node_state(self, j: int) -> NodeState:
        state = self.get_usage(j)
        return "blocked" if state != "active" and self.is_blocked(j) else state

    @property
    def used_edge_state(self) -> EdgeState:
        return "backward" if self._is_backward else "forward"

    def is_edge_used(self, j: int, i: int) -> bool:
        return (self._normalize_neuron(j), self._normalize_neuron(i)) in self._used_edges

    def get_edge_state(self, j: int, i: int) -> EdgeState:
        is_used = self.is_edge_used(j, i)
        if self.is_blocked(j) and (self._is_backward or not is_used):
            return "blocked"
        return self.used_edge_state if is_used else "plain"

    def make_error_node(self) -> SceneNode:
        field = self.get_field(self.get_latest_key("E"))
        return SceneNode(ERROR_ID, (), [field], "box", self.get_usage(ERROR))

    def make_callouts(
        self, node_ids: Mapping[int, str], edges: Iterable[SceneEdge]
    ) -> list[Callout]:
        """Return a callout for the step's numbers that no field has shown so far."""
        if self._model.is_matrix_form:  # the caption has them, as matrices
            return []
        node_ids = {**node_ids, ERROR: ERROR_ID}
        edges_by_ends = {(edge.source, edge.target): edge for edge in edges}
        lines: dict[str, list[Spans]] = {}
        fractions: dict[str, float] = {}
        for key in self.used_keys:
            target = node_ids.get(key.j)
            if target is None or key.i not in node_ids or key in self._shown_keys:
                continue
            source = get_bias_id(target) if key.i == BIAS else node_ids[key.i]
            edge = edges_by_ends.get((source, target)) if _get_scope(key) == "weight" else None
            anchor = edge.id if edge else target
            lines.setdefault(anchor, []).append(to_equation(self.get_field(key)))
            fractions[anchor] = 0 if key.i == BIAS else self._get_callout_fraction()
        return [Callout(id, select_callout_items(lines[id]), fractions[id]) for id in lines]

    def _get_callout_fraction(self) -> float:
        """Return the position along the step's edges at which they are farthest apart."""
        return 0.5 if len(self._used_edges) == 1 else 0.7 if self._is_backward else 0.3


def _get_scope(key: QuantityKey) -> str:
    return QUANTITY_KINDS[key.kind].scope


def _is_per_sample(kind: str) -> bool:
    return QUANTITY_KINDS[kind].is_per_sample


def _select_distinct_style(old: float, new: float, style: Style) -> Style:
    """Return `style` with as many more digits as it takes to show a change."""
    styles = (style.override(digits=digits) for digits in range(style.digits, MAX_DIGITS + 1))
    distinct = (each for each in styles if each.format_number(old) != each.format_number(new))
    return style if old == new else next(distinct, style)


def get_bias_id(node_id: str) -> str:
    return f"bias_{node_id}"


def make_edge(source: str, target: str, state: EdgeState = "plain") -> SceneEdge:
    return SceneEdge(f"{target}_{source}", source, target, state=state)


def list_final_states(model: NetworkModel) -> list[StepState]:
    """Return the state at the end of each sample and of each update: between them, all numbers."""
    ends: dict[tuple[int, int, bool], int] = {}
    for position, key in enumerate(model.trace.keys if model.trace and model.is_stepped else (), 1):
        # In the matrix form only the errors are computed sample by sample.
        part = key.kind == "E" if model.is_matrix_form else key.sample
        ends[key.iteration, part, _is_per_sample(key.kind)] = position
    positions = [*ends.values()][:: len(ends) // MAX_MEASURED_STATES + 1]
    return [StepState.from_position(model, position) for position in (None, *positions)]
