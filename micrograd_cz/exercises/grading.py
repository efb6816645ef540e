"""`grade_answers`: mark a solution by hand, with follow-through and the cause of each error."""

import math
from collections.abc import Mapping
from functools import cache, partial
from itertools import product
from typing import Any

from ..checking.networks.mistakes import CHANGES, Change, get_form_rank
from ..checking.networks.trace_replay import RELATIVE_NOISE, TraceEquations, TraceReplay
from ..stepping.keys import QuantityKey
from ..stepping.network.trace import BackpropTrace
from ..utils.numbers import ParsedNumber
from .answers import Answer, is_match, parse_answer
from .grading_report import AnswerStatus, GradedAnswer, Grading, format_feedback
from .questions import Question, Questions

MIN_WORKING_DIGITS = 3  # with fewer, rounded intermediate results can be arbitrarily far off
MAX_GUARD_DIGITS = 2  # kept in the calculation beyond those of an answer, as exam sheets ask


def grade_answers(trace: BackpropTrace, answers: Mapping[str, Answer]) -> Grading:
    """Grade answers for any of the quantities of `trace`, a result of `backprop`.

    An answer that is right given the student's own earlier answers is not penalized again. Names
    are like "xi3", "dE/dw3,1" or "∂E/∂w₃₁", and numbers like -0.0625, "−0,062" or "-1/16".

    >>> from micrograd_cz import MLP, backprop
    >>> trace = backprop(MLP.from_weights([[[0, 2]]], output="identity"), 3, 1)
    >>> result = grade_answers(trace, {"E": "12,5", "dE/dy2": -5, "dE/dw2,1": -15})
    >>> [entry.status for entry in result.entries.values()], result.entries["dE/dy2"].mistake
    (['correct', 'incorrect', 'follow_through'], 'flipped_sign')
    """
    questions = Questions(trace)
    if not callable(getattr(answers, "items", None)):
        raise TypeError(f"answers must be a dict such as {{'y3': '1/2'}}; got {answers!r:.60}")
    if len(answers) == 0:
        raise ValueError("answers must have at least one entry; got none")
    submissions: dict[QuantityKey, tuple[str, Answer, Question]] = {}
    for name, answer in answers.items():
        question = questions.find_question(name)
        if question.key in submissions:
            other_name = submissions[question.key][0]
            raise ValueError(f"{other_name!r} and {name!r} name the same quantity; give it once")
        submissions[question.key] = name, answer, question
    numbers = {
        key: parse_answer(name, answer, question.value, trace.style.lang)
        for key, (name, answer, question) in submissions.items()
    }
    grader, entries = _Grader(questions.equations, numbers), {}
    for key in sorted(submissions, key=questions.equations.keys.__getitem__):
        name, answer, question = submissions[key]
        entries[name] = grader.grade_answer(question, str(answer).strip())
    return Grading(entries, trace.style)


class _Grader:
    """Grades the answers in the trace's order.

    A student continues either with a number as written, or with the unrounded one behind it. So
    each equation is replayed on both, and an answer may lie anywhere between the two results.
    """

    def __init__(
        self, equations: TraceEquations, numbers: Mapping[QuantityKey, ParsedNumber]
    ) -> None:
        self._equations, self._numbers = equations, numbers
        self._written = {key: number.value for key, number in numbers.items()}
        self._unrounded = dict(self._written)
        self._incorrect: dict[QuantityKey, float] = {}
        self._get_replays = cache(self._make_replays)
        self._get_rounding_replays = cache(self._make_rounding_replays)
        self._get_match_count = cache(self._count_reproduced_answers)

    def _make_replays(self, change: Change[Any] | None) -> list[TraceReplay]:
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

        answers = self._incorrect if has_guard_digits else self._written
        return [
            TraceReplay(self._equations, answers, round_value=partial(round_value, *options))
            for options in product((1 - RELATIVE_NOISE, 1 + RELATIVE_NOISE), (False, True))
        ]

    def _replay_equation(self, key: QuantityKey, change: Change[Any] | None = None) -> list[float]:
        return [replay.compute_value(key) for replay in self._get_replays(change)]

    def grade_answer(self, question: Question, answer_text: str) -> GradedAnswer:
        key, expected, number = question.key, question.value, self._numbers[question.key]
        is_correct = is_match(number, [expected])
        results = [expected] if is_correct and not self._incorrect else self._replay_equation(key)
        follow_through_value, changes = results[0], []
        status: AnswerStatus = "correct"
        if is_match(number, results) or (not is_correct and self._has_rounded_intermediates(key)):
            self._unrounded[key] = follow_through_value
            if not is_correct and follow_through_value != expected:
                status = "follow_through"
        elif is_correct:
            self._unrounded[key] = expected
        else:
            status, changes = "incorrect", self._find_changes(key)
            self._incorrect[key] = number.value
            if changes:
                self._unrounded[key] = self._replay_equation(key, changes[0])[0]
        mistakes = list(dict.fromkeys(CHANGES[change] for change in changes))
        feedback = format_feedback(
            status,
            mistakes,
            expected,
            follow_through_value,
            self._equations.format_equation(key) if status == "incorrect" else "",
            self._equations.trace.style,
        )
        return GradedAnswer(question.label, answer_text, expected, status, mistakes, feedback)

    def _has_rounded_intermediates(self, key: QuantityKey) -> bool:
        """Return whether the answer results from rounding each step to its digits, or more."""
        number = self._numbers[key]
        if number.significant_digits is None or not 0 < number.resolution < math.inf:
            return False
        digit_counts = {"f": -round(math.log10(number.resolution)), "g": number.significant_digits}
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

    def _find_changes(self, key: QuantityKey) -> list[Change[Any]]:
        """Return the changes that reproduce this answer and the most others, common forms first."""
        changes = [
            c for c in CHANGES if is_match(self._numbers[key], self._replay_equation(key, c))
        ]
        if len({CHANGES[change] for change in changes}) > 1:
            max_count = max(map(self._get_match_count, changes))
            changes = [change for change in changes if self._get_match_count(change) == max_count]
        return sorted(changes, key=get_form_rank)

    def _count_reproduced_answers(self, change: Change[Any]) -> int:
        _, replay = self._get_replays(change)
        return sum(
            is_match(number, [replay.compute_value(key)]) for key, number in self._numbers.items()
        )
