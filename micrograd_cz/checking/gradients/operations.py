"""The checks of a graph's single operations, which locate the cause of a wrong gradient."""

import math
import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from functools import partial

from ...engine import Value, toposort, toposort_interior_nodes
from ...locales import load_catalog
from ...ops import Op, raise_missing_implementation
from ...symbolic.style import Style
from .differences import EPS, FiniteDifferenceTable
from .verdict import RELATIVE_TOLERANCE, check_derivative

# Its context yields the result of f, with the leaves set to the given values.
type GraphRebuilder = Callable[[Sequence[float]], AbstractContextManager[Value]]

MAX_NODES_PER_OPERATION = 200  # sampled evenly from the graph
MAX_BUILTIN_INPUTS = 8  # a node with n inputs takes time n² to check
MAX_LISTED_ITEMS = 6


def find_failing_operations(
    root: Value,
    xs: Sequence[float],
    rebuild_graph: GraphRebuilder,
    include_builtin_ops: bool,
    style: Style,
) -> dict[str, str]:
    """Return a message for each operation whose partial derivatives are wrong at some node."""
    order = toposort_interior_nodes(root)
    directional_checks = [_DirectionalCheck(order, xs, rebuild_graph, seed) for seed in (0, 1)]
    nodes_by_name: dict[str, list[tuple[int, Op]]] = defaultdict(list)
    failures = {}
    for index, node in enumerate(order):
        assert node.op is not None
        if error := node.op.gradient_error:
            failures[node.op.name] = load_catalog(style.lang)["closures"].get(error, error)
        elif not node.op.is_builtin or (
            include_builtin_ops and len(node.inputs) <= MAX_BUILTIN_INPUTS
        ):
            nodes_by_name[node.op.name].append((index, node.op))
    if childless := [node for node in order if not node.inputs]:  # the other errors follow from it
        consumers = [node for node in order if childless[0] in node.inputs and not node.closure]
        key = "closures.misplaced" if consumers else "closures.childless"
        return {(consumers or childless)[0]._op: style.translate(key)}
    for name, nodes in nodes_by_name.items():
        for index, op in nodes[:: math.ceil(len(nodes) / MAX_NODES_PER_OPERATION)]:
            if op.forward is raise_missing_implementation:
                messages = (check.check_node(index, style) for check in directional_checks)
                message = next(filter(None, messages), "")
            else:
                message = _check_partials(op, order[index], style)
            if message:
                failures.setdefault(name, message)
                break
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


class _DirectionalCheck:
    """The whole graph, rebuilt along a random line through the point, which lies at t = 1.

    A node that a closure defines has no function to call. But along the line, the residual
    node − Σ local · input must have the derivative 0.
    """

    def __init__(
        self, order: list[Value], xs: Sequence[float], rebuild_graph: GraphRebuilder, seed: int
    ) -> None:
        rng = random.Random(seed)
        self._direction = [rng.choice((-1, 1)) * rng.uniform(0.5, 1) * (abs(x) or 1) for x in xs]
        self._order, self._xs, self._rebuild_graph = order, xs, rebuild_graph
        self._cache: dict[float, list[list[float]]] = {}

    def _evaluate_node(self, index: int, t: float) -> list[float]:
        """Return the data of the node and of its inputs. Raise if `f` builds another graph."""
        if t not in self._cache:
            point = [x + (t - 1) * v for x, v in zip(self._xs, self._direction)]
            with self._rebuild_graph(point) as root:
                order = toposort_interior_nodes(root)
                is_same_graph = [node._op for node in order] == [node._op for node in self._order]
                rows = [[each.data for each in (node, *node.inputs)] for node in order]
                self._cache[t] = rows if is_same_graph else []
        return self._cache[t][index]

    def check_node(self, index: int, style: Style) -> str:
        """Return a message if the node's partial derivatives are wrong."""
        node = self._order[index]
        base_inputs = [input.data for input in node.inputs]

        def compute_linear_change(t: float) -> float:
            _, *inputs = self._evaluate_node(index, t)
            changes = [x - base for x, base in zip(inputs, base_inputs, strict=True)]
            return math.sumprod(node.locals, changes)

        def compute_residual(t: float) -> float:
            return self._evaluate_node(index, t)[0] - compute_linear_change(t)

        noise = EPS * sum(abs(local * x) for local, x in zip(node.locals, base_inputs))
        residual_table = FiniteDifferenceTable(compute_residual, 1.0, node.data, noise)
        entry = check_derivative(0.0, residual_table)
        linear_table = FiniteDifferenceTable(compute_linear_change, 1.0, 0.0)
        tolerance = RELATIVE_TOLERANCE * abs(linear_table.compute_difference_quotient(10, 1))
        if entry.verdict != "wrong" or not abs(entry.measured) > tolerance:
            return ""
        numbers = _format_numbers(base_inputs, style), _format_numbers(node.locals, style)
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
