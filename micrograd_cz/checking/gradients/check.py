"""The comparison of a gradient with finite differences."""

import math
import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import numpy as np

from ...engine import Value, to_value, toposort_interior_nodes
from ...functions import compute_node_gradients
from ...primitives import Array
from ...protocols import probe_closures
from ...utils.progress import Progress
from ...utils.validation import validate_integer
from .arguments import Arguments, FlatArguments
from .differences import FiniteDifferenceTable
from .operations import describe_graph_errors, find_failing_operations
from .patterns import describe_patterns
from .report import Report
from .subgradients import check_subgradient
from .verdict import Entry, check_derivatives

type ScalarFunction = Callable[..., Value | float | Array]
type GradientArgument = Arguments | Callable[..., Arguments]
# Returns f with the arguments at these flat indices set to these values.
type PerturbedFunction = Callable[[Sequence[int], Sequence[float]], float]


def gradcheck(
    f: ScalarFunction,
    at: Arguments,
    *,
    grad: GradientArgument | None = None,
    sample: int | None = None,
    seed: int = 0,
) -> Report:
    """Check the gradient of the scalar function `f` at a point. There is no tolerance to tune.

    `at` is a number or an array for `f(at)`, a list for `f(*at)`, or a dict for `f(**at)`.
    Without `grad`, `f` gets Values, and the engine's gradient is checked. With `grad`, which is
    shaped like `at` or is a function called as `f` is, `f` gets floats.
    `sample` checks only that many entries, drawn with `seed`.

    >>> gradcheck(lambda a, b: (a * b).tanh(), [0.5, -1]).status
    'pass'
    >>> gradcheck(lambda a, b: a * b, [2, 3], grad=[3, -2]).arguments
    {'a': 'pass', 'b': 'fail'}
    """
    _validate_function(f)
    arguments = FlatArguments(at, f)
    xs = arguments.values
    indices, notes = _select_indices(len(xs), sample, seed)
    names = {i: arguments.get_entry_name(i) for i in indices}

    def group_by_argument(entries: Sequence[Entry]) -> dict[str, list[Entry]]:
        groups = defaultdict(list)
        for i, entry in zip(indices, entries):
            groups[arguments.get_argument_name(i)].append(entry)
        return dict(groups)

    if grad is None:
        leaves = np.array([Value(x) for x in xs.tolist()], dtype=object)
        report = _check_engine(
            lambda: arguments.call_function(f, leaves), list(leaves), names, notes
        )
        return replace(report, _entries_by_argument=group_by_argument(report.entries))

    def evaluate_perturbed(indices: Sequence[int], values: Sequence[float]) -> float:
        perturbed = xs.copy()
        for i, value in zip(indices, values):
            perturbed[i] = value
        return _to_scalar(arguments.call_function(f, perturbed)).data

    with np.errstate(all="ignore"):
        base_value = _evaluate_base_point(lambda: arguments.call_function(f, xs)).data
        analytic = arguments.flatten_gradient(
            arguments.call_function(grad, xs) if callable(grad) else grad
        )
        entries = _check_entries(names, analytic, xs, evaluate_perturbed, base_value)
    groups, transposed = group_by_argument(entries), arguments.transpose_square_matrices(analytic)
    notes += describe_patterns(groups, {name: float(transposed[i]) for i, name in names.items()})
    return Report(entries, [], notes, groups)


def gradcheck_parameters(
    f: Callable[[], Value], parameters: Iterable[Value], *, sample: int | None = None, seed: int = 0
) -> Report:
    """Check the engine's gradient of `f()`, which rebuilds a loss from these existing Values.

    >>> from micrograd_cz import MLP
    >>> net = MLP(2, [3, 1], activation="tanh", seed=0)
    >>> gradcheck_parameters(lambda: (net([1, 2]) - 1) ** 2, net.parameters()).status
    'pass'
    """
    _validate_function(f)
    if not isinstance(parameters, Iterable):
        raise TypeError(
            f"parameters must be a list of Values, such as net.parameters(); got {parameters!r:.60}"
        )
    leaves = list(parameters)
    for leaf in leaves:
        if not isinstance(leaf, Value) or leaf.op is not None:
            raise TypeError(f"parameters must be leaf Values, not computed ones; got {leaf!r:.60}")
    leaves = list(dict.fromkeys(leaves))
    indices, notes = _select_indices(len(leaves), sample, seed)
    names = {i: leaves[i].label or f"parameters[{i}]" for i in indices}
    return _check_engine(f, leaves, names, notes)


def assert_gradients(
    f: ScalarFunction,
    at: Arguments,
    *,
    grad: GradientArgument | None = None,
    sample: int | None = None,
    seed: int = 0,
) -> None:
    """Run `gradcheck`, and raise an `AssertionError` with the report unless it passes.

    >>> assert_gradients(lambda x: x**3, 2.0, grad=lambda x: 3 * x**2)
    """
    __tracebackhide__ = True
    if not (report := gradcheck(f, at, grad=grad, sample=sample, seed=seed)):
        raise AssertionError(str(report))


def _check_engine(
    f: Callable[[], object], leaves: list[Value], names: Mapping[int, str], notes: list[str]
) -> Report:
    xs = np.array([leaf.data for leaf in leaves])

    def evaluate_perturbed(indices: Sequence[int], values: Sequence[float]) -> float:
        with _override_leaf_values([leaves[i] for i in indices], values):
            return _to_scalar(f()).data

    @contextmanager
    def rebuild_graph(values: Sequence[float]) -> Iterator[Value]:
        with _override_leaf_values(leaves, values):
            yield _to_scalar(f())

    with _override_leaf_values(leaves, xs.tolist()), np.errstate(all="ignore"):
        root = _evaluate_base_point(f)
        nodes, entries = toposort_interior_nodes(root), []
        probe_closures(nodes)
        if not any(node.op and node.op.gradient_error for node in nodes):
            gradients = compute_node_gradients(root)
            analytic = np.array([gradients.get(leaf, 0.0) for leaf in leaves])
            entries = _check_entries(names, analytic, xs, evaluate_perturbed, root.data)
        wrong_leaves = [(e.name, leaves[i]) for i, e in zip(names, entries) if e.verdict == "wrong"]
        failures = find_failing_operations(root, xs.tolist(), rebuild_graph, bool(wrong_leaves))
        is_stale = bool(wrong_leaves) and f() is root and root.op is not None
    notes += [f"Operation {name!r} is wrong: {message}." for name, message in failures.items()]
    if is_stale:
        notes.append("f returns the same node on every call, but it must rebuild the graph.")
    elif wrong_leaves or failures:
        notes += describe_graph_errors(root, wrong_leaves, bool(failures))
    return Report(entries, list(failures), notes)


@contextmanager
def _override_leaf_values(leaves: Sequence[Value], values: Sequence[float]) -> Iterator[None]:
    """Set each leaf's `data` to `values`; restore `data` and `grad` on exit."""
    saved = [(leaf.data, leaf.grad) for leaf in leaves]
    try:
        for leaf, value in zip(leaves, values):
            leaf.data = value
        yield
    finally:
        for leaf, (data, grad) in zip(leaves, saved):
            leaf.data, leaf.grad = data, grad


def _check_entries(
    names: Mapping[int, str],
    analytic: Array,
    xs: Array,
    evaluate_perturbed: PerturbedFunction,
    base_value: float,
) -> list[Entry]:
    """Check each named partial derivative by itself, and then those at a kink together."""

    def evaluate_along_axis(index: int, value: float) -> float:
        return evaluate_perturbed([index], [value])

    def iterate_tables(progress: Progress) -> Iterator[tuple[str, float, FiniteDifferenceTable]]:
        for i, name in names.items():
            table = FiniteDifferenceTable(partial(evaluate_along_axis, i), float(xs[i]), base_value)
            yield name, float(analytic[i]), table
            progress.advance()

    with Progress(len(names), "checking") as progress:
        entries, noise = check_derivatives(iterate_tables(progress))
    half_gaps = {i: entry.bar for i, entry in zip(names, entries) if entry.verdict == "kink"}
    if len(kink_indices := list(half_gaps)) < 2:
        return entries
    verdict = check_subgradient(
        lambda values: evaluate_perturbed(kink_indices, values.tolist()),
        xs[kink_indices],
        analytic[kink_indices],
        np.array([*half_gaps.values()]),
        noise,
    )
    return [replace(e, verdict=verdict) if e.verdict == "kink" else e for e in entries]


def _select_indices(count: int, sample: int | None, seed: int) -> tuple[Sequence[int], list[str]]:
    """Return the flat indices to check, and notes for the report."""
    if sample is None or validate_integer("sample", sample) >= count:
        return range(count), [] if count else ["There is nothing to check: no numbers were given."]
    indices = sorted(random.Random(validate_integer("seed", seed, 0)).sample(range(count), sample))
    return indices, [f"Checked a random sample of {sample} of the {count} entries (seed {seed})."]


def _validate_function(f: object) -> None:
    if not callable(f):
        raise TypeError(f"f must be a function that recomputes the result; got {f!r:.60}")


def _to_scalar(result: object) -> Value:
    number = result.item() if isinstance(result, np.ndarray) and result.size == 1 else result
    try:
        return to_value(number)  # type: ignore[arg-type]
    except TypeError:
        raise TypeError(f"f must return a scalar; got {result!r:.80}") from None


def _evaluate_base_point(f: Callable[[], object]) -> Value:
    """Return `f()`, which must be finite and deterministic."""
    try:
        results = f(), f()
    except (ArithmeticError, ValueError) as error:
        raise ValueError(f"f fails at the point itself: {error}") from error
    except Exception as error:
        error.add_note("f fails at the point itself. It gets Values, or floats if you pass grad=.")
        raise
    first, second = map(_to_scalar, results)
    if not math.isfinite(first.data):
        cause = " ".join(describe_graph_errors(first, [], has_failing_operation=False))
        raise ValueError(f"f is {first.data} at the point itself. {cause}".strip())
    if first.data != second.data:
        raise ValueError(
            f"f differs between two calls at the same point ({first.data!r}, then "
            f"{second.data!r}); make it deterministic, for example by fixing its random seed"
        )
    return first
