"""The result of `diagnose_gradient`."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import takewhile
from typing import Literal, NamedTuple

from ...locales import translate
from ...utils.formatting import format_number
from ..tables import MAX_ROWS, TableReport
from .mistakes import MISTAKES
from .search import Scope


class LayerResult(NamedTuple):
    name: str
    wrong_weights: tuple[int, int]  # the number of wrong entries, and of all entries
    wrong_biases: tuple[int, int]
    max_error: float
    note: str  # the predicate of a sentence about the layer's gradient, or ""

    @property
    def status(self) -> Literal["pass", "fail"]:
        return "fail" if self.wrong_weights[0] or self.wrong_biases[0] else "pass"


class MistakeInstance(NamedTuple):
    name: str
    layer: Scope  # an index into `Diagnosis.layers`, "hidden", or None for all layers
    correct_equation: str
    wrong_equation: str


type Explanation = tuple[MistakeInstance, ...]  # mistakes that together reproduce the gradient


@dataclass(frozen=True, repr=False)
class Diagnosis(TableReport):
    """True only on a pass. Several `explanations` are alternatives that fit these data equally."""

    layers: list[LayerResult]
    explanations: list[Explanation]
    notes: list[str]

    @property
    def status(self) -> Literal["pass", "fail"]:
        return "pass" if all(layer.status == "pass" for layer in self.layers) else "fail"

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

    def __bool__(self) -> bool:
        return self.status == "pass"

    def format_causes(self) -> str:
        alternatives = [
            " and ".join(dict.fromkeys(mistake.name for mistake in explanation))
            for explanation in self.explanations
        ]
        return ", or ".join(alternatives) or "no known mistake"

    def _format_title(self) -> str:
        # pytest abbreviates a failed `assert report` to about this line.
        return f"gradient diagnosis: {'pass' if self else f'fail ({self.format_causes()})'}"

    def _format_header(self) -> dict[str, str]:
        return {"layer": "<", "weights": "<", "biases": "<", "largest error": ">"}

    def _select_shown_layers(self) -> list[LayerResult]:
        """Return the layers around the first wrong one in the backward pass."""
        boundary = len(self.layers) if self.last_correct_layer is None else self.last_correct_layer
        start = max(min(boundary + 1, len(self.layers)) - MAX_ROWS, 0)
        return self.layers[start : start + MAX_ROWS]

    def _format_rows(self) -> Iterable[tuple[list[str], bool]]:
        for layer in self._select_shown_layers():
            counts = map(_format_counts, (layer.wrong_weights, layer.wrong_biases))
            yield [layer.name, *counts, format_number(layer.max_error, 2)], layer.status == "fail"

    def _format_remarks(self) -> Iterable[str]:
        if len(self.layers) > MAX_ROWS:
            yield f"… and {len(self.layers) - MAX_ROWS} more; see .layers."
        if self.is_ambiguous:
            yield (
                f"These data cannot distinguish {len(self.explanations)} explanations. "
                "Use random weights and 5 or more random samples, and do not round."
            )
        for number, explanation in enumerate(self.explanations, 1):
            if self.is_ambiguous:
                yield f"Explanation {number}:"
            for mistake in explanation:
                yield from self._format_mistake(mistake)
        if not self and not self.explanations:
            yield from self._describe_first_error()
        for layer in self._select_shown_layers():
            if layer.note and not self.explanations:
                yield f"The gradient in {layer.name} {layer.note}."
        yield from self.notes

    def _format_mistake(self, mistake: MistakeInstance) -> Iterator[str]:
        scope = ", only in the hidden layers" if mistake.layer == "hidden" else ""
        if isinstance(mistake.layer, int):
            scope = f", only in {self.layers[mistake.layer].name}"
        yield f"{mistake.name}{scope}: {translate('en', f'mistakes.{mistake.name}')}"
        yield f"    correct:  {mistake.correct_equation}\n    wrong:    {mistake.wrong_equation}"

    def _describe_first_error(self) -> Iterator[str]:
        yield "No known mistake, and no pair of them, reproduces this gradient."
        if (index := self.last_correct_layer) is None:
            yield (
                f"The output layer, {self.layers[-1].name}, is already wrong: "
                "check the forward pass, the loss and its derivative."
            )
        else:
            yield (
                f"Going backward, the last correct layer is {self.layers[index].name}, "
                f"and the first wrong one is {self.layers[index - 1].name}."
            )


def _format_counts(counts: tuple[int, int]) -> str:
    wrong_count, count = counts
    return f"{wrong_count} of {count} wrong" if wrong_count else "correct" if count else "none"
