"""The nodes of a graph that are drawn, and their numbers at each step."""

import math
from collections.abc import Container, Iterable, Mapping, Sequence
from typing import NamedTuple

from ....derivatives.foreign import get_expected_gradient, import_graph
from ....engine import Value, toposort
from ....protocols import probe_closures
from ....stepping.graph.names import NodeNames
from ....stepping.graph.numbers import GraphNumbers
from ....stepping.graph.stepper import Stepper
from ....stepping.graph.steps import EdgeStep
from ....symbolic.expressions import Expression, Line, Number, make_derivative
from ....utils.validation import validate_integer
from ...options import DrawOptions
from ...painting import to_equation
from ...scene import MAX_NODES, EdgeState, NodeField, NodeState
from ...text import Span, Spans, make_legend_entry
from ..model import NOT_REACHED, Model, select_callout_items

_MAX_NAMED_RESULTS = 10


class Overlay(NamedTuple):
    """What a picture adds to a graph, or shows in place of its numbers.

    An edge is a node and the index of one of its inputs.
    """

    states: Mapping[Value, NodeState] = {}
    notes: Mapping[Value, Sequence[Line]] = {}  # more lines under a node
    edge_states: Mapping[tuple[Value, int], EdgeState] = {}
    edge_labels: Mapping[tuple[Value, int], Line] = {}
    gradients: Mapping[Value, float] | None = None  # a missing node has none
    caption: Sequence[Line] = ()
    legend: Sequence[Spans] = ()
    visible_nodes: Container[Value] | None = None  # the others are not drawn


class Highlight(NamedTuple):
    """The part of the graph that a step uses. An edge is a node and the index of its input."""

    states: Mapping[Value, NodeState] = {}
    edges: Sequence[tuple[Value, int]] = ()
    edge_state: EdgeState = "backward"
    has_local: bool = False  # the step uses the local derivative of its edge


class GraphModel(Model):
    """`nodes` is in topological order, and omits literals and nodes beyond the option `depth`."""

    def __init__(
        self, drawable: object, options: DrawOptions, is_stepped: bool, overlay: Overlay
    ) -> None:
        super().__init__(drawable, options, is_stepped)
        self.overlay, self.stepper = overlay, drawable if isinstance(drawable, Stepper) else None
        if self.stepper is not None:
            self.roots, self._all_nodes = [self.stepper.root], self.stepper.nodes
            self.names, self.numbers = self.stepper.names, self.stepper.numbers
        else:
            self.roots = _list_roots(drawable)
            self._all_nodes = list(dict.fromkeys(*toposort(root) for root in self.roots))
            self.names, self.numbers = NodeNames(self._all_nodes), GraphNumbers(self._all_nodes)
        self.root = self._all_nodes[-1]
        results = ", ".join(map(self.names.get_text, self.roots[:_MAX_NAMED_RESULTS]))
        self.alternative_title = self.translate("graph of", results)
        self.nodes = [
            node
            for node in self._all_nodes
            if not self.names.is_literal(node) or node in self.roots
        ]
        if overlay.visible_nodes is not None:
            self.nodes = [node for node in self.nodes if node in overlay.visible_nodes]
        self.truncated: set[Value] = set()
        if (depth := options.get("depth")) is not None:
            self._limit_depth(validate_integer("depth", depth, 0))
        self.ids = {node: f"n{index}" for index, node in enumerate(self.nodes)}
        self.groups = self._find_groups(options.get("groups", {}))
        self._gradients, self._has_root_gradients = self._read_gradients()
        self.has_derivatives = self.stepper is not None or bool(self._gradients)
        self._stale_nodes = self.numbers.find_stale_nodes()

    def _limit_depth(self, depth: int) -> None:
        visible, level = set(self.roots), set(self.roots)
        while depth and level:
            level = {*node.inputs for node in level} - visible
            visible |= level
            depth -= 1
        self.nodes = [node for node in self.nodes if node in visible]
        self.truncated = {node for node in level if node.op}

    def _find_groups(self, groups: Mapping[str, Iterable[object]]) -> dict[Value, str]:
        """Return the name of each node's group."""
        if not isinstance(groups, Mapping):
            raise TypeError(f"groups must map names to lists of nodes; got {groups!r:.60}")
        names: dict[Value, str] = {}
        for name, members in groups.items():
            is_single = isinstance(members, str) or not isinstance(members, Iterable)
            for member in [members] if is_single else members:
                if isinstance(member, Value) and self.names.is_literal(member):
                    continue  # it is part of its gate
                node = self.names.find_node(member, f"a member of groups[{name!r}]")  # type: ignore[arg-type]
                if names.setdefault(node, str(name)) != str(name):
                    raise ValueError(
                        f"a node can be in only one of groups; {self.names.get_text(node)} is in "
                        f"{names[node]!r} and {name!r}"
                    )
        return names

    def _read_gradients(self) -> tuple[Mapping[Value, float], bool]:
        """Return the gradients to show, and whether they are ∂root/∂node.

        A `.grad` may instead be the sum of several passes, or the gradient of another root.
        """
        if self.stepper is not None or self.overlay.gradients is not None:
            return self.overlay.gradients or {}, True
        if not self.is_blank and not any(root.grad for root in self.roots):
            return {}, True
        gradients = {node: node.grad for node in self.nodes}
        if self.is_blank or len(self.roots) > 1 or not all(map(self.has_partials, self._all_nodes)):
            return gradients, self.is_blank and len(self.roots) == 1
        exact = self.numbers.compute_gradients()  # it marks rounding noise
        is_current = all(is_close(gradients[node], exact[node]) for node in self.nodes)
        return exact if is_current else gradients, is_current

    @property
    def depth(self) -> int:
        """The number of edges on the longest path."""
        depths: dict[Value, int] = {}
        for node in self.nodes:
            depths[node] = max((depths[input] + 1 for _, input in self.get_inputs(node)), default=0)
        return max(depths.values())

    @property
    def is_forward_mode(self) -> bool:
        return self.stepper is not None and self.stepper.wrt is not None

    @property
    def has_gradients(self) -> bool:
        return self.has_derivatives and not self.is_forward_mode

    def get_inputs(self, node: Value) -> list[tuple[int, Value]]:
        """Return the index and the node of each input that is drawn."""
        if node in self.truncated:
            return []
        return [(slot, input) for slot, input in enumerate(node.inputs) if input in self.ids]

    def get_caption(self, position: int | None) -> Sequence[Line]:
        return self.overlay.caption or super().get_caption(position)

    def get_legend(self) -> list[Spans]:
        gradient: Line | None = None
        if self.stepper is not None and self.stepper.wrt is not None:
            gradient = self.style.translate_line("pictures.tangent", self.names[self.stepper.wrt])
        elif self.has_derivatives and self._has_root_gradients:
            gradient = self.style.translate_line("pictures.gradient", self.names[self.root])
        elif self.has_derivatives:
            gradient = [self.translate("stored gradient")]
        entries = [*self.make_legend(gradient), *self.overlay.legend]
        if self._stale_nodes:
            entries.append(make_legend_entry("frame", self.style.translate("steps.stale"), "alert"))
        return entries

    def get_notice(self, key: str = "", detail: str = "full") -> str:
        option = f'detail="{detail}"' if len(self.nodes) <= MAX_NODES else "draw(node, depth=1)"
        notices = [self.format_notice(key, option)] if key else []
        if self.truncated:
            notices.append(self.format_notice("hidden depth", "depth=None"))
        return ". ".join(notices)

    def is_taken(self, step: int | None, position: int | None) -> bool:
        return position is None or position >= (step or 0)

    def get_value(self, node: Value, position: int | None) -> float | None:
        """Return the value of `node`, or None if the forward pass has not reached it."""
        is_known = not self.stepper or position is None or self.stepper.has_value(node, position)
        return self.numbers.get_value(node) if is_known else None

    def get_derivative(self, node: Value, position: int | None) -> float | None:
        """Return the gradient or the tangent of `node` so far, or None if it has none yet."""
        if self.stepper is None:
            return self._gradients.get(node)
        if node is self.root and self.get_value(node, position) is None:
            return None
        return self.stepper.grad(node, self.step_count if position is None else position)

    def get_derivative_name(self, node: Value, *, is_stacked: bool = False) -> Spans:
        symbol: Line | Expression = ["grad"]
        if self.stepper is not None:
            symbol = self.stepper.get_derivative_symbol(node)
        elif self._has_root_gradients:
            symbol = make_derivative(self.names[self.root], self.names[node])
        return self.typeset(symbol, "gradient", is_stacked=is_stacked)

    def make_value_span(self, node: Value, position: int | None) -> Span:
        step = self.stepper and self.get_step_number(self.stepper.get_value_key(node))
        value = self.get_value(node, position)
        return self.make_number(value, "value", step or None, is_given=node.op is None)

    def make_derivative_spans(self, node: Value, position: int | None) -> list[Span]:
        """Return the derivative of `node`, or nothing if the picture has none for it."""
        derivative, step = self.get_derivative(node, position), None
        if self.stepper is None and derivative is None:
            return []
        if self.stepper is not None and derivative is not None:
            position = self.step_count if position is None else position
            step = self.get_step_number(self.stepper.get_derivative_key(node, position))
        return [self.make_number(derivative, "gradient", step)]

    def make_fields(
        self, node: Value, position: int | None, value_name: Spans = (), derivative_name: Spans = ()
    ) -> list[NodeField]:
        """Return the value of `node`, any derivative, and any notes."""
        fields = [NodeField(value_name, [self.make_value_span(node, position)])]
        if derivative := self.make_derivative_spans(node, position):
            is_reached = derivative != [NOT_REACHED]  # "= –" would read as a minus
            fields.append(NodeField(derivative_name if is_reached else (), derivative))
        return fields + self.make_notes(node)

    def make_notes(self, node: Value) -> list[NodeField]:
        notes = [self.typeset(line) for line in self.overlay.notes.get(node, ())]
        if self.stepper is None and (expected := get_expected_gradient(node)) is not None:
            line = self.style.translate_line("pictures.should be", Number(expected))
            notes.append(self.typeset(line, "alert"))
        return [NodeField((), note) for note in notes]

    def has_partials(self, node: Value) -> bool:
        """Return False for a closure that no pass has reached, or that has no derivative."""
        if node.closure and node.grad:
            probe_closures([node])
        return not node.op or node.op.is_builtin or not any(map(math.isnan, node.locals))

    def get_local(self, node: Value, slot: int) -> float:
        """Return ∂node/∂inputs[slot], or nan if it is unknown."""
        return self.numbers.get_local(node, slot) if self.has_partials(node) else math.nan

    def get_edge_step(self, node: Value, slot: int) -> int | None:
        if self.stepper is None or node.inputs[slot].is_constant:
            return None
        return self.get_step_number(self.stepper.get_local_key(node, slot))

    def make_edge_label(
        self,
        node: Value,
        input: Value,
        derivative: float,
        step: int | None,
        position: int | None,
        *,
        is_stacked: bool = False,
    ) -> list[Spans]:
        """Return the line ∂node/∂input = `derivative`, unless that or `node` is not known."""
        if math.isnan(derivative) or self.get_value(node, position) is None:
            return []
        symbol = make_derivative(self.names[node], self.names[input])
        name = self.typeset(symbol, is_stacked=is_stacked)
        return [to_equation(NodeField(name, [self.make_number(derivative, "foreground", step)]))]

    def get_highlight(self, position: int | None) -> Highlight:
        if self.stepper is None or position is None:
            return Highlight()
        if position == 0:
            return Highlight({} if self.stepper.value_steps else {self.stepper.seed: "active"})
        step = self.stepper[position - 1]
        if isinstance(step, EdgeStep):
            state: EdgeState = "backward" if step.target is step.input else "forward"
            states: dict[Value, NodeState] = {step.source: "involved", step.target: "active"}
            return Highlight(states, [(step.node, step.slot)], state, has_local=True)
        states = dict.fromkeys(step.node.inputs, "involved")
        edges = [(step.node, slot) for slot in range(len(step.node.inputs))]
        return Highlight({**states, step.node: "active"}, edges, "forward")

    def list_hidden_numbers(self, position: int | None, visible: Container[Value]) -> list[Spans]:
        """Return the step's local derivative, and its numbers whose nodes are not `visible`."""
        highlight, lines = self.get_highlight(position), []
        for node in highlight.states:
            if node in visible or self.names.is_literal(node):
                continue
            name, numbers = self.typeset(self.names[node]), [self.make_value_span(node, position)]
            if highlight.has_local:
                name = self.get_derivative_name(node)
                numbers = self.make_derivative_spans(node, position)
            lines.append(to_equation(NodeField(name, numbers)))
        if highlight.has_local:
            [(node, slot)] = highlight.edges
            local = self.get_local(node, slot)
            middle = len(lines) // 2
            lines[middle:middle] = self.make_edge_label(
                node, node.inputs[slot], local, position, None
            )
        return select_callout_items(lines)

    def get_state(self, node: Value, highlight: Highlight) -> NodeState:
        if state := highlight.states.get(node) or self.overlay.states.get(node):
            return state
        if node in self._stale_nodes or get_expected_gradient(node) is not None:
            return "marked"
        return "truncated" if node in self.truncated else "plain"

    def find_widest_positions(self) -> dict[Value, int]:
        """Return the position at which the derivative of each node has its longest text."""
        steps = self.stepper if self.stepper is not None and self.is_stepped else ()
        edge_steps = [step for step in steps if isinstance(step, EdgeStep)]
        edge_steps.sort(key=lambda step: len(self.style.format_number(step.total)))
        return {step.target: step.number for step in edge_steps}


def is_close(a: float, b: float) -> bool:
    return math.isclose(a, b, rel_tol=1e-9, abs_tol=1e-14)


def _list_roots(drawable: object) -> list[Value]:
    items = drawable if isinstance(drawable, list | tuple) else [drawable]
    roots = [*map(import_graph, items)]
    if not roots or not all(isinstance(root, Value) for root in roots):
        raise TypeError(
            "thing must be a Value, a list of Values, a network, a Stepper, a backprop(), "
            "an explanation or a training run (for one frame of a run, pass step=); "
            f"got {drawable!r:.60}"
        )
    return roots
