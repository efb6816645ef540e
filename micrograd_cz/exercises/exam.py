"""An exam's questions with their points, and its variants with their answers."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from ..stepping.keys import QuantityKey
from ..utils.validation import validate_integer
from .calculation import Calculation, Givens
from .exactness import find_denominator, format_answer
from .formulas import FormulaTemplate
from .networks.template import NetworkTemplate

type Template = NetworkTemplate | FormulaTemplate  # an exercise without its numbers
type QuestionChoice = str | Iterable[str] | Mapping[str, int] | None

MAX_VARIANTS = 500
MAX_POINTS = 1000  # of one question


@dataclass(frozen=True, eq=False)
class Exam:
    """What the variants share. A slice of them keeps its exam, and so its sheets do not change."""

    template: Template
    points: dict[QuantityKey, int]
    max_denominator: int
    fingerprint: str
    answer_keys: dict[int, dict[QuantityKey, float]] = field(default_factory=dict)  # by variant


class Variant:
    """Variant `number` of `exam`, counted from 1. `calculation` is the solution of `givens`."""

    def __init__(self, exam: Exam, number: int, givens: Givens, calculation: Calculation) -> None:
        self.exam, self.number, self.givens, self.calculation = exam, number, givens, calculation
        self.questions = [calculation.get_question(*item) for item in exam.points.items()]
        self.style = replace(calculation.trace.style, max_terms=None)

    @property
    def answers(self) -> dict[str, float]:
        """The right answer to each question, under its name."""
        return {question.name: question.value for question in self.questions}

    @property
    def points(self) -> dict[str, int]:
        return {question.name: question.points for question in self.questions}

    @cached_property
    def is_exact(self) -> bool:
        """Whether every answer is a fraction with a denominator up to `max_denominator`."""
        return max(map(find_denominator, self.answers.values())) <= self.exam.max_denominator

    def format_answer(self, x: float) -> str:
        return format_answer(x, self.style, not self.is_exact)


def select_questions(calculation: Calculation, choice: QuestionChoice) -> dict[QuantityKey, int]:
    """Return the points of each chosen quantity, in the order of the calculation."""
    keys_by_phase: dict[str, list[QuantityKey]] = {}
    for key in calculation.default_keys:
        if key.kind != "running":
            keys_by_phase.setdefault(calculation.get_phase(key), []).append(key)
    names = [*keys_by_phase] if choice is None else [choice] if isinstance(choice, str) else choice
    if not isinstance(names, Iterable):
        raise TypeError(f'questions must list names such as "dE/dw3,1"; got {choice!r:.60}')
    points = {}
    for name, count in (names if isinstance(names, Mapping) else dict.fromkeys(names, 1)).items():
        phase = str(name).strip().casefold()
        if phase == "update" and phase not in keys_by_phase:
            raise ValueError('questions has "update", which needs a network and a learning_rate')
        for key in keys_by_phase.get(phase) or [calculation.find_question(name).key]:
            points[key] = validate_integer(f"the points of {name}", count, 1, MAX_POINTS)
    if not points:
        raise ValueError("questions must name at least one quantity; got none")
    for key in points:  # a table names each question, so two must not look alike, as x1 and x_1 do
        calculation.find_question(calculation.format_name(key))
    return {key: points[key] for key in calculation.sort_keys(points)}
