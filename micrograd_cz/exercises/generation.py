"""`generate_exercises`: variants of a backpropagation that can be computed by hand."""

import random
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import TypedDict, Unpack

from ..losses import LossChoice, Reduction
from ..network import (
    Activations,
    Architecture,
    LayeredNetwork,
    Network,
    NeuronGraph,
)
from ..network.architecture import parse_architecture
from ..nn import MLP, DAGNetwork
from ..stepping.network.backprop import backprop
from ..stepping.network.notations import NotationName
from ..stepping.network.trace import BackpropTrace, TraceForm
from ..utils.validation import validate_integer, validate_positive
from . import requirements
from .construction import Givens, GivensSampler
from .exercise import Exercise, QuestionChoice, select_questions
from .exercise_set import ExerciseSet
from .questions import Questions
from .requirements import VisibleMistakes

MAX_VARIANTS = 500
MAX_DERIVATIVES = 300  # weights × samples × updates, in one variant
CALIBRATION_DRAWS = 150  # that determine how many stages can be exact
CALIBRATION_VARIANTS = 6  # that determine which mistakes can be visible
MAX_DRAWS = 3000  # for one variant
MAX_COMPARED_VARIANTS = 12  # for one variant
PREFERRED_MAGNITUDE = 4.0  # of any number; it grows with each rejected draw


class BackpropOptions(TypedDict, total=False):
    loss: LossChoice
    reduction: Reduction | None
    learning_rate: float | None
    iterations: int
    batch_size: int | None
    momentum: float
    weight_decay: float
    bias: bool
    form: TraceForm
    notation: NotationName
    lang: str
    digits: int | None
    fractions: bool
    general: bool


def generate_exercises(
    architecture: str | Network,
    count: int = 6,
    seed: int = 0,
    activation: Activations = "sigmoid",
    output: str = "sigmoid",
    questions: QuestionChoice = None,
    *,
    steepness: float = 1,
    max_denominator: int = 64,
    sample_count: int = 1,
    **options: Unpack[BackpropOptions],
) -> ExerciseSet:
    """Return `count` distinct variants, whose numbers are fractions up to `max_denominator`.

    `architecture` is a string such as "2-2-1", or a network whose topology and activations are
    kept. `questions` lists quantities ("dE/dw3,1") or phases ("forward", "backward", "gradient",
    "update"), or maps them to points; the default is every quantity. Other keywords go to
    `backprop`. Where fractions are impossible, as with tanh, the sheet says how to round.

    >>> exercises = generate_exercises("2-2-1", count=3, questions=["E", "dE/dw3,1"])
    >>> exercises[0]
    Exercise(2-2-1, 2 questions, exact)
    >>> exercises[0].answers["E"]
    0.125
    """
    count = validate_integer("count", count, 1, MAX_VARIANTS)
    rng = random.Random(validate_integer("seed", seed, 0))
    limit = validate_integer("max_denominator", max_denominator, 1, requirements.MAX_DENOMINATOR)
    pass_count = validate_integer("sample_count", sample_count)
    pass_count *= validate_integer("iterations", options.get("iterations", 1))
    template = _make_template(architecture, activation, output, steepness, pass_count)
    options.setdefault("fractions", True)
    generator = _Generator(template, sample_count, limit, questions, options, rng)
    return ExerciseSet(generator.iterate_exercises(count))


def _make_template(
    architecture: object, activation: Activations, output: str, steepness: float, pass_count: int
) -> Architecture | NeuronGraph:
    template: Architecture | NeuronGraph
    if isinstance(architecture, str):
        nin, *nouts = parse_architecture(architecture)
        template = Architecture.from_sizes(nin, nouts, activation, output, steepness)
    elif not isinstance(architecture, Network):
        raise TypeError(
            f'architecture must be a string such as "2-2-1", or a network; got {architecture!r:.60}'
        )
    elif (activation, output, steepness) != ("sigmoid", "sigmoid", 1):
        raise ValueError("a network keeps its activations; omit activation, output and steepness")
    elif isinstance(architecture, LayeredNetwork) and not architecture.get_unsupported_reason():
        template = architecture.architecture
    else:
        template = architecture.graph
    if (derivative_count := template.weight_count * pass_count) > MAX_DERIVATIVES:
        raise ValueError(
            f"an exercise has at most {MAX_DERIVATIVES} derivatives (weights × samples × updates); "
            f"got {derivative_count:,}"
        )
    return template


@dataclass(frozen=True)
class _Candidate:
    """The givens of a variant, with its network and its solution."""

    givens: Givens
    net: MLP | DAGNetwork
    trace: BackpropTrace

    @cached_property
    def stages(self) -> list[list[float]]:
        return requirements.collect_stages(self.trace)

    @cached_property
    def magnitude(self) -> float:
        """The largest number, doubled if an update increases the error."""
        is_increasing = any((each.new_E or 0) > each.E for each in self.trace.iterations)
        return max(abs(x) for stage in self.stages for x in stage) * (2 if is_increasing else 1)

    @property
    def givens_key(self) -> Hashable:
        return str(self.givens)

    @property
    def gradient_key(self) -> Hashable:
        return tuple(self.trace.iterations[0].dE_dw.values())


class _Generator:
    """Verifies constructed givens with `backprop`, and selects the best of them.

    What is attainable depends on the network and the options. So calibration draws determine how
    many stages can be exact, how small the numbers can be and which mistakes can be visible. Each
    variant must then attain that.
    """

    def __init__(
        self,
        template: Architecture | NeuronGraph,
        sample_count: int,
        max_denominator: int,
        questions: QuestionChoice,
        options: BackpropOptions,
        rng: random.Random,
    ) -> None:
        self.template, self.max_denominator, self.options = template, max_denominator, options
        self.graph = template if isinstance(template, NeuronGraph) else template.graph
        graph = self.graph if options.get("bias", True) else self.graph.without_biases()
        rate = options.get("learning_rate")
        scale = 1.0 if rate is None else validate_positive("learning_rate", rate)
        is_coupled = sample_count > 1 or options.get("iterations", 1) > 1
        self.sampler = GivensSampler(graph, sample_count, max_denominator, scale, is_coupled, rng)
        self.points = select_questions(
            self._build_candidate(self.sampler.draw_givens()).trace, questions
        )
        self.preferred_magnitude = PREFERRED_MAGNITUDE
        self.exact_stage_count = self._measure_exact_stage_count()

    def iterate_exercises(self, count: int) -> Iterator[Exercise]:
        candidates = [
            each
            for _ in range(CALIBRATION_VARIANTS)
            if (each := self._draw_suitable_candidate(set()))
        ]
        expected_mistakes = {*self._find_visible_mistakes(each) for each in candidates}
        self.preferred_magnitude = max(
            [PREFERRED_MAGNITUDE, *(each.magnitude for each in candidates)]
        )
        used_keys: set[Hashable] = set()
        for index in range(count):
            candidate = self._select_best_candidate(used_keys, expected_mistakes)
            if candidate is None:
                raise ValueError(
                    f"count={count} needs more distinct variants than the {index} that were found; "
                    "use a larger network"
                )
            used_keys |= {candidate.givens_key, candidate.gradient_key}
            yield self._to_exercise(candidate)

    def _build_candidate(self, givens: Givens) -> _Candidate:
        weights = dict.fromkeys(self.graph.iterate_edges(), 0.0) | givens.weights
        net = (
            DAGNetwork.from_graph(self.graph, weights)
            if isinstance(self.template, NeuronGraph)
            else MLP.from_architecture(self.template, self.graph.to_matrices(weights))
        )
        return _Candidate(givens, net, backprop(net, givens.X, givens.D, **self.options))

    def _draw_candidates(self, draw_count: int) -> Iterator[_Candidate]:
        candidates = (self._build_candidate(self.sampler.draw_givens()) for _ in range(draw_count))
        return (each for each in candidates if requirements.is_well_posed(each.trace))

    def _count_exact_stages(self, candidate: _Candidate) -> int:
        return requirements.count_exact_stages(candidate.stages, self.max_denominator)

    def _measure_exact_stage_count(self) -> int:
        """Return the largest number of exact stages that two of the calibration draws attain."""
        candidates: list[_Candidate] = []
        counts: list[int] = []
        for candidate in islice(self._draw_candidates(MAX_DRAWS), CALIBRATION_DRAWS):
            if not requirements.has_rational_activations(self.graph):
                return 0
            candidates.append(candidate)
            counts.append(self._count_exact_stages(candidate))
            if counts.count(len(candidate.stages)) == 2:
                break
        if not candidates:
            raise ValueError(
                f"no weights were found for the {self.graph.name} network that keep each ReLU off "
                "its kink and most gradients nonzero; use fewer layers, or a smaller learning_rate"
            )
        if max(counts) == 0:
            denominators = (
                requirements.find_max_denominator(each.stages[0]) for each in candidates
            )
            if (denominator := min(denominators)) != requirements.IRRATIONAL:
                raise ValueError(
                    f"max_denominator={self.max_denominator} is too small for this network, whose "
                    f"variants reach the denominator {denominator}; pass at least that"
                )
        return max(sorted(counts)[-2:][0], min(max(counts), 1))

    def _draw_suitable_candidate(self, used_keys: set[Hashable]) -> _Candidate | None:
        """Return a new variant that is exact enough, preferably with small numbers."""
        max_magnitude = self.preferred_magnitude
        smallest: _Candidate | None = None
        for candidate in self._draw_candidates(MAX_DRAWS):
            is_exact = self._count_exact_stages(candidate) >= self.exact_stage_count
            if is_exact and candidate.givens_key not in used_keys:
                smallest = min(smallest or candidate, candidate, key=lambda each: each.magnitude)
            if smallest and smallest.magnitude <= max_magnitude:
                break
            max_magnitude *= 1.15
        return smallest

    def _select_best_candidate(
        self, used_keys: set[Hashable], expected_mistakes: VisibleMistakes
    ) -> _Candidate | None:
        """Return a variant that shows each expected mistake and has a new gradient, if possible."""
        best, min_penalty = None, len(expected_mistakes) * 2 + 2
        for _ in range(MAX_COMPARED_VARIANTS):
            if min_penalty == 0 or (candidate := self._draw_suitable_candidate(used_keys)) is None:
                break
            hidden_mistakes = expected_mistakes - self._find_visible_mistakes(candidate)
            penalty = 2 * len(hidden_mistakes) + (candidate.gradient_key in used_keys)
            if penalty < min_penalty:
                best, min_penalty = candidate, penalty
        return best

    def _find_visible_mistakes(self, candidate: _Candidate) -> VisibleMistakes:
        return requirements.find_visible_mistakes(candidate.trace, self.points)

    def _to_exercise(self, candidate: _Candidate) -> Exercise:
        X, D = candidate.givens.X, candidate.givens.D
        x, d = (X, D) if len(X) > 1 else (X[0], D[0])
        questions = list(map(Questions(candidate.trace).get_question, self.points))
        points = {question.name: self.points[question.key] for question in questions}
        return Exercise(
            candidate.net, x, d, candidate.trace, questions, points, self.max_denominator
        )
