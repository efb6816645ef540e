"""The search for the fewest mistakes that reproduce a gradient.

A mistake in the backward pass changes only its own layer and the earlier ones. So the search goes
from the output towards the input, and drops a hypothesis at the first layer whose gradient it does
not reproduce. For a mistake in the forward pass, the search is repeated on the changed values.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import combinations
from typing import Any, Literal, NamedTuple

from .array_replay import ArrayReplay, Gradients, WeightGradients
from .mistakes import CHANGES, Change
from .precision import Precision
from .recurrence import Potential, Record, SoftmaxOutput

# One layer's index; "hidden" for all layers but the output; None for all layers.
type Scope = int | Literal["hidden"] | None

MAX_MISTAKES = 2
MIN_GRADIENT_TO_TOLERANCE = 5  # too many mistakes reproduce a smaller gradient
MAX_FORWARD_OCCURRENCES = 10  # each costs a forward pass; those in all layers come first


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
        self._precision, self._indices = precision, range(len(replay.layers))[::-1]
        self.correct_gradients: dict[int, list[WeightGradients]] = {}
        self._occurrences: dict[int, list[Occurrence]] = {index: [] for index in self._indices}
        self._forward_occurrences: list[Occurrence] = []
        records: dict[Change[Any], dict[int, Record]] = {change: {} for change in CHANGES}

        def collect_record(index: int, record: Record) -> Record:
            for change in CHANGES:
                if change.applies_to(record):
                    records[change][index] = record
            return record

        self._replay = replay = replace(replay, transform_forward=collect_record)
        gradients: Gradients = {}
        for index in self._indices:
            gradients = replay.backpropagate_layer(index, gradients, partial(collect_record, index))
            self.correct_gradients[index] = [*gradients[b].parts for b in replay.layers[index]]
        for change, records_by_layer in records.items():
            self._add_occurrences(change, records_by_layer)

    def _add_occurrences(self, change: Change[Any], records_by_layer: dict[int, Record]) -> None:
        """List each occurrence under the first layer that it changes in the backward pass."""
        indices = sorted(records_by_layer, reverse=True)
        scopes: list[tuple[int, Scope]] = [(index, None) for index in indices[:1]]
        if len(indices) > 2 and indices[0] == self._indices[0]:  # the output has its own code
            scopes.append((indices[1], "hidden"))
        if len(indices) > 1:
            scopes += [(index, index) for index in indices]
        is_forward = change.record_type in (Potential, SoftmaxOutput)
        for index, scope in scopes:
            occurrences = self._forward_occurrences if is_forward else self._occurrences[index]
            occurrences.append(Occurrence(change, scope, records_by_layer[index]))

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
        starts = [None, *self._forward_occurrences[:MAX_FORWARD_OCCURRENCES]]
        for max_size in range(1, MAX_MISTAKES + 1):
            if hypotheses := [*self._search_layers(start, max_size) for start in starts]:
                return hypotheses
        return []

    def _search_layers(self, forward: Occurrence | None, max_size: int) -> list[Hypothesis]:
        def transform_forward(index: int, record: Record) -> Record:
            scopes = (None, index, "hidden" if index != self._indices[0] else None)
            if forward and forward.scope in scopes:
                record = forward.change.apply_to(record)
            return record

        replay = self._replay
        if forward:
            replay = replace(replay, transform_forward=transform_forward)
        matches: list[tuple[Hypothesis, Gradients]] = [((forward,) if forward else (), {})]
        for index in self._indices:
            matches = [*self._extend_hypothesis(replay, *m, index, max_size) for m in matches]
        return [hypothesis for hypothesis, _ in matches]

    def _extend_hypothesis(
        self,
        replay: ArrayReplay,
        hypothesis: Hypothesis,
        upstream: Gradients,
        index: int,
        max_size: int,
    ) -> Iterator[tuple[Hypothesis, Gradients]]:
        """Yield each extension of `hypothesis` that reproduces the layer, with its gradients."""

        @cache
        def replay_changes(changes: tuple[Change[Any], ...]) -> Gradients:
            def apply_changes(record: Record) -> Record:
                for change in changes:
                    record = change.apply_to(record)
                return record

            return replay.backpropagate_layer(index, upstream, apply_changes, self._is_reproduced)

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
