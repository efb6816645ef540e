"""The checks of a graph's single operations, which locate the cause of a wrong gradient."""

import math
import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial

from ...engine import Value, toposort, toposort_interior_nodes
from ...ops import Op, raise_missing_implementation
from ...symbolic.style import Style
from .arguments import override_leaves
from .differences import EPS, FiniteDifferenceTable
from .verdict import RELATIVE_TOLERANCE, check_derivative

# Returns the data of each interior node and of its inputs, at the parameter t of a line.
type GraphPath = Callable[[float], dict[Value, list[float]]]

MAX_NODES_PER_OPERATION = 200  # sampled evenly from the graph
MAX_BUILTIN_INPUTS = 8  # a node with n inputs takes time n² to check
MAX_LISTED_ITEMS = 6


def find_failing_operations(
    root: Value, f: Callable[[], Value], leaves: list[Value], include_builtin: bool, style: Style
) -> dict[str, str]:
    """Return a message for each operation that is wrong at some node. `f` rebuilds `root`."""
    order = toposort_interior_nodes(root)
    if childless := [node for node in order if not node.inputs]:  # the other errors follow from it
        consumers = [node for node in order if childless[0] in node.inputs and not node.closure]
        key = "closures.misplaced" if consumers else "closures.childless"
        return {(consumers or childless)[0]._op: style.translate(key)}
    nodes_by_name: dict[str, list[tuple[Op, Value]]] = defaultdict(list)
    failures, line = {}, _make_random_line(order, f, leaves)
    for node in order:
        assert node.op is not None
        if node.op.gradient_error:
            failures[node.op.name] = node.op.format_gradient_error(style.lang)
        elif not node.op.is_builtin or (include_builtin and len(node.inputs) <= MAX_BUILTIN_INPUTS):
            nodes_by_name[node.op.name].append((node.op, node))
    for name, nodes in nodes_by_name.items():
        messages = (
            _check_along_line(line, node, style)
            if op.forward is raise_missing_implementation
            else _check_partials(op, node, style)
            for op, node in nodes[:: math.ceil(len(nodes) / MAX_NODES_PER_OPERATION)]
        )
        if message := next(filter(None, messages), ""):
            failures.setdefault(name, message)
    return failures


def _check_partials(op: Op, node: Value, style: Style) -> str:
    """Return a message if `node.locals` differ from finite differences of `op.forward`."""
    xs = [input.data for input in node.inputs]
    if not all(map(math.isfinite, [node.data, *xs])):
        return ""

    def evaluate_perturbed(i: int, value: float) -> float:
        return float(op.forward(*xs[:i], value, *xs[i + 1 :]))

    for i, (input, local) in enumerate(zip(node.inputs, node.locals)):
        if input.is_constant:
            continue
        table = FiniteDifferenceTable(partial(evaluate_perturbed, i), xs[i], op.forward(*xs))
        entry = check_derivative(float(local), table)
        may_be_infinite = not math.isfinite(local) and not entry.bar < abs(entry.measured) / 9
        if entry.verdict == "wrong" and not may_be_infinite:
            numbers = map(style.format_number, (entry.claimed, entry.measured))
            key = "checking.wrong partial" if len(xs) > 1 else "checking.wrong derivative"
            return style.translate(key, _format_numbers(xs, style), *numbers, i + 1)
    return ""


def _make_random_line(order: list[Value], f: Callable[[], Value], leaves: list[Value]) -> GraphPath:
    """The line passes the point at t = 1. Where `f` builds another graph, no node has data."""
    rng, xs = random.Random(0), [leaf.data for leaf in leaves]
    direction = [rng.choice((-1, 1)) * rng.uniform(0.5, 1) * (abs(x) or 1) for x in xs]

    @cache
    def evaluate_nodes(t: float) -> dict[Value, list[float]]:
        with override_leaves(leaves, [x + (t - 1) * v for x, v in zip(xs, direction)]):
            copies = toposort_interior_nodes(f())
            if [copy._op for copy in copies] != [node._op for node in order]:
                return {}
            return {node: [x.data for x in (c, *c.inputs)] for node, c in zip(order, copies)}

    return evaluate_nodes


def _check_along_line(line: GraphPath, node: Value, style: Style) -> str:
    """A closure has no function to call, but node − Σ local · input must have the derivative 0."""
    xs = [input.data for input in node.inputs]

    def compute_linear_change(t: float) -> float:
        return math.sumprod(node.locals, [a - b for a, b in zip(line(t)[node][1:], xs)])

    def compute_residual(t: float) -> float:
        return line(t)[node][0] - compute_linear_change(t)

    noise = EPS * sum(abs(local * x) for local, x in zip(node.locals, xs))
    entry = check_derivative(0.0, FiniteDifferenceTable(compute_residual, 1.0, node.data, noise))
    slope = FiniteDifferenceTable(compute_linear_change, 1.0, 0.0).compute_difference_quotient(
        10, 1
    )
    if entry.verdict != "wrong" or not abs(entry.measured) > RELATIVE_TOLERANCE * abs(slope):
        return ""
    numbers = _format_numbers(xs, style), _format_numbers(node.locals, style)
    return style.translate("checking.wrong closure", *numbers)


def describe_graph_errors(
    root: Value,
    wrong_leaves: Sequence[tuple[str, Value]],
    has_failing_operation: bool,
    style: Style,
) -> Iterator[str]:
    """Yield notes on the first inf or nan, and on named leaves that are detached from `root`."""
    nodes = dict.fromkeys(toposort(root))
    if nonfinite_note := next(_describe_nonfinite_numbers(nodes, style), ""):
        yield nonfinite_note
    if detached := [name for name, leaf in wrong_leaves if leaf not in nodes]:
        names = ", ".join([*detached[:MAX_LISTED_ITEMS], "…"][: len(detached)])
        yield style.translate("checking.detached", names)
    elif wrong_leaves and not nonfinite_note and not has_failing_operation:
        yield style.translate("checking.correct operations")


def _describe_nonfinite_numbers(nodes: Iterable[Value], style: Style) -> Iterator[str]:
    for node in nodes:
        edges = zip(node.inputs, node.locals)
        partials = [("partial", local) for input, local in edges if not input.is_constant]
        for kind, number in [("value", node.data), *partials]:
            if node.op and not math.isfinite(number):
                inputs = _format_numbers([input.data for input in node.inputs], style)
                yield style.translate(f"checking.nonfinite {kind}", number, node.op.name, inputs)


def _format_numbers(numbers: Sequence[float], style: Style) -> str:
    texts = [*map(style.format_number, numbers[:MAX_LISTED_ITEMS]), "…"][: len(numbers)]
    return style.translate("checking.separator").join(texts)
