"""The nodes of a graph that are drawn, and their numbers at each step."""

import math
from abc import abstractmethod
from collections.abc import Container, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from ....engine import Value, toposort
from ....protocols import probe_closures
from ....stepping.graph.names import NodeNames
from ....stepping.graph.numbers import GraphNumbers
from ....stepping.graph.stepper import Stepper
from ....stepping.graph.steps import EdgeStep
from ....symbolic.expressions import Expression, make_derivative
from ....utils.validation import validate_integer
from ...geometry import Layout, Size
from ...layout.layered import compute_layered_layout
from ...options import Options
from ...painting import measure_scenes
from ...scene import (
    MAX_EDGES,
    MAX_NODES,
    NOT_REACHED,
    EdgeState,
    Line,
    NodeField,
    NodeState,
    Scene,
    SceneNode,
    Span,
)
from ..model import Model, ModelView, select_callout_items, to_label
from ..phrases import format_notice

_MAX_TITLE_LENGTH, _MAX_TITLE_NODES = 80, 40
_MAX_FORMULA_SIZE = 24  # in operations


class Highlight(NamedTuple):
    """The part of the graph that a step uses. An edge is a node and the index of its input."""

    states: Mapping[Value, NodeState] = {}
    edges: Sequence[tuple[Value, int]] = ()
    edge_state: EdgeState = "backward"
    has_local: bool = False  # the step uses the local derivative of its edge


class GraphModel(Model):
    """`nodes` is in topological order, and omits literals and nodes beyond `depth`."""

    def __init__(self, drawable: Value | Stepper, options: Options, is_stepped: bool) -> None:
        super().__init__(drawable, options, is_stepped)
        if isinstance(drawable, Stepper):
            self.stepper: Stepper | None = drawable
            self.root, self._all_nodes = drawable.root, drawable.nodes
            self.names, self.numbers = drawable.names, drawable.numbers
        else:
            self.stepper, self.root, self._all_nodes = None, drawable, toposort(drawable)
            self.names, self.numbers = NodeNames(self._all_nodes), GraphNumbers(self._all_nodes)
        self.nodes = [node for node in self._all_nodes if not self.names.is_literal(node)]
        self.truncated: set[Value] = set()
        if (depth := options.get("depth")) is not None:
            self._limit_depth(validate_integer("depth", depth, 0))
        self.ids = {node: f"n{index}" for index, node in enumerate(self.nodes)}
        self.has_derivatives = self.stepper is not None or self.is_blank or self.root.grad != 0

    def _limit_depth(self, depth: int) -> None:
        visible, level = {self.root}, {self.root}
        while depth and level:
            level = {*node.inputs for node in level} - visible
            visible |= level
            depth -= 1
        self.nodes = [node for node in self.nodes if node in visible]
        self.truncated = {node for node in level if node.op}

    def get_inputs(self, node: Value) -> list[tuple[int, Value]]:
        """Return the index and the node of each input that is drawn."""
        if node in self.truncated:
            return []
        return [(slot, input) for slot, input in enumerate(node.inputs) if input in self.ids]

    @cached_property
    def title(self) -> str:
        if self.truncated or not 2 < len(self.nodes) <= _MAX_TITLE_NODES:
            return ""
        interior_nodes = [node for node in self.nodes if node.op]
        formula = self.expand_formula(interior_nodes) if len(interior_nodes) > 1 else None
        text = "" if formula is None else self.to_text([self.names[self.root], " = ", formula])
        return text if len(text) <= _MAX_TITLE_LENGTH else ""

    def expand_formula(self, nodes: Sequence[Value]) -> Expression | None:
        """Return the last of `nodes` with the others substituted, or None if that is too long."""
        formulas: dict[Value, Expression] = {}
        sizes: dict[Value, int] = {}
        for node in nodes:
            sizes[node] = 1 + sum(sizes.get(input, 0) for input in node.inputs)
            if sizes[node] > _MAX_FORMULA_SIZE:
                return None
            formulas[node] = self.names.get_formula(
                node, lambda input: formulas.get(input) or self.names.get_operand(input)
            )
        return formulas[nodes[-1]]

    def get_legend(self) -> list[Span]:
        entries = [Span(f"■ {self.translate('value')}", "value")]
        if self.stepper is not None and self.stepper.wrt is not None:
            name = self.names.get_text(self.stepper.wrt)
            entries.append(Span(f"■ {self.translate('tangent', name)}", "gradient"))
        elif self.has_derivatives and self._has_root_gradients:
            name = self.names.get_text(self.root)
            entries.append(Span(f"■ {self.translate('gradient', name)}", "gradient"))
        elif self.has_derivatives:
            entries.append(Span("■ grad", "gradient"))
        if self.is_stepped:
            entries.append(Span(f"{NOT_REACHED} {self.translate('not reached')}", "muted"))
        return entries

    def get_notice(self, key: str = "", detail: str = "full") -> str:
        option = f'detail="{detail}"' if len(self.nodes) <= MAX_NODES else "draw(node, depth=1)"
        notices = [format_notice(self.style, key, option)] if key else []
        if self.truncated:
            notices.append(format_notice(self.style, "hidden depth", "depth=None"))
        return ". ".join(notices)

    @cached_property
    def _root_gradients(self) -> Mapping[Value, float] | None:
        """∂root/∂node, if `.grad` is that, and not a sum of passes or another root's gradient."""
        if not all(map(self.has_partials, self._all_nodes)):
            return None
        gradients = self.numbers.compute_gradients()
        is_current = all(
            math.isclose(node.grad, gradients[node], rel_tol=1e-9, abs_tol=1e-14)
            for node in self.nodes
        )
        return gradients if is_current else None

    @property
    def _has_root_gradients(self) -> bool:
        return self.stepper is not None or self.is_blank or self._root_gradients is not None

    def _resolve_position(self, position: int | None) -> int:
        return len(self.stepper or ()) if position is None else position

    def get_value(self, node: Value, position: int | None) -> float | None:
        """Return the value of `node`, or None if the forward pass has not reached it."""
        if self.stepper is None or self.stepper.has_value(node, self._resolve_position(position)):
            return self.numbers.get_value(node)
        return None

    def get_derivative(self, node: Value, position: int | None) -> float | None:
        """Return the gradient or the tangent of `node` so far, or None if it has none yet."""
        if node is self.root and self.get_value(node, position) is None:
            return None
        if self.stepper is not None:
            return self.stepper.grad(node, self._resolve_position(position))
        if self.is_blank or self._root_gradients is None:
            return node.grad
        return self._root_gradients[node]

    def get_derivative_name(self, node: Value) -> str:
        if self.stepper is not None:
            return self.to_text(self.stepper.get_derivative_symbol(node))
        return self.format_partial(self.root, node) if self._has_root_gradients else "grad"

    def format_partial(self, node: Value, input: Value) -> str:
        return self.to_text(make_derivative(self.names[node], self.names[input]))

    def get_fields(self, node: Value, position: int | None) -> list[NodeField]:
        """Return the unnamed fields of the value and, if there is one, the derivative."""
        value_step = derivative_step = None
        derivative = self.get_derivative(node, position) if self.has_derivatives else None
        if self.stepper is not None:
            value_step = self.get_step_number(self.stepper.get_value_key(node))
            if derivative is not None:
                key = self.stepper.get_derivative_key(node, self._resolve_position(position))
                derivative_step = self.get_step_number(key)
        value = self.get_value(node, position)
        fields = [self.make_field("", value, "value", value_step, is_given=node.op is None)]
        if self.has_derivatives:
            fields.append(self.make_field("", derivative, "gradient", derivative_step))
        return fields

    def has_partials(self, node: Value) -> bool:
        """Return False for a closure that no pass has reached, or that has no derivative."""
        if node.closure and node.grad:
            probe_closures([node])
        return not node.op or node.op.is_builtin or not any(map(math.isnan, node.locals))

    def get_local_field(self, node: Value, slot: int, position: int | None) -> NodeField | None:
        """Return ∂node/∂inputs[slot], unless its node is not computed or is an unrun closure."""
        if not self.has_partials(node) or self.get_value(node, position) is None:
            return None
        name, step = self.format_partial(node, node.inputs[slot]), None
        if self.stepper is not None:
            step = self.get_step_number(self.stepper.get_local_key(node, slot))
        return self.make_field(name, self.numbers.get_local(node, slot), "foreground", step)

    def get_highlight(self, position: int | None) -> Highlight:
        if self.stepper is None or position is None:
            return Highlight()
        if position == 0:
            seed = self.root if self.stepper.wrt is None else self.stepper.wrt
            return Highlight({} if self.stepper.include_forward_pass else {seed: "active"})
        step = self.stepper[position - 1]
        if isinstance(step, EdgeStep):
            state: EdgeState = "backward" if step.target is step.input else "forward"
            states: dict[Value, NodeState] = {step.source: "involved", step.target: "active"}
            return Highlight(states, [(step.node, step.slot)], state, has_local=True)
        states = dict.fromkeys(step.node.inputs, "involved")
        edges = [(step.node, slot) for slot in range(len(step.node.inputs))]
        return Highlight({**states, step.node: "active"}, edges, "forward")

    def list_hidden_numbers(self, position: int | None, visible: Container[Value]) -> list[Line]:
        """Return the step's local derivative, and its numbers whose nodes are not `visible`."""
        highlight, fields = self.get_highlight(position), []
        for node in highlight.states:
            if node in visible or self.names.is_literal(node):
                continue
            value, derivative = self.get_fields(node, position)
            if highlight.has_local:
                fields.append(derivative._replace(name=self.get_derivative_name(node)))
            else:
                fields.append(value._replace(name=self.names.get_text(node)))
        if highlight.has_local and (local := self.get_local_field(*highlight.edges[0], position)):
            fields.insert(len(fields) // 2, local)
        return [to_label(field) for field in select_callout_items(fields)]

    def get_state(self, node: Value, highlight: Highlight) -> NodeState:
        return highlight.states.get(node, "truncated" if node in self.truncated else "plain")

    def iterate_changes(self) -> Iterator[tuple[Value, int]]:
        """Yield each node that is drawn with each position at which its derivative changes."""
        if self.stepper is not None and self.is_stepped:
            for step in self.stepper[:]:
                if isinstance(step, EdgeStep) and step.target in self.ids:
                    yield step.target, step.number


def validate_scene_size(node_count: int, edge_count: int, detail: str) -> None:
    if node_count > MAX_NODES or edge_count > MAX_EDGES:
        raise ValueError(
            f'a picture holds at most {MAX_NODES:,} nodes and {MAX_EDGES:,} edges, and detail="'
            f'{detail}" needs {node_count:,} and {edge_count:,}; pass detail="summary", or '
            "depth=3 for only the last levels"
        )


class NodeView(ModelView[GraphModel]):
    """A view in which each scene node is one Value."""

    max_wrapped_lines = math.inf

    def __init__(self, model: GraphModel) -> None:
        super().__init__(model)
        self.title = model.title

    @abstractmethod
    def make_node(self, node: Value, position: int | None) -> SceneNode:
        """Return `node` at `position`, in the plain state."""

    def make_nodes(self, nodes: Sequence[Value], position: int | None) -> list[SceneNode]:
        highlight = self.model.get_highlight(position)
        return [
            self.make_node(node, position)._replace(state=self.model.get_state(node, highlight))
            for node in nodes
        ]

    def iterate_intermediate_scenes(self) -> Iterator[Scene]:
        """Yield the parts whose text at some step differs from the final text."""
        for node, position in self.model.iterate_changes():
            yield Scene([self.make_node(node, position)], [])

    def compute_layout(self, bounds: Size) -> Layout:
        scene = self.get_scene(None)
        sizes = measure_scenes([scene, *self.iterate_intermediate_scenes()])
        return compute_layered_layout(
            scene, sizes, bounds, self.model.direction, None, self.max_wrapped_lines
        )
