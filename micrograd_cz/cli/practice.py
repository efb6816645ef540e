"""The dialog of `micrograd-cz practice`: ask for each number, and grade it at once."""

import shutil
import textwrap

from ..exercises.answers import parse_answer
from ..exercises.exercise import build_error_definition
from ..exercises.grading import grade_answers
from ..exercises.questions import Question, Questions
from ..stepping.network.trace import BackpropTrace
from ..symbolic.style import Style
from ..symbolic.text import TERMINAL_WIDTH, to_text
from ..utils.formatting import encode_for_console, truncate_text

MAX_ECHOED_LENGTH = 20


def run_practice_session(trace: BackpropTrace, next_seed: int | None = None) -> None:
    style, questions = trace.style, Questions(trace)
    _print_text(trace.get_title(style))
    givens = *build_error_definition(trace), *trace.get_given_lines(style)
    for line in (*trace.get_settings(style), *givens):
        _print_text(to_text(line, style, width=TERMINAL_WIDTH))
    _print_text(f"\n{style.translate('exercises.instructions')}\n")
    answers: dict[str, str] = {}
    for question in questions:
        if (answer := _read_answer(question, style)) is None:
            break
        if answer:
            answers[question.name] = answer
            feedback = grade_answers(trace, answers).entries[question.name].feedback
        else:
            feedback = questions.equations.format_equation(question.key)
        _print_text(feedback)
    if answers:
        _print_text(f"\n{grade_answers(trace, answers).to_text()}")
        if unanswered_count := len(questions) - len(answers):
            _print_text(style.translate("exercises.unanswered", unanswered_count, len(questions)))
    if next_seed is not None:
        _print_text(style.translate("exercises.next exercise", next_seed))


def _read_answer(question: Question, style: Style) -> str | None:
    """Return a readable number, "" to show the solution, or None to quit."""
    while True:
        try:
            answer = input(encode_for_console(f"{question.label} = ")).strip()
        except EOFError:
            print()
            return None
        if answer.lower() in ("q", "quit"):
            return None
        try:
            if answer:
                parse_answer(question.name, answer, question.value, style.lang)
        except ValueError:
            echo = truncate_text(answer, MAX_ECHOED_LENGTH)
            _print_text(style.translate("exercises.unreadable", echo))
        else:
            return answer


def _print_text(text: str) -> None:
    for line in text.split("\n"):
        print(encode_for_console(textwrap.fill(line, shutil.get_terminal_size().columns)))
