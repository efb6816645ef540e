"""The operations that a class may have, and small snippets that test them."""

import inspect
import math
import operator
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

from ...engine import Value, make_node
from ...ops import make_opaque_op

OPERATORS = {"add": "+", "mul": "*", "sub": "-", "truediv": "/", "pow": "**"}
FUNCTIONS = "exp", "log", "sqrt", "tanh", "sigmoid", "relu", "softplus", "sin", "cos", "abs"
# These have no single definition, so only their derivative is tested, against their own values.
OTHER_FUNCTIONS = "elu", "selu", "gelu", "silu", "swish", "atan", "sinh", "cosh"
EXPONENTS = 3, 2, -1, -2, 0.5
OPERAND_RANGE = 0.1, 5  # of an absolute value in a random snippet: far from kinks and overflow


@dataclass(frozen=True)
class MethodCall:
    """One way to call `method`. `template` has a placeholder for each operand that is a node."""

    method: str
    template: str
    function: Callable[..., Any]
    reference: Callable[..., Value]  # the same on our Values
    swapped: Callable[..., Value] | None = None  # the same with the operands swapped
    is_optional: bool = False  # a class may refuse operands of these types

    @property
    def arity(self) -> int:
        return self.template.count("{}")


class Statement(NamedTuple):
    target: str
    operation: MethodCall
    operands: Sequence[str]


@dataclass(frozen=True)
class Snippet:
    """Creates `leaves`, and runs `steps`. The last of them, if any, computes the root."""

    leaves: dict[str, float]
    steps: Sequence[Statement]
    is_repeated: bool = False  # whether it runs again after zeroing the gradients, as training does

    @cached_property
    def reference(self) -> dict[str, Value]:
        """Our nodes after the backward pass. It is empty if a number is not defined."""
        nodes = {name: Value(number) for name, number in self.leaves.items()}
        try:
            for target, operation, operands in self.steps:
                nodes[target] = operation.reference(*map(nodes.get, operands))
            if self.steps:
                nodes[target].backward()
        except ArithmeticError, ValueError:
            return {}
        return nodes if all(math.isfinite(node.grad) for node in nodes.values()) else {}

    def format_code(self, class_name: str, has_backward_pass: bool) -> list[str]:
        steps = [f"{name} = {op.template.format(*operands)}" for name, op, operands in self.steps]
        if has_backward_pass:
            steps.append(f"{self.steps[-1].target}.backward()")
        if self.is_repeated:
            steps += [" = ".join([*(f"{name}.grad" for name in self.leaves), "0.0"]), *steps]
        return [f"{name} = {class_name}({x})" for name, x in self.leaves.items()] + steps


def make_snippet(leaves: dict[str, float], *steps: Statement) -> Snippet:
    """Return the snippet without the leaves and the steps that its last step does not need."""
    needed_names = {steps[-1].target}
    for step in reversed(steps):
        needed_names.update(step.operands if step.target in needed_names else ())
    leaves = {name: x for name, x in leaves.items() if name in needed_names}
    return Snippet(leaves, [step for step in steps if step.target in needed_names])


def generate_snippet(rng: random.Random, operations: Sequence[MethodCall], size: int) -> Snippet:
    """Return a random snippet of at most `size` steps, which reuses its recent results."""
    leaves = {name: rng.choice((-1, 1, 1)) * rng.randint(3, 25) / 10 for name in "abc"}
    nodes, steps = {name: Value(x) for name, x in leaves.items()}, list[Statement]()
    binary_operations = [operation for operation in operations if operation.arity == 2]
    for _ in range(size):
        operation = rng.choice(rng.choice([operations, binary_operations or operations]))
        operands = rng.choices(list(nodes)[-4:], k=operation.arity)
        try:
            node = operation.reference(*map(nodes.get, operands))
        except ArithmeticError, ValueError:
            continue
        if OPERAND_RANGE[0] <= abs(node.data) <= OPERAND_RANGE[1]:
            steps.append(Statement(f"u{len(steps) + 1}", operation, operands))
            nodes[steps[-1].target] = node
    return make_snippet(leaves, *steps) if steps else Snippet(leaves, [])


def find_operations(cls: type) -> Iterator[MethodCall]:
    """Yield each way to call each known method of `cls`, starting with + and *."""

    def has_method(name: str, operand_count: int = 2) -> bool:
        try:
            inspect.signature(getattr(cls, name)).bind(*range(operand_count))
        except AttributeError, TypeError, ValueError:
            return False
        return True

    accepts_numbers = any(has_method(f"__r{name}__") for name in OPERATORS)
    for name, symbol in OPERATORS.items():
        method, f = f"__{name}__", getattr(operator, name)
        if has_method(method):
            swapped = partial(lambda f, a, b: f(b, a), f)
            yield MethodCall(method, f"{{}} {symbol} {{}}", f, f, swapped, name == "pow")
        for number in EXPONENTS if name == "pow" else (3, -2.5):
            left, right = partial(f, number), partial(lambda f, b, a: f(a, b), f, number)
            if has_method(method):
                template = f"{{}} {symbol} {number}"
                yield MethodCall(method, template, right, right, left, not accepts_numbers)
            if has_method(f"__r{name}__") and number == 3:
                yield MethodCall(f"__r{name}__", f"{number} {symbol} {{}}", left, left, right)
    for method, template, f in ("__neg__", "-{}", operator.neg), ("__abs__", "abs({})", abs):
        if has_method(method, 1):
            yield MethodCall(method, template, f, f)
    for method in (
        name for name in (*FUNCTIONS, "leaky_relu", *OTHER_FUNCTIONS) if has_method(name, 1)
    ):
        f = operator.methodcaller(method)
        reference = f if method in FUNCTIONS else partial(_apply_own_definition, cls, method)
        yield MethodCall(method, f"{{}}.{method}()", f, reference)


def _apply_own_definition(cls: type, method: str, x: Value, h: float = 0.005) -> Value:
    """Use the class's own slope, or else its own values and their central difference."""

    def evaluate_method(number: float) -> float:
        try:
            return float(getattr(cls(number), method)().data)
        except Exception:  # the snippet that uses this node reports the same error
            return 0.0

    if method == "leaky_relu":
        return x.leaky_relu(abs(evaluate_method(-1.0)))
    y, left, right = map(evaluate_method, (x.data, x.data - h, x.data + h))
    return make_node(y, make_opaque_op(method), (x,), ((right - left) / (2 * h),))
