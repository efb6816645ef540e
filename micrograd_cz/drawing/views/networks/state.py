"""The numbers of a network that are known at one step, and the parts that the step uses."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Self, cast

from ....network import BIAS, Edge
from ....stepping.keys import QuantityKey
from ....symbolic.style import MAX_DIGITS
from ...painting import to_equation
from ...scene import Callout, EdgeState, NodeField, NodeState, SceneNode
from ...text import Span, Spans
from ..model import select_callout_items
from .model import NetworkModel

ERROR, ERROR_ID = 0, "error"  # the error function among the numbers of neurons, and its node
_WEIGHT_KINDS = ("w", "dE_dw", "running", "total_dE_dw", "decayed_dE_dw", "velocity")
_BATCH_KINDS = ("w", "total_E", "total_dE_dw", "decayed_dE_dw", "velocity")  # of no one sample
_SETTING_KINDS = ("learning_rate", "momentum", "weight_decay", "steepness")
_MAX_MEASURED_STATES = 24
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
        if model.trace is not None and model.is_matrix_form:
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
        if step.key.kind in _BATCH_KINDS:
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
        keys = (key for key in (*operands, *results) if key.kind not in _SETTING_KINDS)
        self.used_keys = dict.fromkeys(keys)
        for key in self.used_keys:
            self._states[key.j] = "involved"
            if key.kind in _WEIGHT_KINDS:
                self._used_edges.add((key.j, key.i))
        for key in results:
            if key.kind not in _WEIGHT_KINDS or key.i == BIAS:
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
        return QuantityKey(kind, j, i, 0 if kind in _BATCH_KINDS else self.sample, self.iteration)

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
        """Return the field of `key`, and note that the scene shows it."""
        model, is_given = self._model, self.is_given(key)
        assert model.trace is not None
        self._shown_keys.add(key)
        if not is_given and model.get_step_number(key) is None:  # no step computes it
            return NodeField((), ())
        quantity = model.trace.get_quantity(key)
        color = quantity.role or "foreground"
        if key.kind == "slope" and self.is_blocked(key.j):
            color = "negative"
        if len(self.samples) > 1 and key.kind not in _BATCH_KINDS:
            field = self._make_batch_field(key, color)
        else:
            step = model.get_step_number(key)
            number = model.make_number(self._get_known_value(key), color, step, is_given=is_given)
            field = NodeField(model.typeset(quantity.symbol, color), [number])
        is_used = self._normalize_key(key) in self.used_keys
        return field._replace(numbers=[span._replace(is_used=is_used) for span in field.numbers])

    def _get_known_value(self, key: QuantityKey) -> float | None:
        assert self._model.trace is not None
        is_known = self.is_given(key) or self.is_computed(key)
        return self._model.trace.get_quantity(key).value if is_known else None

    def _make_batch_field(self, key: QuantityKey, color: str) -> NodeField:
        """Return the row of a matrix that contains `key`: one number for each sample k."""
        model, is_given = self._model, self.is_given(key)
        assert model.trace is not None
        quantities = model.trace.get_quantities(key._replace(kind="y")).with_letters({})
        name = model.typeset(quantities.get(key.kind, key.j).symbol, color)
        values = [self._get_known_value(key._replace(sample=sample)) for sample in self.samples]
        numbers = [value for value in values if value is not None]
        step = model.get_step_number(key)
        if not numbers or len(self.samples) > MAX_LISTED_SAMPLES:
            return NodeField(name, model.make_range(numbers, color, step, is_given=is_given))
        separator = Span(model.style.translate("steps.separator"), color)
        spans = [*(separator, model.make_number(x, color, step, is_given=is_given)) for x in values]
        return NodeField(name, spans[1:])

    def get_weight(self, j: int, i: int) -> float:
        trace = self._model.trace
        weights = (
            self._model.weights if trace is None else trace.get_iteration(self.iteration).weights
        )
        return weights[j, i]

    def get_weight_field(self, j: int, i: int) -> NodeField:
        """Return w_ji, as "old → new" once it is updated."""
        model, old = self._model, self.get_weight(j, i)
        if model.trace is None:
            name = model.typeset(model.symbols.get_weight(j, i))
            return NodeField(name, [model.make_number(old, "foreground", is_given=True)])
        key = self.make_key("w", j, i)
        field, new_key = self.get_field(key), key._replace(iteration=self.iteration + 1)
        if not self.is_computed(new_key):
            return field
        self._shown_keys.add(new_key)
        new, style = model.trace.get_quantity(new_key).value, model.style
        while old != new and style.format_number(old) == style.format_number(new):
            if style.digits == MAX_DIGITS:
                break
            style = style.override(digits=style.digits + 1)  # until a change is visible
        before, after = (
            model.make_number(
                x,
                "foreground",
                model.get_step_number(each),
                is_given=self.is_given(each),
                style=style,
            )._replace(is_used=field.numbers[0].is_used)
            for x, each in ((old, key), (new, new_key))
        )
        return field._replace(numbers=[before, Span(" → "), after])

    def get_latest_key(self, kind: str, j: int = 0, i: int = 0) -> QuantityKey:
        """Return the key of "E" or "dE_dw": the total over the samples once that is known."""
        key, total = self.make_key(kind, j, i), self.make_key(f"total_{kind}", j, i)
        return total if self.is_computed(total) or not self._model.get_step_number(key) else key

    def is_blocked(self, j: int) -> bool:
        """Return whether σ′(ξ_j) is known to be 0 in all `samples`, so that no gradient passes."""
        key = self.make_key("slope", j)
        step = self._model.get_step_number(key)
        # At the step of σ′ itself, the mark would reveal its result to a student who practices.
        if self._model.is_blank or step is None or step >= self._known_count:
            return False
        return all(self._get_known_value(key._replace(sample=k)) == 0 for k in self.samples)

    def get_node_state(self, j: int) -> NodeState:
        state = self._states.get(self._normalize_neuron(j), "plain")
        return "blocked" if state != "active" and j != ERROR and self.is_blocked(j) else state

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

    def make_error_nodes(self) -> list[SceneNode]:
        """Return the node of the error, if the picture shows results."""
        if not self._model.has_results:
            return []
        field = self.get_field(self.get_latest_key("E"))
        return [SceneNode(ERROR_ID, (), [field], "box", self.get_node_state(ERROR))]

    def make_callouts(self, node_ids: Mapping[int, str]) -> list[Callout]:
        """Return a callout for the step's numbers that no field has shown so far."""
        if self._model.is_matrix_form:  # the caption has them, as matrices
            return []
        node_ids = {**node_ids, ERROR: ERROR_ID}
        keys_by_anchor: dict[str, list[QuantityKey]] = {}
        for key in self.used_keys:
            if key.kind == "w" and key in self.results:  # the old weight's line ends with it
                continue
            target = node_ids.get(key.j)
            source = node_ids.get(key.i) if key.i else target
            if source and target and key not in self._shown_keys:
                anchor = target if source == target else get_edge_id(source, target)
                keys_by_anchor.setdefault(anchor, []).append(key)

        def make_line(key: QuantityKey) -> Spans:
            is_updated = key.kind == "w" and self.results[0].kind == "w"
            return to_equation(
                self.get_weight_field(key.j, key.i) if is_updated else self.get_field(key)
            )

        # Labels go where the step's edges are farthest apart.
        fraction = 0.5 if len(self._used_edges) == 1 else 0.7 if self._is_backward else 0.3
        return [
            Callout(anchor, [make_line(key) for key in select_callout_items(keys)], fraction)
            for anchor, keys in keys_by_anchor.items()
        ]


def get_edge_id(source_id: str, target_id: str) -> str:
    return f"{target_id}_{source_id}"


def iterate_final_states(model: NetworkModel) -> Iterator[StepState]:
    """Yield the state at the end of each sample and of each update: between them, all numbers."""
    yield StepState.from_position(model, None)
    if model.trace is None or not model.is_stepped:
        return
    ends: dict[tuple[int, int, bool], int] = {}
    for position, key in enumerate(model.trace.keys, 1):
        # In the matrix form only the errors are computed sample by sample.
        part = key.kind == "E" if model.is_matrix_form else key.sample
        ends[key.iteration, part, key.kind in _BATCH_KINDS] = position
    positions = list(ends.values())
    for position in positions[:: len(positions) // _MAX_MEASURED_STATES + 1]:
        yield StepState.from_position(model, position)


def has_unmeasured_states(model: NetworkModel) -> bool:
    update_count = 0 if model.trace is None else len(model.trace.iterations)
    return (
        model.is_stepped and (update_count + 1) * (model.sample_count + 1) >= _MAX_MEASURED_STATES
    )
