"""The search for the fewest mistakes that reproduce a gradient.

A mistake changes only its own layer and the earlier ones. So the search goes from the output
towards the input, and drops a hypothesis at the first layer whose gradient it does not reproduce.
"""

from collections.abc import Iterator
from functools import cache
from itertools import combinations
from typing import Any, Literal, NamedTuple

from ..gradients.rounding import Precision
from .array_replay import ArrayReplay, Gradients, WeightGradients
from .mistakes import CHANGES, Change
from .recurrence import Record

# One layer's index; "hidden" for all layers but the output; None for all layers.
type Scope = int | Literal["hidden"] | None

MAX_MISTAKES = 2
MIN_GRADIENT_TO_TOLERANCE = 5  # too many mistakes reproduce a smaller gradient


class Occurrence(NamedTuple):
    change: Change[Any]
    scope: Scope
    record: Record  # an equation that it changes

    @property
    def is_local(self) -> bool:
        return isinstance(self.scope, int)


type Hypothesis = tuple[Occurrence, ...]


class MistakeSearch:
    """`correct_gradients[i]` is the true gradient of layer i, beside the one to diagnose."""

    def __init__(self, replay: ArrayReplay, precision: Precision) -> None:
        self._replay, self._precision = replay, precision
        self._indices = range(len(replay.layers))[::-1]
        self.correct_gradients: dict[int, list[WeightGradients]] = {}
        self._occurrences: dict[int, list[Occurrence]] = {index: [] for index in self._indices}
        records: list[Record] = []

        def collect_record(record: Record) -> Record:
            records.append(record)
            return record

        gradients: Gradients = {}
        changed_records: dict[Change[Any], dict[int, Record]] = {change: {} for change in CHANGES}
        for index in self._indices:
            records.clear()
            gradients = replay.backpropagate_layer(index, gradients, collect_record)
            self.correct_gradients[index] = [*gradients[b].parts for b in replay.layers[index]]
            for change in CHANGES:
                if record := next(filter(change.applies_to, reversed(records)), None):
                    changed_records[change][index] = record
        for change, records_by_layer in changed_records.items():
            self._add_occurrences(change, records_by_layer)

    def _add_occurrences(self, change: Change[Any], records_by_layer: dict[int, Record]) -> None:
        """List each occurrence under the first layer that it changes in the backward pass."""
        indices = list(records_by_layer)
        scopes: list[tuple[int, Scope]] = [(index, None) for index in indices[:1]]
        if len(indices) > 1:
            scopes += [(index, index) for index in indices]
        if len(indices) > 2 and indices[0] == self._indices[0]:  # the output has its own code
            scopes.append((indices[1], "hidden"))
        for index, scope in scopes:
            self._occurrences[index].append(Occurrence(change, scope, records_by_layer[index]))

    def _is_reproduced(self, part: WeightGradients) -> bool:
        matches = self._precision.compare_entries(part.actual, part.expected, part.term_sizes)
        return bool(matches.all())

    def _is_negligible(self, index: int) -> bool:
        threshold = MIN_GRADIENT_TO_TOLERANCE * self._precision.absolute_tolerance
        return all(abs(block.actual).max() <= threshold for block in self._replay.layers[index])

    def find_hypotheses(self) -> list[Hypothesis]:
        """Return all single mistakes that reproduce a wrong gradient, or else all such pairs."""
        wrong_layers = [
            index
            for index, parts in self.correct_gradients.items()
            if not all(map(self._is_reproduced, parts))
        ]
        if not wrong_layers or self._is_negligible(max(wrong_layers)):
            return []
        results = map(self._search_layers, range(1, MAX_MISTAKES + 1))
        return next(filter(None, results), [])

    def _search_layers(self, max_size: int) -> list[Hypothesis]:
        matches: list[tuple[Hypothesis, Gradients]] = [((), {})]
        for index in self._indices:
            matches = [*self._extend_hypothesis(*match, index, max_size) for match in matches]
        return [hypothesis for hypothesis, _ in matches]

    def _extend_hypothesis(
        self, hypothesis: Hypothesis, upstream: Gradients, index: int, max_size: int
    ) -> Iterator[tuple[Hypothesis, Gradients]]:
        """Yield each extension of `hypothesis` that reproduces the layer, with its gradients."""

        @cache
        def replay_changes(changes: tuple[Change[Any], ...]) -> Gradients:
            def apply_changes(record: Record) -> Record:
                for change in changes:
                    record = change.apply_to(record)
                return record

            return self._replay.backpropagate_layer(
                index, upstream, apply_changes, self._is_reproduced
            )

        def replay_hypothesis(occurrences: Hypothesis) -> Gradients:
            changes = {o.change for o in occurrences if o.scope == index or not o.is_local}
            return replay_changes(tuple(change for change in CHANGES if change in changes))

        candidates = [] if self._is_negligible(index) else self._occurrences[index]
        if replay_hypothesis(hypothesis):  # a mistake in this layer alone explains nothing
            candidates = [occurrence for occurrence in candidates if not occurrence.is_local]
        for count in range(max_size - len(hypothesis) + 1):
            for additions in combinations(candidates, count):
                if gradients := replay_hypothesis(hypothesis + additions):
                    yield hypothesis + additions, gradients
