"""An operation's formula and derivative rule, as expression trees."""

import math
import operator
from collections.abc import Sequence

from ..ops import Op, raise_missing_implementation
from ..symbolic.expressions import Call, Expression, ExpressionLike, Symbol, to_expression
from ..symbolic.labels import MAX_LABEL_LENGTH
from ..symbolic.namespace import EXPRESSIONS, ExpressionNamespace, make_call
from ..utils.formatting import truncate_text

_FUNCTION_NAMES = {"log": "ln", "maximum": "max", "minimum": "min", "sqrt": "√"}
_EXACT_FUNCTIONS = {"abs", "identity", "leaky_relu", "maximum", "minimum", "neg", "relu"}
_CLOSURE_OPERATORS = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
}


def build_call(op: Op, name: Symbol, operands: Sequence[ExpressionLike]) -> Call:
    """Return name(operands), which evaluates as `op` does."""
    function = None if op.forward is raise_missing_implementation else op.forward
    if op.is_builtin and op.name == "sqrt":
        function = math.sqrt  # which exact evaluation knows
    is_exact = not op.is_builtin or op.name in _EXACT_FUNCTIONS  # a user's function is its code
    return Call(tuple(map(to_expression, operands)), name, function, is_exact)


def build_formula(op: Op, operands: Sequence[ExpressionLike]) -> Expression:
    """Return the result of `op` in terms of `operands`.

    >>> from micrograd_cz.ops import make_leaky_relu_op
    >>> from micrograd_cz.symbolic.text import to_text
    >>> to_text(build_formula(make_leaky_relu_op(0.2), [Symbol("x")]))
    'leaky_relu(x, 0.2)'
    """
    if op.formula is not None:
        return to_expression(op.formula(EXPRESSIONS, *operands))
    if op.name in _CLOSURE_OPERATORS and len(operands) == 2:
        return to_expression(_CLOSURE_OPERATORS[op.name](*operands))
    name = _FUNCTION_NAMES.get(op.name, op.name) if op.is_builtin else op.name
    call = build_call(op, Symbol(truncate_text(name, MAX_LABEL_LENGTH)), operands)
    if op.parameter is None:
        return call
    return make_call(
        name, lambda *xs: op.forward(*xs[:-1]), *operands, op.parameter, is_exact=call.is_exact
    )


def build_rules(
    op: Op,
    result: ExpressionLike,
    operands: Sequence[ExpressionLike],
    xp: ExpressionNamespace = EXPRESSIONS,
) -> Sequence[Expression | None]:
    """Return ∂result/∂operand for each operand. The rule of a user's operation is unknown."""
    if not op.is_builtin:
        return [None] * len(operands)
    return [to_expression(rule) for rule in op.derivative(xp, result, *operands)]
