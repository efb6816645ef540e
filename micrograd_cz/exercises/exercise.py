"""One variant of an exercise: its numbers, its questions and their points."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from ..nn import MLP, DAGNetwork
from ..stepping.keys import QuantityKey
from ..stepping.network.neuron_form import build_general_formula
from ..stepping.network.steps import PHASES
from ..stepping.network.trace import BackpropTrace
from ..symbolic.expressions import Line
from ..utils.validation import validate_integer
from .answers import Answer
from .grading import grade_answers
from .questions import Question, Questions
from .requirements import find_denominator

type QuestionChoice = str | Iterable[str] | Mapping[str, int] | None

MAX_POINTS = 1000  # of one question


@dataclass(frozen=True, eq=False, repr=False)
class Exercise:
    """`trace` is `backprop(net, x, d, …)`. With several samples, `x` and `d` have a row for each.

    `points` has the points of each question, under its name.
    """

    net: MLP | DAGNetwork
    x: list[float] | list[list[float]]
    d: list[float] | list[list[float]]
    trace: BackpropTrace
    questions: list[Question]
    points: dict[str, int]
    max_denominator: int

    @property
    def answers(self) -> dict[str, float]:
        """The right answer to each question, under the name that `grade_answers` takes."""
        return {question.name: question.value for question in self.questions}

    @cached_property
    def is_exact(self) -> bool:
        """Whether every answer is a fraction with a denominator up to `max_denominator`."""
        return all(find_denominator(q.value) <= self.max_denominator for q in self.questions)

    def count_points(self, answers: Mapping[str, Answer]) -> int:
        """Return the points for `answers`. One that only follows an earlier error earns them too.

        Answers to quantities that were not asked earn nothing, but count as intermediate results.
        """
        if len(answers) == 0:
            return 0
        entries = grade_answers(self.trace, answers).entries
        questions = Questions(self.trace)
        accepted = {
            questions.find_question(n).name for n, x in entries.items() if x.status != "incorrect"
        }
        return sum(self.points.get(name, 0) for name in accepted)

    def __repr__(self) -> str:
        return f"Exercise({describe_exercises([self])})"


def describe_exercises(exercises: Sequence[Exercise]) -> str:
    """Return a summary such as "2-2-1, 5 questions, exact"."""
    count = len(exercises[0].questions)
    questions = "1 question" if count == 1 else f"{count} questions"
    precision = "exact" if all(exercise.is_exact for exercise in exercises) else "rounded"
    return f"{exercises[0].trace.graph.name}, {questions}, {precision}"


def build_error_definition(trace: BackpropTrace) -> list[Line]:
    """Return the formula of one sample's error, since its name leaves open a factor such as ½."""
    key = QuantityKey("E")
    formula = build_general_formula(trace.with_options(form="neuron").get_quantities(key), key)
    return [[formula]] if formula else []


def select_questions(trace: BackpropTrace, choice: QuestionChoice) -> dict[QuantityKey, int]:
    """Return the points of each chosen quantity, in the order of the calculation."""
    questions = Questions(trace)
    keys_by_phase: dict[str, list[QuantityKey]] = {}
    for question in questions:
        if question.key.kind != "running":
            phase = PHASES[questions.equations.trace.get_section(question.key)]
            keys_by_phase.setdefault(phase, []).append(question.key)
    points = {}
    for name, point_count in _assign_points([*keys_by_phase] if choice is None else choice).items():
        phase_name = str(name).strip().casefold()
        if phase_name == "update" and phase_name not in keys_by_phase:
            raise ValueError('questions has "update", which needs a learning_rate; got None')
        for key in keys_by_phase.get(phase_name) or [questions.find_question(name).key]:
            points[key] = validate_integer(f"the points of {name}", point_count, 1, MAX_POINTS)
    if not points:
        raise ValueError("questions must name at least one quantity; got none")
    return {key: points[key] for key in questions.equations.keys if key in points}


def _assign_points(choice: str | Iterable[str] | Mapping[str, int]) -> Mapping[str, int]:
    names = [choice] if isinstance(choice, str) else choice
    if not isinstance(names, Iterable):
        raise TypeError(f'questions must list names such as "dE/dw3,1"; got {choice!r:.60}')
    return names if isinstance(names, Mapping) else dict.fromkeys(names, 1)
