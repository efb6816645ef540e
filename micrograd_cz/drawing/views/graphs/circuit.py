"""detail="circuit": small nodes with constants folded in. Only the active edge is labeled."""

from collections.abc import Iterator
from typing import NamedTuple

from ....engine import Value
from ....symbolic.expressions import Call, Expression, Symbol
from ....utils.formatting import format_subscript, truncate_text
from ...scene import Callout, Scene, SceneEdge, SceneNode, Span
from .model import GraphModel, NodeView, validate_scene_size


class Arrangement(NamedTuple):
    """How a node arranges its text. The default is a header above one column of numbers."""

    column_count: int = 1
    is_inline: bool = False  # the header is beside the numbers
    is_abbreviated: bool = False  # a long operand is written as the placeholder
    is_name_above: bool = False  # a long header has the name and the operation on two lines


_TALL, _FLAT, _INLINE = Arrangement(), Arrangement(2), Arrangement(2, is_inline=True)
_COMPACT_ARRANGEMENTS = [
    Arrangement(column_count, is_abbreviated=True, is_name_above=is_name_above)
    for column_count in (1, 2)
    for is_name_above in (False, True)
]

# Operations whose symbol is enough, since the order of their operands does not matter.
_SYMMETRIC_SYMBOLS = {
    "add": "+",
    "mul": "×",
    "total": "Σ",
    "maximum": "max",
    "minimum": "min",
    "logsumexp": "ln Σ exp",
}
_MAX_FORMULA_LENGTH, _MAX_NARROW_LENGTH, _MAX_OPERAND_LENGTH = 26, 7, 4
_MAX_TALL_INPUTS, _MAX_FLAT_INPUTS = 4, 6
_MAX_SPARSE_EDGES, _DENSE_EDGE_WIDTH = 60, 1.0


def generate_circuits(model: GraphModel) -> Iterator[CircuitView]:
    """Yield the preferred arrangement, which keeps a node's inputs in one column, then others."""
    input_count = max(len(model.get_inputs(node)) for node in model.nodes)
    preferred = _FLAT if input_count <= _MAX_FLAT_INPUTS else _INLINE
    if input_count <= _MAX_TALL_INPUTS:
        preferred = _TALL
    for arrangement in (preferred, *_COMPACT_ARRANGEMENTS):
        yield CircuitView(model, arrangement)


class CircuitView(NodeView):
    detail = "circuit"

    def __init__(self, model: GraphModel, arrangement: Arrangement) -> None:
        super().__init__(model)
        self._arrangement = arrangement
        self._inputs = {node: model.get_inputs(node) for node in model.nodes}
        validate_scene_size(len(model.nodes), sum(map(len, self._inputs.values())), self.detail)
        labels = {node.label for node in model.nodes}
        self._placeholder = Symbol(next((each for each in "ustq" if each not in labels), "•"))
        self._has_placeholder = False

        # A name is shown if the user gave it, or if a caption or another node refers to it.
        self._named = {
            node for node in model.nodes if node.label or not node.op or model.is_stepped
        } | {model.root}
        self._headers: dict[Value, str] = {}
        for node in reversed(model.nodes):
            self._headers[node] = self._format_header(node)

        self.notice = model.get_notice("hidden locals" if len(model.nodes) > 1 else "")
        self.legend = model.get_legend()
        if self._has_placeholder:
            self.legend.append(Span(model.translate("placeholder", self._placeholder.name)))

    def _format_header(self, node: Value) -> str:
        name = self.model.names.get_text(node)
        if node.op is None:
            return name
        operation, is_formula = self._format_operation(node)
        if node not in self._named:
            return operation
        is_long = len(name) + len(operation) > _MAX_NARROW_LENGTH
        space = "\n" if self._arrangement.is_name_above and is_long else " "
        return f"{name} ={space}{operation}" if is_formula else f"{name}:{space}{operation}"

    def _format_operation(self, node: Value) -> tuple[str, bool]:
        """Return the shortest unambiguous text of the operation, and whether it has operands."""
        model, op = self.model, node.op
        assert op is not None
        operands = {input for _, input in self._inputs[node]}
        if node in model.truncated:
            return "…", True
        if op.name in _SYMMETRIC_SYMBOLS and len(operands) == len(node.inputs) > 1:
            return _SYMMETRIC_SYMBOLS[op.name], False
        if op.name == "softmax":
            return "softmax" + format_subscript(int(op.parameter or 0) + 1), False
        if op.name == "dot":
            return "Σ w·x", False

        abbreviated = self._select_abbreviated_operand(node)

        def get_operand(input: Value) -> Expression:
            return self._placeholder if input is abbreviated else model.names.get_operand(input)

        formula = model.names.get_formula(node, get_operand)
        if isinstance(formula, Call) and formula.operands == (get_operand(node.inputs[0]),):
            return model.to_text(formula.name), False
        text = model.to_text(formula)
        if len(text) > _MAX_FORMULA_LENGTH and op.arity is None:
            return truncate_text(op.name.replace("_", " "), _MAX_FORMULA_LENGTH), False
        self._has_placeholder |= abbreviated is not None
        self._named |= operands - {abbreviated}
        return text, True

    def _select_abbreviated_operand(self, node: Value) -> Value | None:
        """Return the input that the formula of `node` writes as the placeholder, if any."""
        names = {input: self.model.names.get_text(input) for _, input in self._inputs[node]}
        longest = max(names, key=lambda input: len(names[input]), default=None)
        if longest is None or (len(names) == 1 and longest not in self._named):
            return longest
        is_long = sum(map(len, names.values())) > _MAX_OPERAND_LENGTH
        return longest if is_long and self._arrangement.is_abbreviated else None

    def make_node(self, node: Value, position: int | None) -> SceneNode:
        return SceneNode(
            self.model.ids[node],
            self._headers[node],
            self.model.get_fields(node, position),
            "box" if node.op else "card",
            column_count=self._arrangement.column_count,
            is_inline=self._arrangement.is_inline,
        )

    def get_scene(self, position: int | None) -> Scene:
        model = self.model
        highlight = model.get_highlight(position)
        edges, callouts = [], []
        for node, inputs in self._inputs.items():
            for slot, input in inputs:
                edge = SceneEdge(f"{model.ids[node]}_in{slot}", model.ids[input], model.ids[node])
                if (node, slot) in highlight.edges:
                    edge = edge._replace(state=highlight.edge_state)
                    if lines := model.list_hidden_numbers(position, model.ids):
                        callouts = [Callout(edge.id, lines, fraction=0.8)]
                edges.append(edge)
        if len(edges) > _MAX_SPARSE_EDGES:
            edges = [edge._replace(width=_DENSE_EDGE_WIDTH) for edge in edges]
        return Scene(self.make_nodes(model.nodes, position), edges, callouts)
