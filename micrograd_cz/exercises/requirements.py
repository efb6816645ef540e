"""What makes a variant suitable for a calculation by hand."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import lru_cache

from ..checking.networks.trace_replay import replay_mistakes
from ..network import NeuronGraph
from ..stepping.keys import QuantityKey
from ..stepping.network.iterations import Iteration
from ..stepping.network.trace import BackpropTrace
from .construction import KINKED_ACTIVATIONS, MIN_KINK_DISTANCE

type VisibleMistakes = set[tuple[str, str]]

RATIONAL_ACTIVATIONS = ("identity", "relu", "abs", "sigmoid")  # the sigmoid only at ξ = 0
MAX_DENOMINATOR = 10_000
DECIMAL_PLACES = 4  # of a rounded answer
MIN_DIFFERENCE = 20 * 10**-DECIMAL_PLACES  # two answers closer than this could be confused
IRRATIONAL = MAX_DENOMINATOR + 1  # stands for any larger denominator too


@lru_cache(maxsize=1 << 14)
def find_denominator(x: float) -> int:
    """Return the denominator of the fraction that `x` equals up to rounding, or `IRRATIONAL`."""
    fraction = Fraction(x).limit_denominator(MAX_DENOMINATOR)
    is_equal = abs(fraction - x) <= 1e-13 * abs(x) or abs(x) < 1e-15
    return fraction.denominator if is_equal else IRRATIONAL


def find_max_denominator(numbers: Iterable[float]) -> int:
    return max(map(find_denominator, numbers), default=1)


def has_rational_activations(graph: NeuronGraph) -> bool:
    names = (graph.get_activation(j).name for j in graph.order)
    return not graph.softmax and all(name in RATIONAL_ACTIVATIONS for name in names)


def get_passes(trace: BackpropTrace) -> list[Iteration]:
    """Return the iterations, and after several the forward pass that follows the last update."""
    has_final_pass = len(trace.iterations) > 1 and trace.iterations[-1].new_E is not None
    return [trace.get_iteration(index) for index in range(len(trace.iterations) + has_final_pass)]


def collect_stages(trace: BackpropTrace) -> list[list[float]]:
    """Return the numbers of gradient 1, update 1, gradient 2, and so on, as a list for each.

    A logarithmic loss is omitted: it is never a fraction, and no other number depends on it.
    """
    spec = trace.objective.spec
    has_rational_loss = spec is not None and not spec.takes_probabilities
    stages = []
    for iteration in get_passes(trace):
        tables: list[Iterable[float]] = [iteration.dE_dw.values()]
        tables += [sums.values() for sums in iteration.running_sums]
        for s in iteration.samples:
            tables += [each.values() for each in (s.xi, s.y, s.slope, s.dE_dxi, s.dE_dw)]
            tables.append([x for j, x in s.dE_dy.items() if j in s.xi])
            if has_rational_loss:
                tables.append([s.E, iteration.E])
        stages.append([*table for table in tables])
        if iteration.new_edge_weights:
            updates = iteration.decayed_dE_dw, iteration.velocity, iteration.new_edge_weights
            stages.append([*table.values() for table in updates])
    return stages


def count_exact_stages(stages: Sequence[Sequence[float]], max_denominator: int) -> int:
    """Return how many of `stages`, from the first, have only denominators within the limit."""
    is_exact = (all(find_denominator(x) <= max_denominator for x in stage) for stage in stages)
    return next((index for index, holds in enumerate(is_exact) if not holds), len(stages))


def is_well_posed(trace: BackpropTrace) -> bool:
    """Return whether no ReLU is at its kink, and most derivatives of each update are not 0."""
    graph = trace.graph
    kinked = [j for j in graph.order if graph.get_activation(j).name in KINKED_ACTIVATIONS]
    samples = [*iteration.samples for iteration in get_passes(trace)]
    if any(abs(sample.xi[j]) < MIN_KINK_DISTANCE for sample in samples for j in kinked):
        return False
    if graph.softmax and any(len({s.xi[j] for j in graph.outputs}) == 1 for s in samples):
        return False  # equal logits would make this variant easier than the others
    return all(
        2 * sum(map(_is_nonzero, iteration.dE_dw.values())) > len(iteration.dE_dw)
        for iteration in trace.iterations
    )


def _is_nonzero(x: float) -> bool:
    """Return whether `x` differs from 0 as it is written: as a fraction, or rounded."""
    return abs(x) >= MIN_DIFFERENCE or (abs(x) > 1e-15 and find_denominator(x) != IRRATIONAL)


def find_visible_mistakes(trace: BackpropTrace, keys: Iterable[QuantityKey]) -> VisibleMistakes:
    """Return each mistake with each kind of quantity among `keys` whose answer it changes."""
    answers = {key: trace.get_quantity(key).value for key in keys}
    visible_mistakes = set()
    for name, replay in replay_mistakes(trace).items():
        for key, answer in answers.items():
            is_known = (name, key.kind) in visible_mistakes
            if not is_known and abs(replay.compute_value(key) - answer) >= MIN_DIFFERENCE:
                visible_mistakes.add((name, key.kind))
    return visible_mistakes
