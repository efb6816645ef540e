"""The comparison of a gradient with finite differences."""

import random
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...engine import Value, toposort_interior_nodes
from ...functions import compute_node_gradients
from ...primitives import Array
from ...protocols import probe_closures
from ...protocols.node import reject_foreign_node
from ...symbolic.style import Style
from ...utils.progress import Progress
from ...utils.validation import validate_integer
from ..patterns import Comparison, describe_patterns, transpose_if_square
from .arguments import Arguments, FlatArguments, SharedArrays, concatenate_arrays, override_leaves
from .differences import FiniteDifferenceTable
from .evaluation import call_without_other_engines, evaluate_base_point, make_scalar_function
from .operations import describe_graph_errors, find_failing_operations
from .report import Report
from .subgradients import check_subgradient
from .verdict import RELATIVE_TOLERANCE, Entry, check_derivatives

type GradientArgument = Arguments | Callable[..., Arguments]
# Returns f with the arguments at these flat indices set to these values.
type PerturbedFunction = Callable[[Sequence[int], Iterable[float]], float]


def gradcheck(
    f: Callable[..., Any],
    at: Arguments,
    *,
    grad: GradientArgument | None = None,
    upstream: ArrayLike | None = None,
    sample: int | None = None,
    seed: int = 0,
    lang: str = "en",
) -> Report:
    """Check the gradient of the scalar function `f` at a point. There is no tolerance to tune.

    `at` is a number or an array for `f(at)`, a list for `f(*at)`, or a dict for `f(**at)`. Lists,
    tuples and dicts may be nested. Without `grad`, `f` gets Values, and the engine's gradient is
    checked. With `grad`, which is shaped like `at` or is a function called as `f` is, `f` gets
    floats. With `upstream`, `f` returns an array of that shape, and Σ upstream · f is checked.
    `sample` checks only that many entries, drawn with `seed`.

    >>> gradcheck(lambda a, b: (a * b).tanh(), [0.5, -1]).status
    'pass'
    >>> gradcheck(lambda a, b: a * b, [2, 3], grad=[3, -2]).arguments
    {'a': 'pass', 'b': 'fail'}
    """
    function, style = make_scalar_function(f, upstream), Style(lang)
    arguments = FlatArguments(at, f)
    indices, notes = _select_indices(len(arguments.values), sample, seed, style)
    if grad is not None:
        return _check_given_gradient(function, arguments, grad, indices, notes, style)
    leaves = np.array([Value(x) for x in arguments.values.tolist()], dtype=object)
    owners, names = arguments.get_names(indices)
    rebuild = partial(arguments.call_function, function, leaves)
    return replace(_check_graph(rebuild, list(leaves), names, notes, style), _argument_names=owners)


def gradcheck_parameters(
    f: Callable[[], Any],
    parameters: Iterable[Value] | Arguments,
    *,
    grad: GradientArgument | None = None,
    upstream: ArrayLike | None = None,
    sample: int | None = None,
    seed: int = 0,
    lang: str = "en",
) -> Report:
    """Check the gradient of `f()`, which reads `parameters` by itself. They are left unchanged.

    They are leaf Values, or with `grad` NumPy arrays, in nested lists, tuples and dicts. The other
    arguments are those of `gradcheck`.

    >>> from micrograd_cz import MLP
    >>> net = MLP(2, [3, 1], activation="tanh", seed=0)
    >>> gradcheck_parameters(lambda: (net([1, 2]) - 1) ** 2, net.parameters()).status
    'pass'
    """
    function, style = make_scalar_function(f, upstream), Style(lang)
    if grad is not None:
        arrays = SharedArrays(parameters)  # type: ignore[arg-type]
        indices, notes = _select_indices(len(arrays.values), sample, seed, style)
        return _check_given_gradient(function, arrays, grad, indices, notes, style)
    leaves = list(parameters) if isinstance(parameters, Iterable) else [None]
    for leaf in leaves:
        if not isinstance(leaf, Value) or leaf.op is not None:
            reject_foreign_node(leaf)
            raise TypeError(
                "parameters must be a list of leaf Values, such as net.parameters(), or NumPy "
                f"arrays with grad=; got {parameters if leaf is None else leaf!r:.60}"
            )
    values: list[Any] = list(dict.fromkeys(leaves))
    indices, notes = _select_indices(len(values), sample, seed, style)
    names = {i: values[i].label or f"parameters[{i}]" for i in indices}
    return _check_graph(function, values, names, notes, style)


def assert_gradients(f: Callable[..., Any], at: Arguments, **options: Any) -> None:
    """Run `gradcheck` with `options`, and raise `AssertionError` with the report unless it passes.

    >>> assert_gradients(lambda x: x**3, 2.0, grad=lambda x: 3 * x**2)
    """
    __tracebackhide__ = True
    if not (report := gradcheck(f, at, **options)):
        raise AssertionError(str(report))


@np.errstate(all="ignore")
def _check_given_gradient(
    f: Callable[..., Value],
    arguments: FlatArguments,
    grad: GradientArgument,
    indices: Sequence[int],
    notes: list[str],
    style: Style,
) -> Report:
    xs, (owners, names) = arguments.values, arguments.get_names(indices)
    effective_indices = set[int]()

    def evaluate_perturbed(indices: Sequence[int], values: Iterable[float]) -> float:
        perturbed = xs.copy()
        for index, value in zip(indices, values):
            perturbed[index] = value
        if (result := arguments.call_function(f, perturbed).data) != base_value:
            effective_indices.update(indices)
        return result

    if not callable(grad):  # before `f` runs, since it may overwrite the arrays of gradients
        analytic = arguments.flatten_gradient(grad)
    base_value = evaluate_base_point(partial(arguments.call_function, f, xs)).data
    if callable(grad):
        analytic = arguments.flatten_gradient(arguments.call_function(grad, xs))
    entries = _check_entries(names, analytic, xs, evaluate_perturbed, base_value)
    if any(entry.verdict == "wrong" for entry in entries):
        measured = np.nan_to_num([entry.measured for entry in entries])
        tolerance = RELATIVE_TOLERANCE * abs(measured) + [entry.bar for entry in entries]
        transposed = concatenate_arrays(map(transpose_if_square, arguments.split_values(analytic)))
        whole = Comparison(analytic[indices], measured, tolerance, transposed[indices])
        owner_array = np.array(owners)
        parts = {name: whole.select_entries(owner_array == name) for name in dict.fromkeys(owners)}
        notes += describe_patterns(whole, parts, style)
    used_names = {name for name, i in zip(owners, indices) if i in effective_indices}
    if ignored := {x: 0 for x, e in zip(owners, entries) if e.claimed and x not in used_names}:
        notes.append(style.translate("checking.ignored", ", ".join(ignored)))
    return Report(entries, [], notes, style, owners)


def _check_graph(
    f: Callable[[], Value],
    leaves: list[Value],
    names: Mapping[int, str],
    notes: list[str],
    style: Style,
) -> Report:
    xs = np.array([leaf.data for leaf in leaves])

    def evaluate_perturbed(indices: Sequence[int], values: Iterable[float]) -> float:
        with override_leaves([leaves[i] for i in indices], values):
            return f().data

    with override_leaves(leaves, xs.tolist()), np.errstate(all="ignore"):
        root = evaluate_base_point(partial(call_without_other_engines, f))
        nodes, entries = toposort_interior_nodes(root), []
        probe_closures(nodes)
        if not any(node.op and (node.op.gradient_error or not node.inputs) for node in nodes):
            gradients = compute_node_gradients(root)
            analytic = np.array([gradients.get(leaf, 0.0) for leaf in leaves])
            entries = _check_entries(names, analytic, xs, evaluate_perturbed, root.data)
        wrong_leaves = [(e.name, leaves[i]) for i, e in zip(names, entries) if e.verdict == "wrong"]
        failures = find_failing_operations(root, f, leaves, bool(wrong_leaves), style)
        is_stale = f() is root and root.op is not None
    notes += [style.translate("checking.wrong operation", *item) for item in failures.items()]
    if wrong_leaves and is_stale:
        notes.append(style.translate("checking.stale"))
    elif wrong_leaves or (failures and entries):
        notes += describe_graph_errors(root, wrong_leaves, bool(failures), style)
    return Report(entries, list(failures), notes, style)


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

    try:
        with Progress(len(names), "checking") as progress:
            entries, noise = check_derivatives(iterate_tables(progress))
        bars = {i: entry.bar for i, entry in zip(names, entries) if entry.verdict == "kink"}
        if len(kinks := list(bars)) < 2:
            return entries
        function, half_gaps = partial(evaluate_perturbed, kinks), np.array([*bars.values()])
        verdict = check_subgradient(function, xs[kinks], analytic[kinks], half_gaps, noise)
        return [replace(e, verdict=verdict) if e.verdict == "kink" else e for e in entries]
    finally:  # if `f` stores its arguments in a model, the model gets the original numbers back
        with suppress(Exception):
            evaluate_perturbed([], [])


def _select_indices(
    count: int, sample: int | None, seed: int, style: Style
) -> tuple[Sequence[int], list[str]]:
    """Return the flat indices to check, and notes for the report."""
    if sample is None or validate_integer("sample", sample) >= count:
        return range(count), [] if count else [style.translate("checking.empty")]
    indices = sorted(random.Random(validate_integer("seed", seed, 0)).sample(range(count), sample))
    return indices, [style.translate("checking.sample", sample, count, seed)]
