"""`generate_exercises`: variants of a backpropagation that can be computed by hand."""

import base64
import hashlib
import math
import random
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from functools import cached_property
from itertools import islice
from typing import Any, TypedDict, Unpack

from ..losses import LossChoice, Reduction
from ..network import Activations, Network
from ..stepping.keys import QuantityKey
from ..stepping.network.notations import NotationName
from ..stepping.network.trace import TraceForm
from ..utils.validation import validate_integer
from .calculation import Calculation, Givens
from .exactness import IRRATIONAL, MAX_DENOMINATOR, MIN_DIFFERENCE, find_denominator
from .exam import MAX_VARIANTS, Exam, QuestionChoice, Template, select_questions
from .exercise import Exercise
from .exercise_set import ExerciseSet
from .formulas import FormulaTemplate, is_formula
from .networks.template import NetworkTemplate, get_topology

type Answers = tuple[float, ...]
type VisibleMistakes = set[tuple[str, str]]  # a mistake, and a kind of answer that it changes

CALIBRATION_DRAWS = 150  # that determine how many stages can be exact
CALIBRATION_VARIANTS = 6  # that determine which mistakes can be visible
MAX_DRAWS = 3000  # for one variant
MAX_COMPARED_VARIANTS = 12  # for one variant
PREFERRED_SHARED_FRACTION = 0.25  # of the answers, between two variants
MAX_CONFUSABLE_QUESTIONS = 12
FORCED_KINDS = ("xi", "y", "slope")  # ξ = 0 makes these equal in all variants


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

    `architecture` is a string such as "2-2-1", a network whose topology and activations are kept,
    or a formula such as "(a*b + c)^2". `questions` lists quantities ("dE/dw3,1") or phases
    ("forward", "backward", "gradient", "update"), or maps them to points; the default is every
    quantity. Other keywords go to `backprop`. Where fractions are impossible, as with tanh, the
    sheet says how to round.

    >>> generate_exercises("2-2-1", count=3, questions=["E", "dE/dw3,1"])[0]
    Exercise(2-2-1, 2 questions, exact)
    >>> list(generate_exercises("(a*b + c)^2")[0].answers)
    ['u1', 'u2', 'y', 'dy/du2', 'dy/dc', 'dy/du1', 'dy/db', 'dy/da']
    """
    count = validate_integer("count", count, 1, MAX_VARIANTS)
    rng = random.Random(validate_integer("seed", seed, 0))
    max_denominator = validate_integer("max_denominator", max_denominator, 1, MAX_DENOMINATOR)
    settings: dict[str, Any] = {"fractions": True, **options}
    template: Template
    if isinstance(architecture, str) and is_formula(architecture):
        if (activation, output, steepness, sample_count) != ("sigmoid", "sigmoid", 1, 1):
            raise ValueError("a formula takes no activation, output, steepness or sample_count")
        template = FormulaTemplate(architecture, settings)
    else:
        topology = get_topology(architecture, activation, output, steepness)
        template = NetworkTemplate(topology, sample_count, settings)
    generator = _Generator(template, max_denominator, questions, rng)
    variants = generator.select_variants(count)
    content = [(each.givens, each.answers, [*generator.points.values()]) for each in variants]
    exam = Exam(template, generator.points, max_denominator, _compute_fingerprint(content))
    for number, variant in enumerate(variants, 1):
        exam.answer_keys[number] = {key: variant.calculation.get_value(key) for key in exam.points}
    return ExerciseSet(
        Exercise(exam, number, variant.givens, variant.calculation)
        for number, variant in enumerate(variants, 1)
    )


def _compute_fingerprint(content: object) -> str:
    return base64.b32encode(hashlib.sha256(repr(content).encode()).digest()).decode()[:6]


class _Candidate:
    """Its properties are lazy, since most draws are rejected at their first inexact number."""

    def __init__(
        self, givens: Givens, calculation: Calculation, keys: Iterable[QuantityKey]
    ) -> None:
        self.givens, self.calculation, self._keys = givens, calculation, keys

    @cached_property
    def answers(self) -> Answers:
        return _round_answers(map(self.calculation.get_value, self._keys))

    @cached_property
    def magnitude(self) -> float:
        """The largest number, doubled if an update increases the error."""
        magnitude = max(map(abs, map(self.calculation.get_value, self.calculation.keys)))
        return magnitude * (2 if self.calculation.increases_error() else 1)

    def count_exact_stages(self, max_denominator: int) -> int:
        """Return how many stages, from the first, have only denominators within the limit."""
        for count, keys in enumerate(stages := self.calculation.stages):
            if any(find_denominator(self.calculation.get_value(x)) > max_denominator for x in keys):
                return count
        return len(stages)


def _round_answers(numbers: Iterable[float]) -> Answers:
    return tuple(round(x, 8) for x in numbers)  # so that they are equal on every machine


class _Generator:
    """Solves random givens, and selects the best of them.

    What is attainable depends on the template. So calibration draws determine how many stages can
    be exact, how small the numbers can be and which mistakes can be visible. Each variant must
    then attain that.
    """

    def __init__(
        self,
        template: Template,
        max_denominator: int,
        questions: QuestionChoice,
        rng: random.Random,
    ) -> None:
        self._template, self._max_denominator = template, max_denominator
        self._givens = template.draw_givens(max_denominator, rng)
        example = template.solve_givens(next(self._givens))
        self.points = select_questions(example, questions)
        self._preferred_magnitude = example.preferred_magnitude
        self._exact_stage_count = self._measure_exact_stage_count()
        self._used_givens: set[str] = set()
        self._used_answers: set[Answers] = set()
        self._mistaken_answers: set[Answers] = set()
        self._answer_counts: Counter[Hashable] = Counter()

    def select_variants(self, count: int) -> list[_Candidate]:
        examples = [x for _ in range(CALIBRATION_VARIANTS) if (x := self._draw_candidate())]
        expected_mistakes = {*self._find_visible_mistakes(each) for each in examples}
        self._preferred_magnitude = max(
            [self._preferred_magnitude, *(each.magnitude for each in examples)]
        )
        variants: list[_Candidate] = []
        while len(variants) < count:
            if (variant := self._select_best_candidate(expected_mistakes)) is None:
                raise ValueError(
                    f"count={count} needs more distinct variants than the {len(variants)} that "
                    "were found; use a larger network or formula, or a larger max_denominator"
                )
            variants.append(variant)
            self._used_givens.add(str(variant.givens))
            self._used_answers.add(variant.answers)
            self._mistaken_answers.update(self._replay_mistakes(variant))
            self._answer_counts.update(self._list_free_answers(variant))
        return variants

    def _draw_well_posed_candidates(self) -> Iterator[_Candidate]:
        for givens in islice(self._givens, MAX_DRAWS):
            calculation = self._template.solve_givens(givens)
            if calculation.is_well_posed():
                yield _Candidate(givens, calculation, self.points)

    def _measure_exact_stage_count(self) -> int:
        """Return the largest number of exact stages that two of the calibration draws attain."""
        counts, denominators = [], []
        for candidate in islice(self._draw_well_posed_candidates(), CALIBRATION_DRAWS):
            if not candidate.calculation.can_be_exact:
                return 0
            counts.append(candidate.count_exact_stages(self._max_denominator))
            stages, get_value = candidate.calculation.stages, candidate.calculation.get_value
            denominators.append(max(find_denominator(get_value(key)) for key in stages[0]))
            if counts.count(len(stages)) == 2:
                break
        if not counts:
            raise ValueError(
                "no numbers were found that keep each ReLU or max off its kink and most gradients "
                "nonzero; use a smaller network, formula or learning_rate"
            )
        if max(counts) == 0 and min(denominators) != IRRATIONAL:
            raise ValueError(
                f"max_denominator={self._max_denominator} is too small for this exercise, whose "
                f"variants reach the denominator {min(denominators)}; pass at least that"
            )
        return max(sorted(counts)[-2:][0], min(max(counts), 1))

    def _draw_candidate(self) -> _Candidate | None:
        """Return a new variant that is exact enough, preferably with small numbers."""
        max_magnitude = self._preferred_magnitude
        smallest: _Candidate | None = None
        for candidate in self._draw_well_posed_candidates():
            is_exact = (
                candidate.count_exact_stages(self._max_denominator) >= self._exact_stage_count
            )
            if is_exact and str(candidate.givens) not in self._used_givens:
                smallest = min(smallest or candidate, candidate, key=lambda each: each.magnitude)
            if smallest and smallest.magnitude <= max_magnitude:
                break
            max_magnitude *= 1.15
        return smallest

    def _select_best_candidate(self, expected_mistakes: VisibleMistakes) -> _Candidate | None:
        """Return a variant that shows each expected mistake and has new answers, if possible."""
        best, min_penalty = None, math.inf
        for index in range(MAX_COMPARED_VARIANTS):
            is_satisfied = min_penalty <= PREFERRED_SHARED_FRACTION + 0.02 * index
            if is_satisfied or (candidate := self._draw_candidate()) is None:
                break
            penalty = self._measure_shared_fraction(candidate)
            penalty += candidate.answers in self._used_answers
            if penalty < min_penalty:
                penalty += 2 * len(expected_mistakes - self._find_visible_mistakes(candidate))
                penalty += self._is_confusable(candidate) / 2
            if penalty < min_penalty:
                best, min_penalty = candidate, penalty
        return best

    def _is_confusable(self, candidate: _Candidate) -> bool:
        """Return whether an honest mistake in one variant would look like a copy of another."""
        mistaken_answers = self._replay_mistakes(candidate)
        is_mistaken = candidate.answers in self._mistaken_answers
        return is_mistaken or not self._used_answers.isdisjoint(mistaken_answers)

    def _list_free_answers(self, candidate: _Candidate) -> list[Hashable]:
        pairs = zip(self.points, candidate.answers)
        return [(key, answer) for key, answer in pairs if key.kind not in FORCED_KINDS]

    def _measure_shared_fraction(self, candidate: _Candidate) -> float:
        """Return the mean fraction of its answers that an earlier variant has too."""
        counts = [self._answer_counts[answer] for answer in self._list_free_answers(candidate)]
        return sum(counts) / max(len(counts) * len(self._used_givens), 1)

    def _replay_mistakes(self, candidate: _Candidate) -> set[Answers]:
        """Return the answers after each mistake, if they are few enough to equal another key."""
        if len(self.points) > MAX_CONFUSABLE_QUESTIONS:
            return set()
        return {
            _round_answers(map(replay.compute_value, self.points))
            for replay in candidate.calculation.mistake_replays.values()
        }

    def _find_visible_mistakes(self, candidate: _Candidate) -> VisibleMistakes:
        mistakes: VisibleMistakes = set()
        min_difference = MIN_DIFFERENCE / (10 if self._exact_stage_count else 1)
        for name, replay in candidate.calculation.mistake_replays.items():
            for key, answer in zip(self.points, candidate.answers):
                is_known = (name, key.kind) in mistakes
                if not is_known and abs(replay.compute_value(key) - answer) > min_difference:
                    mistakes.add((name, key.kind))
        return mistakes
