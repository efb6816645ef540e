"""`grade_answers`: mark a solution by hand, with follow-through and the cause of each error."""

import math
from collections.abc import Mapping
from functools import cache, partial
from itertools import product
from typing import Any

from ..checking.networks.trace_replay import RELATIVE_NOISE, TraceReplay
from ..stepping.graph.stepper import Stepper
from ..stepping.keys import QuantityKey
from ..stepping.network.trace import BackpropTrace
from .answers import Answer, is_match, parse_answer
from .calculation import Calculation, Question
from .fairness import AnswerKeys, Numbers, require_full_precision, withhold_follow_through
from .formulas import FormulaCalculation
from .grading_report import AnswerStatus, GradedAnswer, Grading
from .networks.calculation import NetworkCalculation

MIN_WORKING_DIGITS = 3  # with fewer, rounded intermediate results can be arbitrarily far off
MAX_ERROR_GROWTH = 50  # in units of the last digit; a larger error is not one of rounding
MAX_GUARD_DIGITS = 2  # kept in the calculation beyond those of an answer, as exam sheets ask


def grade_answers(
    trace: BackpropTrace | Stepper, answers: Mapping[str, Answer], *, lang: str | None = None
) -> Grading:
    """Grade answers for any of the quantities of `trace`, a result of `backprop` or a `Stepper`.

    An answer that is right given the student's own earlier answers is not penalized again. Names
    are like "xi3", "dE/dw3,1" or "∂E/∂w₃₁", and numbers like -0.0625, "−0,062" or "-1/16".

    >>> from micrograd_cz import MLP, backprop
    >>> trace = backprop(MLP.from_weights([[[0, 2]]], output="identity"), 3, 1)
    >>> result = grade_answers(trace, {"E": "12,5", "dE/dy2": -5, "dE/dw2,1": -15})
    >>> [entry.status for entry in result.entries.values()], result.entries["dE/dy2"].mistake
    (['correct', 'incorrect', 'follow_through'], 'flipped_sign')
    """
    calculation = to_calculation(trace)
    if not (questions := match_answers(calculation, answers)):
        raise ValueError("answers must have at least one entry; got none")
    return grade_questions(calculation, questions, lang)


def to_calculation(trace: BackpropTrace | Stepper) -> Calculation:
    if not isinstance(trace, BackpropTrace | Stepper):
        raise TypeError(f"trace must be a result of backprop, or a Stepper; got {trace!r:.60}")
    return FormulaCalculation(trace) if isinstance(trace, Stepper) else NetworkCalculation(trace)


def match_answers(
    calculation: Calculation, answers: Mapping[str, Answer]
) -> dict[Question, Answer]:
    """Return the answers in the order of the calculation. Each question has the name as typed."""
    if not callable(getattr(answers, "items", None)):
        raise TypeError(f"answers must be a dict such as {{'y3': '1/2'}}; got {answers!r:.60}")
    names: dict[QuantityKey, str] = {}
    for name, _ in answers.items():
        if (key := calculation.find_question(name).key) in names:
            raise ValueError(f"{names[key]!r} and {name!r} name the same quantity; give it once")
        names[key] = name
    return {
        Question(key, calculation.get_value(key), names[key]): answers[names[key]]
        for key in calculation.sort_keys(names)
    }


def grade_questions(
    calculation: Calculation,
    answers: Mapping[Question, Answer],
    lang: str | None = None,
    *,
    is_rounded: bool = False,
    answer_keys: AnswerKeys = frozendict(),
) -> Grading:
    """Grade `answers`, which are in order. `answer_keys` are those that could have been copied."""
    style = calculation.trace.style.override(lang=lang)
    numbers = {
        question.key: require_full_precision(calculation, question.key, number, bool(answer_keys))
        for question, answer in answers.items()
        if (number := parse_answer(question.name, answer, question.value, style.lang))
    }
    grader = _Grader(calculation, numbers)
    entries = {
        question.name: GradedAnswer(
            question.key,
            str(answer).strip() if question.key in numbers else "",
            question.value,
            question.points,
            *grader.grade_answer(question),
            calculation,
            style,
            is_rounded,
        )
        for question, answer in answers.items()
    }
    variant, is_withheld = withhold_follow_through(
        calculation, entries.values(), numbers, answer_keys
    )
    return Grading(entries, variant, is_withheld, style)


class _Grader:
    """Grades the answers in the calculation's order.

    A student continues either with a number as written, or with the unrounded one behind it. So
    each equation is replayed on both, and an answer may lie anywhere between the two results.
    """

    def __init__(self, calculation: Calculation, numbers: Numbers) -> None:
        self._calculation, self._numbers = calculation, numbers
        self._equations = calculation.equations
        self._written = {key: number.value for key, number in numbers.items()}
        self._unrounded = dict(self._written)
        self._magnitude = max([1, *map(abs, self._written.values())])
        self._departures: dict[QuantityKey, float] = {}  # the answers that do not follow
        self._get_replays = cache(self._make_replays)
        self._get_rounding_replays = cache(self._make_rounding_replays)
        self._get_match_count = cache(self._count_reproduced_answers)

    def _make_replays(self, change: Any) -> list[TraceReplay]:
        return [TraceReplay(self._equations, x, change) for x in (self._unrounded, self._written)]

    def _make_rounding_replays(
        self, number_format: str, has_guard_digits: bool
    ) -> list[TraceReplay]:
        """Return a replay for each way to round: ties up or down, and ∂E/∂ξ_j rounded or not."""

        def round_value(
            tie_factor: float, rounds_deltas: bool, key: QuantityKey, x: float
        ) -> float:
            is_rounded = rounds_deltas or key.kind != "dE_dxi"
            return float(format(x * tie_factor, number_format)) if is_rounded else x

        answers = self._departures if has_guard_digits else self._written
        return [
            TraceReplay(self._equations, answers, round_value=partial(round_value, *options))
            for options in product((1 - RELATIVE_NOISE, 1 + RELATIVE_NOISE), (False, True))
        ]

    def _replay_equation(self, key: QuantityKey, change: Any = None) -> list[float]:
        count = 1 if self._unrounded == self._written else 2
        return [replay.compute_value(key) for replay in self._get_replays(change)[:count]]

    def grade_answer(self, question: Question) -> tuple[AnswerStatus, list[str], float]:
        """Return the status, the mistakes, and the result of the student's earlier answers."""
        key, expected = question.key, question.value
        if (number := self._numbers.get(key)) is None:
            return "blank", [], expected
        is_correct = is_match(number, [expected])
        results = [expected] if is_correct and not self._departures else self._replay_equation(key)
        result = results[0]
        if is_match(number, results) or (not is_correct and self._has_rounded_intermediates(key)):
            self._unrounded[key] = result
            return "correct" if is_correct or result == expected else "follow_through", [], result
        if is_correct:
            self._unrounded[key] = self._departures[key] = expected
            return "correct", [], result
        self._departures[key] = number.value
        if changes := self._find_changes(key):
            self._unrounded[key] = self._replay_equation(key, changes[0])[0]
        mistakes = dict.fromkeys(self._calculation.changes[change] for change in changes)
        return "incorrect", [*mistakes], result

    def _has_rounded_intermediates(self, key: QuantityKey) -> bool:
        """Return whether the answer results from rounding each step to its digits, or more."""
        number = self._numbers[key]
        if number.significant_digits is None or not 0 < number.resolution < math.inf:
            return False
        digit_counts = {"f": -round(math.log10(number.resolution)), "g": number.significant_digits}
        unit = self._magnitude * 10.0 ** -max(MIN_WORKING_DIGITS, min(digit_counts.values()))
        if abs(number.value - self._replay_equation(key)[0]) > MAX_ERROR_GROWTH * unit:
            return False
        replay_groups = (
            self._get_rounding_replays(f".{count + guard_digits}{kind}", guard_digits > 0)
            for guard_digits in range(MAX_GUARD_DIGITS + 1)
            for kind, count in digit_counts.items()
            if count + guard_digits >= MIN_WORKING_DIGITS
        )
        return any(
            is_match(number, [replay.compute_rounded_value(key) for replay in replays])
            for replays in replay_groups
        )

    def _find_changes(self, key: QuantityKey) -> list[Any]:
        """Return the changes that reproduce this answer and the most others, common forms first."""
        names, number = self._calculation.changes, self._numbers[key]
        replayed_keys = self._collect_replayed_keys(key)
        changes = [
            change
            for change, changed_keys in self._calculation.changed_keys.items()
            if not replayed_keys.isdisjoint(changed_keys)
            and is_match(number, self._replay_equation(key, change))
        ]
        if len({names[change] for change in changes}) > 1:
            max_count = max(map(self._get_match_count, changes))
            changes = [change for change in changes if self._get_match_count(change) == max_count]
        return changes

    def _collect_replayed_keys(self, key: QuantityKey) -> set[QuantityKey]:
        """Return `key`, and the operands through which a mistake can change its replay."""
        keys, stack = {key}, [key]
        while stack:
            for operand in self._equations.get_definition(stack.pop()).operand_keys:
                # A student can write σ′ correctly, and then omit it.
                if operand not in keys and (
                    operand not in self._numbers or operand.kind == "slope"
                ):
                    keys.add(operand)
                    stack.append(operand)
        return keys

    def _count_reproduced_answers(self, change: Any) -> int:
        _, replay = self._get_replays(change)
        return sum(
            is_match(number, [replay.compute_value(key)]) for key, number in self._numbers.items()
        )
