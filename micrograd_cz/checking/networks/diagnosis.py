"""`diagnose_gradient`: name the mistake in a hand-written backpropagation."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import starmap

import numpy as np
from numpy.typing import ArrayLike

from ...data import to_real_array
from ...losses import LossChoice, Objective, Reduction
from ...network import Edge, EdgeWeights, LayeredNetwork, Network, require_network
from ...network.graph import format_neurons
from ...primitives import Array
from ...utils.formatting import format_number
from ...utils.validation import validate_positive
from ..gradients.arguments import describe_transposed_shapes
from ..gradients.rounding import Precision
from .array_replay import ArrayReplay, WeightGradients, build_layer_blocks, build_neuron_blocks
from .mistakes import CHANGES, format_general_equation, get_form_rank
from .report import Diagnosis, Explanation, LayerResult, MistakeInstance
from .search import Hypothesis, MistakeSearch

MAX_PRODUCTS = 2_000_000_000  # weights times samples
MAX_ACTIVATIONS = 20_000_000  # neurons times samples


def diagnose_gradient(
    net: Network,
    X: ArrayLike,
    D: ArrayLike,
    grads: Sequence[ArrayLike] | Mapping[Edge, float],
    loss: LossChoice = None,
    reduction: Reduction | None = None,
    *,
    learning_rate: float | None = None,
) -> Diagnosis:
    """Compare `grads` with the network's gradient, and name the mistakes that reproduce it.

    `grads` has the form of `net.weights()`, and may be rounded to four digits. The other arguments
    are those of `MatrixMLP.gradient`. With the `learning_rate` of a program that also updates the
    weights, the mistake `updated_weights` is tried too.

    >>> from micrograd_cz import MatrixMLP
    >>> net = MatrixMLP(2, [3, 1], activation="tanh", seed=0)
    >>> X, D = [[1, 2], [0, 1], [3, 1]], [1, 0, 1]
    >>> _, grads = net.gradient(X, D)
    >>> report = diagnose_gradient(net, X, D, [-grad for grad in grads])
    >>> report.status, report.mistakes
    ('fail', ['flipped_sign'])
    """
    graph = require_network(net).graph
    objective = Objective(loss, reduction, graph.output, len(graph.outputs))
    data = net.validate_dataset(X, D, objective)
    max_samples = min(MAX_PRODUCTS // graph.weight_count, MAX_ACTIVATIONS // graph.neuron_count)
    if len(data) > max_samples:
        raise ValueError(
            f"X must have at most {max_samples:,} samples for this network; got {len(data):,}. "
            "A few samples are enough to identify a mistake"
        )
    if learning_rate is not None:
        learning_rate = validate_positive("learning_rate", learning_rate)

    with np.errstate(all="ignore"):
        inputs = data.X.astype(float)
        if isinstance(net, LayeredNetwork):
            weights = [W.astype(float) for W in net.weights()]
            arrays = _validate_gradient_arrays(grads, net)
            layers = build_layer_blocks(net.architecture.ops, weights, arrays, inputs)
            names = [f"grads[{index}]" for index in range(len(layers))]
        else:
            edge_weights = net.get_edge_weights()
            edge_gradients = _validate_edge_gradients(grads, edge_weights)
            layers = build_neuron_blocks(graph, edge_weights, edge_gradients, inputs)
            names = list(map(format_neurons, graph.layers[1:]))
        replay = ArrayReplay(layers, graph.softmax, data, objective, learning_rate)
        report = _diagnose_layers(replay, names)
        if not report and replay.use_right_derivatives_at_kinks():  # ReLU's may be 1 at 0
            alternative = _diagnose_layers(replay, names)
            if alternative or (alternative.mistakes and not report.mistakes):
                report = alternative

    notes = [f"The reference is loss={objective.name!r}, reduction={objective.reduction!r}."]
    if loss is None and objective.from_logits and not report:
        # The default is a cross-entropy here, but `backprop` and the course use squared error.
        other = diagnose_gradient(
            net, X, D, grads, "squared_error", reduction, learning_rate=learning_rate
        )
        if other:
            notes.append("With loss='squared_error', this gradient is correct.")
            return replace(report, explanations=[], notes=notes)
        if other.mistakes and not report.mistakes:
            notes.append(f"With loss='squared_error', the cause is {other.format_causes()}.")
    return replace(report, notes=report.notes + notes)


def _diagnose_layers(replay: ArrayReplay, names: Sequence[str]) -> Diagnosis:
    entries = [block.actual.ravel() for layer in replay.layers for block in layer]
    precision = Precision.from_values(np.concatenate(entries))
    search = MistakeSearch(replay, precision)
    results = [
        _compare_layer(name, search.correct_gradients[index], precision)
        for index, name in enumerate(names)
    ]
    explanations = _select_explanations(search.find_hypotheses())
    parts = [*parts for parts in search.correct_gradients.values()]
    return Diagnosis(results, explanations, _describe_common_factor(parts) if explanations else [])


def _describe_common_factor(parts: Sequence[WeightGradients]) -> list[str]:
    """Return a note if a mistake only scales the gradient, since unknown ones can do the same."""
    actual = np.concatenate([part.actual.ravel() for part in parts])
    factor = _find_factor(actual, np.concatenate([part.expected.ravel() for part in parts]))
    if not factor or math.isclose(abs(factor), 1, rel_tol=0.01):
        return []
    return [
        f"The whole gradient is the true one times {format_number(factor, 3)}. Any other such "
        "factor, like a learning rate or a mean over the outputs, has the same effect."
    ]


def _validate_gradient_arrays(grads: object, net: LayeredNetwork) -> list[Array]:
    expected_shapes = net.architecture.shapes
    expected_form = (
        f"grads must be a list of arrays with the shapes {expected_shapes} of net.weights(), "
        "in which each row is [bias, w1, ..., wn], as in np.column_stack([db, dW])"
    )
    if isinstance(grads, Mapping):
        if not all(isinstance(key, tuple) for key in grads):
            raise TypeError(f"{expected_form}; got a dict with the keys {list(grads)!r:.60}")
        return net.convert_edge_weights(_validate_edge_gradients(grads, net.get_edge_weights()))
    if not isinstance(grads, Sequence | np.ndarray):
        raise TypeError(f"{expected_form}; got {grads!r:.60}")
    try:
        arrays = [to_real_array(grad, f"grads[{i}]").astype(float) for i, grad in enumerate(grads)]
    except ValueError as error:
        raise ValueError(f"{expected_form}; {error}") from None
    matrices = [*map(np.atleast_2d, arrays)]  # a single neuron's row may be a vector
    if [matrix.shape for matrix in matrices] == expected_shapes:
        return matrices
    shapes = [array.shape for array in arrays]
    if shapes == expected_shapes[::-1]:
        hint = ". The layers are in reverse order"
    else:
        names = [f"layer {index}" for index in range(len(shapes))]
        hint = describe_transposed_shapes(names, expected_shapes, shapes)
    raise ValueError(f"{expected_form}; got the shapes {shapes!r:.200}{hint}")


def _validate_edge_gradients(grads: object, weights: EdgeWeights) -> EdgeWeights:
    expected_form = "grads must be a dict with a number for each edge (j, i) of the network"
    if not isinstance(grads, Mapping):
        raise TypeError(f"{expected_form}; got {grads!r:.60}")
    if unknown_edges := [edge for edge in grads if edge not in weights]:
        raise ValueError(f"{expected_form}; got the unknown keys {unknown_edges!r:.80}")
    if missing_edges := [edge for edge in weights if edge not in grads]:
        raise ValueError(f"{expected_form}; it lacks {missing_edges!r:.80}")
    return {edge: float(to_real_array(grads[edge], f"grads[{edge}]").item()) for edge in weights}


def _compare_layer(
    name: str, parts: Sequence[WeightGradients], precision: Precision
) -> LayerResult:
    is_bias, expected, actual, term_sizes = (
        np.hstack(arrays) for arrays in zip(*starmap(np.broadcast_arrays, parts))
    )
    if not np.isfinite(expected).all():
        raise ValueError(
            f"the true gradient of {name} is inf or nan; scale X and the weights down, "
            "or check the domain of the activation and the loss"
        )
    is_wrong = ~precision.compare_entries(actual, expected, term_sizes)
    return LayerResult(
        name,
        wrong_weights=(int((is_wrong & ~is_bias).sum()), int((~is_bias).sum())),
        wrong_biases=(int((is_wrong & is_bias).sum()), int(is_bias.sum())),
        max_error=float(abs(actual - expected).max()),
        note=next(_describe_layer(actual, expected, term_sizes, precision), ""),
    )


def _describe_layer(
    actual: Array, expected: Array, term_sizes: Array, precision: Precision
) -> Iterator[str]:
    """Yield facts about a layer's gradient, the most specific first. None of them is a cause."""

    def is_equal(candidate: Array) -> bool:
        return bool(precision.compare_entries(candidate, expected, term_sizes).all())

    if is_equal(actual):
        if abs(expected).max() <= precision.absolute_tolerance:
            yield "is 0 within its precision, so these data do not test it"
        return
    if not np.isfinite(actual).all():
        yield "contains inf or nan"
    if np.array_equal(actual, expected.round(4)):
        yield "is too small to verify at four decimal places; pass it without rounding"
    if not actual.any():
        yield "is 0"
    if actual.shape == actual.T.shape and is_equal(actual.T):
        yield "is transposed"
    if actual.shape[1] > 1:
        if actual.shape[1] == len(actual) + 1 and is_equal(np.c_[actual[:, 0], actual[:, 1:].T]):
            yield "has its weights transposed"
        if is_equal(np.roll(actual, 1, axis=1)):
            yield "has the biases in its last column, but they belong in the first"
    if abs(actual - expected).max() <= 0.01 * abs(expected).max():
        yield "is off by less than 1%; if it is rounded, keep at least four digits"
    if factor := _find_factor(actual, expected):
        yield f"is the true gradient times {format_number(factor, 4)}"


def _find_factor(actual: Array, expected: Array) -> float | None:
    """Return c if `actual` is c times `expected`, in more than one entry."""
    index = abs(expected).argmax()
    factor = float(actual.flat[index] / expected.flat[index])
    is_multiple = np.count_nonzero(expected) > 1 and np.allclose(actual, factor * expected, 2e-3, 0)
    return factor if is_multiple else None


def _select_explanations(hypotheses: Iterable[Hypothesis]) -> list[Explanation]:
    """Return one explanation for each set of names. The usual form of a mistake is preferred."""

    def rank_hypothesis(hypothesis: Hypothesis) -> tuple[int, int]:
        form_rank = sum(get_form_rank(o.change) for o in hypothesis)
        return form_rank, sum(o.scope is not None for o in hypothesis)

    explanations: dict[frozenset[str], Explanation] = {}
    for hypothesis in sorted(hypotheses, key=rank_hypothesis):
        if (names := frozenset(CHANGES[o.change] for o in hypothesis)) not in explanations:
            explanations[names] = tuple(
                MistakeInstance(
                    CHANGES[change],
                    scope,
                    format_general_equation(record),
                    format_general_equation(record, change),
                )
                for change, scope, record in hypothesis
            )
    return list(explanations.values())
