"""The symbol of an operation, as its gate shows it."""

from collections.abc import Mapping

from ....ops import Op
from ....stepping.formulas import build_formula
from ....symbolic.expressions import SQUARE_ROOT, Call, Expression, Line, Number, Symbol, rewrite
from ....utils.formatting import truncate_text

PLACEHOLDER = Symbol("(·)")  # the operand that arrives on an edge
_MAX_NAME_LENGTH = 24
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
