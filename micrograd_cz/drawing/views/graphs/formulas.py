"""What a gate or the title says: the symbol of an operation, or a formula."""

from collections.abc import Mapping, Sequence

from ....engine import Value
from ....ops import Op
from ....stepping.formulas import build_formula
from ....symbolic.expressions import (
    SQUARE_ROOT,
    Call,
    Expression,
    Line,
    Number,
    Symbol,
    rewrite,
)
from ....symbolic.text import to_text
from ....utils.formatting import truncate_text
from .model import GraphModel

PLACEHOLDER = Symbol("(·)")  # the operand that arrives on an edge
_MAX_NAME_LENGTH = 24
_MAX_TITLE_LENGTH, _MAX_TITLE_NODES = 70, 40
_MAX_FORMULA_SIZE = 24  # in operations
_W, _X, _Y, _D, _DOT = map(Symbol, "wxyd·")

# Operations whose symbol is enough, since the order of their operands does not matter.
COMMUTATIVE_SYMBOLS: Mapping[str, Line] = {
    "add": [Symbol("+")],
    "mul": [Symbol("×")],
    "total": ["Σ"],
    "dot": ["Σ ", _W * _X],
    "maximum": ["max"],
    "minimum": ["min"],
    "logsumexp": ["ln Σ exp"],
}
_SYMBOLS: Mapping[str, Line] = {
    **COMMUTATIVE_SYMBOLS,
    "sub": [Symbol("−")],
    "div": [Symbol("÷")],
    "pow": [_X**_Y],
    "sigmoid": [Symbol("σ")],
    "softmax": ["softmax"],
    "squared_error": [Number(0.5) * (_Y - _D) ** 2],
    "cross_entropy": ["−Σ ", _D, " ln ", _Y],
}


def get_symbol(op: Op, cross_entropy: str) -> Line:
    """Return the symbol of `op` without its operands. `cross_entropy` names the other losses."""
    if op.name in _SYMBOLS and op.is_builtin:
        return _SYMBOLS[op.name]
    if "cross_entropy" in op.name and op.is_builtin:
        return [cross_entropy]
    if op.arity == 1:
        return shorten_call(build_formula(op, [PLACEHOLDER]))
    return [truncate_text(op.name, _MAX_NAME_LENGTH)]


def shorten_call(formula: Expression) -> Line:
    """Return tanh for tanh((·)). Inside a larger formula, a call keeps one pair of parentheses."""
    if (
        isinstance(formula, Call)
        and formula.operands == (PLACEHOLDER,)
        and formula.name != SQUARE_ROOT
    ):
        return _SYMBOLS["sigmoid"] if formula.name.name == "sigmoid" else [formula.name]

    def remove_parentheses(node: Expression) -> Expression:
        if isinstance(node, Call) and node.name != SQUARE_ROOT:
            return node.with_operands(
                _DOT if each == PLACEHOLDER else each for each in node.operands
            )
        return node

    return [rewrite(formula, remove_parentheses)]


def make_title(model: GraphModel) -> Line:
    """Return the formula of the whole graph, if it is short."""
    interior_nodes = [node for node in model.nodes if node.op]
    is_whole = len(model.roots) == 1 and not model.truncated and model.overlay.visible_nodes is None
    if not is_whole or len(interior_nodes) < 2 or len(model.nodes) > _MAX_TITLE_NODES:
        return ()
    formula = expand_formula(model, interior_nodes)
    title = () if formula is None else [model.names.define_node(model.root, formula)]
    return title if len(to_text(title, model.style)) <= _MAX_TITLE_LENGTH else ()


def expand_formula(model: GraphModel, nodes: Sequence[Value]) -> Expression | None:
    """Return the last of `nodes` with the others substituted, or None if that is too long."""
    formulas: dict[Value, Expression] = {}
    sizes: dict[Value, int] = {}
    for node in nodes:
        sizes[node] = 1 + sum(sizes.get(input, 0) for input in node.inputs)
        if sizes[node] > _MAX_FORMULA_SIZE:
            return None
        formulas[node] = model.names.get_formula(
            node, lambda input: formulas.get(input) or model.names.get_operand(input)
        )
        if _is_start_of_sum(model, node):
            [(_, term)] = model.get_inputs(node)
            formulas[node] = formulas.get(term) or model.names[term]
    return formulas[nodes[-1]]


def _is_start_of_sum(model: GraphModel, node: Value) -> bool:
    """Return whether `node` is the 0 + x with which Python's `sum` starts."""
    literals = [input.data for input in node.inputs if model.names.is_literal(input)]
    return node.op is not None and node.op.name == "add" and literals == [0]


def get_definition(model: GraphModel, node: Value) -> Line | Expression:
    if node in model.truncated:
        return [model.names[node], " = …"]
    if node.op is None:
        return model.names.get_operand(node)
    return model.names.get_definition(node)
