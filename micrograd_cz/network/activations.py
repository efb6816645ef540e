"""Activations by name: each operation of one input, from the table or from `define_op`."""

from collections.abc import Callable, Sequence

from ..engine import Value, apply
from ..functions import USER_OPS
from ..ops import TABLE, Op, make_sigmoid_op
from ..utils.formatting import format_number
from ..utils.validation import validate_choice, validate_positive

IDENTITY, RELU = TABLE["identity"], TABLE["relu"]
BUILTIN_ACTIVATIONS = {op.name: op for op in TABLE.values() if op.arity == 1}
METHOD_ACTIVATIONS = {
    name: TABLE[name].parameter  # the method's default
    for name in "exp log sqrt sin cos tanh sigmoid relu leaky_relu softplus".split()  # noqa: SIM905
}


def activate(op: Op, xi: Value) -> Value:
    """Return σ(ξ) by the method of that name, which a program may have replaced with its own."""
    if op.name not in METHOD_ACTIVATIONS:
        return apply(op, (xi,))
    method: Callable[..., Value] = getattr(xi, op.name)
    return method() if op.parameter == METHOD_ACTIVATIONS[op.name] else method(op.parameter)


def to_logit(xi: Value, op: Op) -> Value:
    return xi if op.steepness == 1 else xi * op.steepness


def get_activation_op(name: str, steepness: float = 1.0) -> Op:
    """Return the activation `name`. `steepness` applies only to a sigmoid."""
    activations = BUILTIN_ACTIVATIONS | USER_OPS
    op = activations[validate_choice("activation", name, activations)]
    return make_sigmoid_op(steepness) if name == "sigmoid" else op


def get_activation_ops(names: Sequence[str], steepness: float) -> tuple[Op, ...]:
    """Return all activations of a network. A `steepness` that none of them uses is an error."""
    steepness = validate_positive("steepness", steepness)
    ops = tuple(get_activation_op(name, steepness) for name in names)
    if steepness != 1 and "sigmoid" not in names:
        raise ValueError(f"steepness={steepness:g} applies to a sigmoid, but no activation is one")
    return ops


def resolve_output(output: str) -> str:
    """Return the activation of each output neuron. Under softmax it is the identity."""
    validate_choice("output", output, [*BUILTIN_ACTIVATIONS, *USER_OPS, "softmax"])
    return "identity" if output == "softmax" else output


def validate_softmax(softmax: bool, output_count: int) -> None:
    if softmax and output_count == 1:
        raise ValueError('softmax of one output is always 1; use output="sigmoid"')


def describe_activation(op: Op) -> str:
    return op.name if op.steepness == 1 else f"{op.name} (λ = {format_number(op.steepness)})"
