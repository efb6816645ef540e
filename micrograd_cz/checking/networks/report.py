"""The result of `diagnose_gradient`."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import starmap, takewhile
from typing import Literal, NamedTuple, Self

import numpy as np

from ...primitives import Array
from ...symbolic.style import Style
from ..patterns import Comparison, describe_patterns, find_factor, transpose_if_square
from ..tables import MAX_ROWS, CheckReport, format_mistake_name
from .array_replay import WeightGradients
from .mistakes import MISTAKES
from .precision import Precision
from .search import Scope


@dataclass(frozen=True)
class LayerResult:
    name: str
    wrong_weights: tuple[int, int]  # the number of wrong entries, and of all entries
    wrong_biases: tuple[int, int]
    max_error: float
    comparison: Comparison = field(repr=False, compare=False)
    is_bias: Array = field(repr=False, compare=False)  # for each column

    @classmethod
    def from_parts(cls, name: str, parts: Sequence[WeightGradients], precision: Precision) -> Self:
        is_bias, expected, actual, sizes = map(np.hstack, zip(*starmap(np.broadcast_arrays, parts)))
        if not np.isfinite(expected).all():
            raise ValueError(
                f"the true gradient of {name} is inf or nan; scale X and the weights down, "
                "or check the domain of the activation and the loss"
            )
        tolerance = precision.compute_tolerance(expected, sizes)
        comparison = Comparison(actual, expected, tolerance, transpose_if_square(actual))
        is_wrong = comparison.find_mismatches(actual)
        weights, biases = ((int(is_wrong[x].sum()), int(x.sum())) for x in (~is_bias, is_bias))
        max_error = float(abs(actual - expected).max())
        return cls(name, weights, biases, max_error, comparison, is_bias[0])

    @property
    def status(self) -> Literal["pass", "fail"]:
        return "fail" if self.wrong_weights[0] or self.wrong_biases[0] else "pass"


class MistakeInstance(NamedTuple):
    name: str
    layer: Scope  # an index into `Diagnosis.layers`, "hidden", or None for all layers
    correct_equation: str
    wrong_equation: str


type MistakeSet = tuple[MistakeInstance, ...]  # mistakes that together reproduce the gradient


def format_explanations(explanations: Iterable[MistakeSet], style: Style) -> str:
    names = [dict.fromkeys(format_mistake_name(m.name, style) for m in x) for x in explanations]
    return style.translate("diagnosis.or").join(map(style.translate("diagnosis.and").join, names))


@dataclass(frozen=True, repr=False)
class Diagnosis(CheckReport):
    """Several `explanations` are alternatives that fit these data equally."""

    section = "diagnosis"
    layers: list[LayerResult]
    explanations: list[MistakeSet]
    notes: list[str]
    style: Style
    missing_argument: str = ""  # with which the gradient is correct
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

    def _concatenate_layers(self) -> Comparison:
        fields = zip(*(layer.comparison for layer in self.layers))
        return Comparison(*(np.concatenate(arrays, axis=None) for arrays in fields))

    def describe_untested_layers(self, tolerance: float) -> Iterator[str]:
        for layer in self._select_shown_layers():
            if abs(layer.comparison.expected).max() <= tolerance:
                yield self._translate("untested", layer.name)

    def describe_common_factor(self) -> Iterator[str]:
        factor = find_factor(self._concatenate_layers())
        if factor and abs(abs(factor) - 1) > 0.01:
            yield self._translate("common factor", self.style.format_number(factor, 3))

    def describe_unknown_mistake(self) -> Iterator[str]:
        """Yield where the backward pass goes wrong, and facts about the wrong layers."""
        if index := self.last_correct_layer:
            yield self._translate(
                "wrong hidden", *(self.layers[i].name for i in (index, index - 1))
            )
        else:
            yield self._translate("wrong output", self.layers[-1].name)
        parts = {}
        for layer in (each for each in self._select_shown_layers() if each.status == "fail"):
            name, comparison = layer.name, layer.comparison
            has_wrong_bias = layer.wrong_biases[0] > 0
            if np.array_equal(comparison.actual, comparison.expected.round(4)):
                yield self._translate("too small", name)
            elif not comparison.find_mismatches(np.roll(comparison.actual, 1, axis=1)).any():
                yield self._translate("biases last", name)
            elif layer.wrong_weights[0] and has_wrong_bias:
                parts[name] = comparison
            else:
                part = comparison.select_entries(np.s_[:, layer.is_bias == has_wrong_bias])
                key = self._translate("biases of" if has_wrong_bias else "weights of", name)
                parts[key] = part._replace(transposed=transpose_if_square(part.actual))
        if parts:
            yield from describe_patterns(self._concatenate_layers(), parts, self.style)

    def _format_title(self) -> str:
        # pytest abbreviates a failed `assert report` to about this line.
        cause = self._translate(
            "needs" if self.missing_argument else "unknown", self.missing_argument
        )
        return self._translate(
            self.status, format_explanations(self.explanations, self.style) or cause
        )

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
