"""One variant of an exam, as a user sees it: its numbers, its sheet and its grading."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from ..documents import render_documents
from ..nn import MLP, DAGNetwork
from ..stepping.keys import QuantityKey
from ..utils.formatting import encode_for_console
from .answers import Answer
from .exam import Variant
from .grading import grade_questions, match_answers
from .grading_report import Grading
from .networks.template import NetworkTemplate
from .sheets import build_sheet


class Exercise(Variant):
    """A variant of an exam. `print` and Jupyter show its sheet, without the answers.

    On a network, `trace` is `backprop(net, x, d, …)`; with several samples, `x` and `d` have a row
    for each. On a formula, `trace` is a `Stepper`, and `x` has the value of each variable.
    """

    @property
    def trace(self) -> Any:
        return self.calculation.trace

    @cached_property
    def net(self) -> MLP | DAGNetwork:
        if not isinstance(self.exam.template, NetworkTemplate):
            raise AttributeError("an exercise on a formula has no net; its graph is trace.root")
        return self.exam.template.build_network(self.givens)

    @property
    def x(self) -> Any:
        return self.givens["x"]

    @property
    def d(self) -> Any:
        return self.givens.get("d")

    def grade_answers(self, answers: Mapping[str, Answer], lang: str | None = None) -> Grading:
        """Grade the questions. A missing answer is blank; one that was not asked is ignored."""
        return self.grade_by_key(
            {q.key: answer for q, answer in match_answers(self.calculation, answers).items()}, lang
        )

    def grade_by_key(self, answers: Mapping[QuantityKey, Answer], lang: str | None) -> Grading:
        return grade_questions(
            self.calculation,
            {question: answers.get(question.key) for question in self.questions},
            lang,
            is_rounded=not self.is_exact,
            answer_keys=self.exam.answer_keys,
        )

    def count_points(self, answers: Mapping[str, Answer]) -> int:
        """Return the points for the answers that are right, or that follow through."""
        return self.grade_answers(answers).points

    def describe_questions(self) -> str:
        count = len(self.questions)
        return f"{self.calculation.name}, {count} question{'s' * (count != 1)}"

    def __repr__(self) -> str:
        return f"Exercise({self.describe_questions()}, {'exact' if self.is_exact else 'rounded'})"

    def __str__(self) -> str:
        return encode_for_console(render_documents([build_sheet(self)], "text", self.style))

    def _repr_html_(self) -> str:
        return render_documents([build_sheet(self)], "html", self.style, standalone=False)
