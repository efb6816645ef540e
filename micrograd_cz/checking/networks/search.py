"""The search for the mistakes that reproduce a gradient.

A mistake in the backward pass changes only its own layer and the earlier ones. So the search goes
from the output towards the input, and drops a hypothesis at the first layer whose gradient it does
not reproduce. For a mistake in the forward pass, the search is repeated on the changed values.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property, partial
from itertools import combinations
from typing import Any, Literal, NamedTuple

import numpy as np

from .array_replay import ArrayReplay, Gradients, WeightGradients
from .mistakes import CHANGES, Change
from .precision import Precision
from .recurrence import Potential, Record, SoftmaxOutput

# One layer's index; "hidden" for all layers but the output; None for all layers.
type Scope = int | Literal["hidden"] | None

MAX_MISTAKES = 2
MIN_GRADIENT_TO_TOLERANCE = 5  # too many mistakes reproduce a smaller gradient
MAX_FORWARD_OCCURRENCES = 10  # each costs a forward pass; those in all layers come first
FORWARD_RECORDS = Potential, SoftmaxOutput
_CHANGE_RANKS = {change: rank for rank, change in enumerate(CHANGES)}


class Occurrence(NamedTuple):
    change: Change[Any]
    record: Record  # an equation that it changes
    scope: Scope = None
    layer_indices: Sequence[int] = ()  # of the layers that it changes, from the output


type Hypothesis = tuple[Occurrence, ...]


class MistakeSearch:
    """`correct_gradients[i]` is the true gradient of layer i, beside the one to diagnose."""

    def __init__(self, replay: ArrayReplay, precision: Precision) -> None:
        self._precision, self._indices = precision, range(len(replay.layers))[::-1]
        self._records: list[tuple[int, Record]] = []
        self.replay = replace(replay, transform_forward=self._collect_record)
        gradients: Gradients = {}
        for index in self._indices:
            collect_record = partial(self._collect_record, index)
            gradients = self.replay.backpropagate_layer(index, gradients, collect_record)
        self.correct_gradients = [[*gradients[b].parts for b in layer] for layer in replay.layers]
        self.wrong_layers = [  # with one item for the biases, and one for the other weights
            index
            for index in self._indices
            for part in self.correct_gradients[index]
            if not self._is_reproduced(part)
        ]

    def _collect_record(self, index: int, record: Record) -> Record:
        self._records.append((index, record))
        return record

    def _is_reproduced(self, part: WeightGradients) -> bool:
        tolerance = self._precision.compute_tolerance(part.expected, part.term_sizes)
        return bool(((abs(part.actual - part.expected) <= tolerance) & (tolerance < np.inf)).all())

    def _is_negligible(self, index: int) -> bool:
        threshold = MIN_GRADIENT_TO_TOLERANCE * self._precision.absolute_tolerance
        return all(abs(block.actual).max() <= threshold for block in self.replay.layers[index])

    @cached_property
    def _occurrences(self) -> list[Occurrence]:
        """Each change in all layers, in the hidden ones, and in each single layer."""
        occurrences = []
        for change in CHANGES:
            records = {i: record for i, record in self._records if change.applies_to(record)}
            indices = sorted(records, reverse=True)
            scopes: dict[Scope, list[int]] = {None: indices} if indices else {}
            if len(indices) > 2 and indices[0] == self._indices[0]:  # the output has its own code
                scopes["hidden"] = indices[1:]
            if len(indices) > 1:
                scopes |= {index: [index] for index in indices}
            occurrences += [Occurrence(change, records[x[0]], s, x) for s, x in scopes.items()]
        return occurrences

    @cached_property
    def _forward_passes(self) -> list[tuple[Hypothesis, ArrayReplay]]:
        """The correct pass and, if the output layer is wrong, the passes with one mistake."""

        def transform_forward(hypothesis: Hypothesis, index: int, record: Record) -> Record:
            return _apply_changes(_select_changes(hypothesis, index), record)

        hypotheses = [(o,) for o in self._occurrences if isinstance(o.record, FORWARD_RECORDS)]
        count = MAX_FORWARD_OCCURRENCES if self._indices[0] in self.wrong_layers else 0
        return [((), self.replay)] + [
            (each, replace(self.replay, transform_forward=partial(transform_forward, each)))
            for each in hypotheses[:count]
        ]

    def find_hypotheses(self, max_size: int) -> Iterator[Hypothesis]:
        """Yield each set of at most `max_size` mistakes that reproduces the wrong gradient."""
        if self._is_negligible(max(self.wrong_layers)):
            return
        for start, replay in self._forward_passes:
            matches: list[tuple[Hypothesis, Gradients]] = [(start, {})]
            for index in self._indices:
                matches = [*self._extend_hypothesis(replay, *m, index, max_size) for m in matches]
            yield from (hypothesis for hypothesis, _ in matches)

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
            transform = partial(_apply_changes, changes)
            return replay.backpropagate_layer(index, upstream, transform, self._is_reproduced)

        candidates = [
            o
            for o in self._occurrences
            if o.layer_indices[0] == index and not isinstance(o.record, FORWARD_RECORDS)
        ]
        if self._is_negligible(index):
            candidates = []
        elif replay_changes(_select_changes(hypothesis, index)):  # only earlier layers can be wrong
            candidates = [o for o in candidates if len(o.layer_indices) > 1]
        for count in range(max_size - len(hypothesis) + 1):
            for additions in combinations(candidates, count):
                if gradients := replay_changes(_select_changes(hypothesis + additions, index)):
                    yield hypothesis + additions, gradients


def _select_changes(hypothesis: Hypothesis, index: int) -> tuple[Change[Any], ...]:
    changes = {o.change for o in hypothesis if index in o.layer_indices}
    return tuple(sorted(changes, key=_CHANGE_RANKS.__getitem__))


def _apply_changes(changes: Iterable[Change[Any]], record: Record) -> Record:
    for change in changes:
        record = change.apply_to(record)
    return record


def make_searches(replay: ArrayReplay, precision: Precision) -> list[MistakeSearch]:
    """Return a search for each valid convention, starting with the closest to the gradient."""
    search, replays = MistakeSearch(replay, precision), [replay]
    values = search.replay.values
    if any(block.op.name.endswith("relu") and not values[block].xi.all() for block in values):
        replays.append(replace(replay, is_active_at_kink=True))
    if replay.weight_decay:
        replays += [replace(each, decays_biases=True) for each in replays]
    others = [MistakeSearch(each, precision) for each in replays[1:] if search.wrong_layers]
    return sorted([search, *others], key=lambda each: len(each.wrong_layers))


def find_fewest_mistakes(searches: Sequence[MistakeSearch]) -> list[Hypothesis]:
    """Return all single mistakes that reproduce a wrong gradient, or else all such pairs."""
    sizes = range(1, MAX_MISTAKES + 1)
    results = (list(search.find_hypotheses(size)) for size in sizes for search in searches)
    return next(filter(None, results), [])
