"""`backprop`: validate the arguments, run gradient descent, and return its trace."""

lazy from numpy.typing import ArrayLike

from ...losses import LossChoice, Objective, Reduction
from ...network import BIAS, EdgeWeights, Network, require_network
from ...symbolic.style import Style
from ...utils.validation import validate_boolean, validate_integer, validate_positive
from ..worksheet import validate_equation_count
from .iterations import EdgeDict, Problem, UpdateRule, run_descent, select_batches
from .notations import NotationName, Symbols
from .trace import BackpropTrace, TraceForm, get_form_class

MAX_DERIVATIVES = 1_000_000  # weights × samples, summed over the updates
MAX_ITERATIONS = 10_000
MAX_PRINTED_TERMS = 16  # of a sum outside a worksheet


def backprop(
    net: Network,
    x: ArrayLike,
    d: ArrayLike,
    loss: LossChoice = None,
    learning_rate: float | None = None,
    notation: NotationName = "course",
    lang: str = "en",
    *,
    reduction: Reduction | None = None,
    bias: bool = True,
    digits: int | None = None,
    fractions: bool = False,
    form: TraceForm = "neuron",
    iterations: int = 1,
    batch_size: int | None = None,
    momentum: float = 0,
    weight_decay: float = 0,
    general: bool = False,
) -> BackpropTrace:
    """Backpropagate one sample, or several, as the course does. The network is not changed.

    `loss` defaults to squared error, or to cross-entropy under softmax. With a `learning_rate`,
    `iterations` updates follow, equal to those of `train(shuffle=False)` with the same `loss`,
    `batch_size`, `momentum` and `weight_decay`. `form` is "neuron" or "matrix"; `notation` is
    "course", "bishop", "aima" or "nielsen"; `lang` is "en" or "cs"; `digits` defaults to 6.
    `general` prints the general formula in each step. `bias=False` omits the biases, all being 0.

    >>> from micrograd_cz import MLP
    >>> trace = backprop(MLP.from_weights([[[0, 2]]], output="identity"), 3, 1, learning_rate=0.1)
    >>> trace[-1]
    Step 9 of 9. Weight update: new weight
    w₂₁ ← w₂₁ − ε · ∂E/∂w₂₁ = 2 − 0.1 · 15 = 0.5
    """
    graph = require_network(net).graph
    graph = graph if validate_boolean("bias", bias) else graph.without_biases()
    style = Style(lang, fractions=fractions, max_terms=MAX_PRINTED_TERMS).override(digits=digits)
    symbols, form_class = Symbols(graph, notation), get_form_class(form, graph)
    iteration_count = validate_integer("iterations", iterations, 1, MAX_ITERATIONS)
    rule = _make_update_rule(learning_rate, momentum, weight_decay, iteration_count)
    if loss is None and not graph.softmax:
        loss = "squared_error"
    objective = Objective(loss, reduction, graph.output, len(graph.outputs))
    data = net.validate_dataset(x, d, objective)
    batch_size = len(data) if batch_size is None else validate_integer("batch_size", batch_size)
    batches = list(select_batches(len(data), batch_size, iteration_count))
    validate_trace_size(graph.weight_count * sum(map(len, batches)))

    weights = net.get_edge_weights()
    weights = EdgeDict(weights if bias else remove_biases(weights))
    rows = slice(max(batch.stop for batch in batches))
    inputs, targets = data.X[rows].astype(float), data.get_targets(rows).astype(float)
    problem = Problem(graph, objective, inputs.tolist(), targets.tolist())
    results, final_pass = run_descent(problem, weights, batches, rule)
    for iteration in results if rule else ():
        all_weights = dict.fromkeys(net.graph.iterate_edges(), 0.0) | iteration.new_edge_weights
        iteration.new_weights = net.convert_edge_weights(all_weights)
    if iteration_count > 1 and final_pass is not None:
        results.append(final_pass)
    quantities = form_class(symbols, objective, rule, results, len(inputs))
    return BackpropTrace(quantities, iteration_count, style, digits, general)


def validate_trace_size(derivative_count: int, for_worksheet: bool = False) -> None:
    """Raise if weights × samples, summed over the updates, is too many for a trace or its sheet."""
    if derivative_count > MAX_DERIVATIVES:
        raise ValueError(
            f"backprop computes at most {MAX_DERIVATIVES:,} derivatives (weights × samples × "
            f"updates); got {derivative_count:,}. Use fewer, or MatrixMLP.gradient or train"
        )
    if for_worksheet:
        validate_equation_count(derivative_count)


def _make_update_rule(
    learning_rate: float | None, momentum: float, weight_decay: float, iteration_count: int
) -> UpdateRule | None:
    momentum = validate_positive("momentum", momentum, allow_zero=True)
    weight_decay = validate_positive("weight_decay", weight_decay, allow_zero=True)
    if momentum >= 1:
        raise ValueError(f"momentum must be below 1; got {momentum:g}")
    if learning_rate is not None:
        return UpdateRule(validate_positive("learning_rate", learning_rate), momentum, weight_decay)
    if momentum or weight_decay or iteration_count > 1:
        raise ValueError("iterations, momentum and weight_decay need a learning_rate; got None")
    return None


def remove_biases(weights: EdgeWeights) -> EdgeWeights:
    for (j, i), w in weights.items():
        if i == BIAS and w != 0:
            raise ValueError(f"bias=False needs every bias to be 0, but neuron {j} has {w}")
    return {(j, i): w for (j, i), w in weights.items() if i != BIAS}
