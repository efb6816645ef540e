"""The dialog of `micrograd-cz practice`: ask for each number, and grade it at once."""

import shutil
import textwrap

from ..exercises.answers import parse_answer
from ..exercises.calculation import Calculation, Question
from ..exercises.grading import grade_questions
from ..symbolic.style import Style
from ..symbolic.text import TERMINAL_WIDTH, to_text
from ..utils.formatting import encode_for_console, truncate_text

MAX_ECHOED_LENGTH = 20


def run_practice_session(calculation: Calculation, next_seed: int | None = None) -> None:
    style, keys = calculation.trace.style, calculation.default_keys
    _print_text(calculation.trace.get_title(style))
    for line in filter(None, calculation.build_given_lines(keys, style)):
        _print_text(to_text(line, style, width=TERMINAL_WIDTH))
    _print_text(f"\n{style.translate('exercises.instructions')}\n")
    answers: dict[Question, str] = {}
    for question in map(calculation.get_question, keys):
        label = calculation.format_label(question.key, style)
        if (answer := _read_answer(question, label, style)) is None:
            break
        if answer:
            answers[question] = answer
            grading = grade_questions(calculation, answers)
            _print_text(grading.entries[question.name].feedback)
        else:
            _print_text(
                to_text(calculation.get_solution(question.key, style), style, TERMINAL_WIDTH)
            )
    if answers:
        _print_text(f"\n{grading.to_text()}")
        if unanswered_count := len(keys) - len(answers):
            _print_text(style.translate("exercises.unanswered", unanswered_count, len(keys)))
    if next_seed is not None:
        _print_text(style.translate("exercises.next exercise", next_seed))


def _read_answer(question: Question, label: str, style: Style) -> str | None:
    """Return a readable number, "" to show the solution, or None to quit."""
    while True:
        try:
            answer = input(encode_for_console(f"{label} = ")).strip()
        except EOFError:
            print()
            return None
        if answer.lower() in ("q", "quit"):
            return None
        try:
            parse_answer(question.name, answer, question.value, style.lang)
        except ValueError:
            echo = truncate_text(answer, MAX_ECHOED_LENGTH)
            _print_text(style.translate("exercises.unreadable", echo))
        else:
            return answer


def _print_text(text: str) -> None:
    for line in text.split("\n"):
        print(encode_for_console(textwrap.fill(line, shutil.get_terminal_size().columns)))
