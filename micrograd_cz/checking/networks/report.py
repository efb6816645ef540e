"""The result of `diagnose_gradient`."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import takewhile
from typing import Literal, NamedTuple

from ...symbolic.style import Style
from ..tables import MAX_ROWS, CheckReport, format_mistake_name
from .mistakes import MISTAKES
from .search import Scope


class LayerResult(NamedTuple):
    name: str
    wrong_weights: tuple[int, int]  # the number of wrong entries, and of all entries
    wrong_biases: tuple[int, int]
    max_error: float
    note: str  # a sentence about the layer's gradient, or ""

    @property
    def status(self) -> Literal["pass", "fail"]:
        return "fail" if self.wrong_weights[0] or self.wrong_biases[0] else "pass"


class MistakeInstance(NamedTuple):
    name: str
    layer: Scope  # an index into `Diagnosis.layers`, "hidden", or None for all layers
    correct_equation: str
    wrong_equation: str


type MistakeSet = tuple[MistakeInstance, ...]  # mistakes that together reproduce the gradient


@dataclass(frozen=True, repr=False)
class Diagnosis(CheckReport):
    """Several `explanations` are alternatives that fit these data equally."""

    section = "diagnosis"
    layers: list[LayerResult]
    explanations: list[MistakeSet]
    notes: list[str]
    style: Style
    has_known_cause: bool  # of a wrong gradient: a mistake, or another argument
    is_update_wrong: bool = False

    @property
    def status(self) -> Literal["pass", "fail"]:
        return "pass" if self.last_correct_layer == 0 and not self.is_update_wrong else "fail"

    @property
    def mistakes(self) -> list[str]:
        """The names of the mistakes that reproduce the gradient, in the order of the catalog."""
        names = {mistake.name for explanation in self.explanations for mistake in explanation}
        return [name for name in MISTAKES if name in names]

    @property
    def is_ambiguous(self) -> bool:
        return len(self.explanations) > 1

    @property
    def last_correct_layer(self) -> int | None:
        """The index of the last layer before the backward pass goes wrong. None at the output."""
        indices = reversed(range(len(self.layers)))
        return min(takewhile(lambda i: self.layers[i].status == "pass", indices), default=None)

    def format_causes(self) -> str:
        alternatives = [
            self._translate("and").join(
                dict.fromkeys(format_mistake_name(m.name, self.style) for m in explanation)
            )
            for explanation in self.explanations
        ]
        return self._translate("or").join(alternatives) or self._translate("unknown")

    def _format_title(self) -> str:
        # pytest abbreviates a failed `assert report` to about this line.
        return self._translate(self.status, self.format_causes())

    def _format_header(self) -> dict[str, str]:
        return dict(zip(self._translate("header").split("|"), "<<<>"))

    def _select_shown_layers(self) -> list[LayerResult]:
        """Return the layers around the first wrong one in the backward pass."""
        boundary = len(self.layers) if self.last_correct_layer is None else self.last_correct_layer
        start = max(min(boundary + 1, len(self.layers)) - MAX_ROWS, 0)
        return self.layers[start : start + MAX_ROWS]

    def _format_rows(self) -> Iterable[tuple[list[str], bool]]:
        for layer in self._select_shown_layers():
            counts = [
                self._translate("wrong" if wrong else "correct" if count else "none", wrong, count)
                for wrong, count in (layer.wrong_weights, layer.wrong_biases)
            ]
            error = self.style.format_number(layer.max_error, 2)
            yield [layer.name, *counts, error], layer.status == "fail"

    def _format_remarks(self) -> Iterable[str]:
        if len(self.layers) > MAX_ROWS:
            yield self._translate("more", len(self.layers) - MAX_ROWS)
        if self.is_ambiguous:
            yield self._translate("ambiguous", len(self.explanations))
        for number, explanation in enumerate(self.explanations, 1):
            if self.is_ambiguous:
                yield self._translate("explanation", number)
            for mistake in explanation:
                yield from self._format_mistake(mistake)
        if not self.has_known_cause:
            if (index := self.last_correct_layer) is None:
                yield self._translate("wrong output", self.layers[-1].name)
            elif index > 0:
                names = self.layers[index].name, self.layers[index - 1].name
                yield self._translate("wrong hidden", *names)
            yield from filter(None, (layer.note for layer in self._select_shown_layers()))
        if self.is_update_wrong:
            yield self._translate("wrong update")
        yield from self.notes

    def _format_mistake(self, mistake: MistakeInstance) -> Iterator[str]:
        subject = format_mistake_name(mistake.name, self.style)
        if isinstance(mistake.layer, int):
            subject = self._translate("in layer", subject, self.layers[mistake.layer].name)
        elif mistake.layer == "hidden":
            subject = self._translate("in hidden layers", subject)
        yield f"{subject}: {self.style.translate(f'mistakes.{mistake.name}')}"
        yield self._translate("equations", mistake.correct_equation, mistake.wrong_equation)
