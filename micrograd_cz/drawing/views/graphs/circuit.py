"""detail="circuit": a gate for each operation, with its value above and its gradient below."""

from ....engine import Value
from ....symbolic.expressions import Expression, Line, Number, Symbol, iterate_nodes
from ....symbolic.text import to_text
from ...scene import Callout, Scene
from ...text import Spans
from .formulas import COMMUTATIVE_SYMBOLS, PLACEHOLDER, get_symbol, shorten_call
from .links import list_links
from .model import GraphModel
from .nodes import NodeView

_MAX_FORMULA_LENGTH, _MAX_OPERAND_LENGTH = 24, 4
_CONSTANT_SIGNS = {"add": "+", "sub": "−", "mul": "×"}


def _is_radical(node: Value) -> bool:
    return node.op is not None and node.op.name == "sqrt"


class CircuitView(NodeView):
    detail = "circuit"

    def __init__(self, model: GraphModel) -> None:
        super().__init__(model, model.nodes, list_links(model))
        # A name is shown if the user gave it, or if a caption or another gate refers to it.
        is_captioned = model.is_stepped or bool(model.overlay.caption)
        self._named = {node for node in model.nodes if node.label or not node.op or is_captioned}
        self._named.update(model.roots, model.truncated)
        self._headers = {
            node: model.typeset(self._format_gate(node), is_stacked=_is_radical(node))
            for node in reversed(model.nodes)
        }
        self.notice = model.get_notice("hidden locals" if self.links else "")
        self.legend = model.get_legend()

    def _format_gate(self, node: Value) -> Line:
        """Return the shortest text of an operation that leaves no doubt about its operands."""
        model, op = self.model, node.op
        if op is None:
            return [model.names.get_operand(node)]
        if node in model.truncated:
            return ["…"]
        inputs = [input for _, input in model.get_inputs(node)]
        is_complete = len(inputs) == len(node.inputs) or op.name == "dot"
        if op.name in COMMUTATIVE_SYMBOLS and op.is_builtin and is_complete:
            return COMMUTATIVE_SYMBOLS[op.name]
        if op.name == "softmax" and op.is_builtin:
            return [Symbol("softmax", str(int(op.parameter or 0) + 1))]
        if op.name in _CONSTANT_SIGNS and op.is_builtin and len(inputs) == 1:
            [constant] = [input.data for input in node.inputs if input is not inputs[0]]
            if op.name != "sub" or node.inputs[0] is inputs[0]:
                operand = ["(", Number(constant), ")"] if constant < 0 else [Number(constant)]
                return [_CONSTANT_SIGNS[op.name], *operand]

        omitted = self._select_omitted_operand(list(dict.fromkeys(inputs)))

        def get_operand(input: Value) -> Expression:
            return PLACEHOLDER if input is omitted else model.names.get_operand(input)

        formula = model.names.get_formula(node, get_operand)
        is_long = len(to_text(formula, model.style)) > _MAX_FORMULA_LENGTH
        if is_long and op.name not in ("sub", "div", "pow"):
            return get_symbol(op, model.translate("cross-entropy"))
        symbols = set(iterate_nodes(formula))
        self._named.update(each for each in inputs if model.names[each] in symbols)
        return shorten_call(formula)

    def _select_omitted_operand(self, inputs: list[Value]) -> Value | None:
        """Return the only input, or of two an unnamed or a long one, whose edge identifies it."""
        if len(inputs) != 2:
            return inputs[0] if len(inputs) == 1 else None
        unnamed = [input for input in inputs if input not in self._named]
        longest = max(inputs, key=lambda input: len(self.model.names.get_text(input)))
        is_long = len(self.model.names.get_text(longest)) > _MAX_OPERAND_LENGTH
        return unnamed[0] if unnamed else longest if is_long else None

    def get_header(self, node: Value) -> Spans:
        return self._headers[node]

    def get_field_names(self, node: Value) -> tuple[Spans, Spans]:
        is_named = node.op is not None and node in self._named
        return self.model.typeset(self.model.names[node]) if is_named else (), ()

    def get_scene(self, position: int | None) -> Scene:
        """Only the edge of the step has its local derivative."""
        scene = super().get_scene(position)
        lines = self.model.list_hidden_numbers(position, self.model.ids)
        edges = [edge for edge in scene.edges if edge.is_highlighted and lines]
        return scene._replace(callouts=[Callout(edge.id, lines) for edge in edges])
