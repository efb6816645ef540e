"""The edges that a view draws, and the leaves that it repeats at each of their uses."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from ....engine import Value
from ....symbolic.elision import elide
from ....symbolic.expressions import Symbol
from ....symbolic.noise import multiply_with_noise
from ....utils.formatting import FROM_SCRIPT
from ...scene import MAX_EDGES, MAX_NODES
from ...text import Span, Spans
from .model import GraphModel, is_close

_MIN_SHARED_USES, _MIN_FAR_COLUMNS = 3, 3


class Link(NamedTuple):
    """A drawn edge. `derivative` is ∂target/∂source along it, or nan if that is unknown."""

    source: Value
    target: Value
    slot: int
    derivative: float
    step: int | None  # that passes a derivative along the edge


def list_links(model: GraphModel) -> list[Link]:
    """Return every edge of the graph, in the order of their targets."""
    validate_size(len(model.nodes), sum(len(model.get_inputs(node)) for node in model.nodes))
    return [
        Link(input, node, slot, model.get_local(node, slot), model.get_edge_step(node, slot))
        for node in model.nodes
        for slot, input in model.get_inputs(node)
    ]


def validate_size(node_count: int, edge_count: int) -> None:
    if node_count > MAX_NODES or edge_count > MAX_EDGES:
        raise ValueError(
            f"a picture holds at most {MAX_NODES:,} nodes and {MAX_EDGES:,} edges, and this one "
            f'needs {node_count:,} and {edge_count:,}; pass detail="summary", or depth=3 for '
            "only the last levels"
        )


def find_shared_leaves(model: GraphModel, links: Sequence[Link]) -> dict[Value, list[Link]]:
    """Return the leaves to repeat, each with its uses."""
    uses: dict[Value, list[Link]] = {node: [] for node in model.nodes if node.op is None}
    depths: dict[Value, int] = defaultdict(int)  # the longest path to a result
    for link in reversed(links):
        uses.get(link.source, []).insert(0, link)
        depths[link.source] = max(depths[link.source], depths[link.target] + 1)
    targets = {leaf: {link.target for link in uses[leaf]} for leaf in uses}
    candidates = {leaf for leaf in uses if len(targets[leaf]) >= _MIN_SHARED_USES}
    # The inputs of a convolution stay in one series, although the inner ones have many uses.
    series = {*family for family in _list_families(model) if not candidates.issuperset(family)}
    shared = {}
    for leaf in filter(candidates.__contains__, uses):
        use_depths = [depths[target] for target in targets[leaf]]
        is_far = max(use_depths) - min(use_depths) >= _MIN_FAR_COLUMNS
        # The neurons of a layer and the outputs of a softmax read their inputs side by side.
        is_layer = all(len(model.get_inputs(target)) > 2 for target in targets[leaf])
        if (is_far or not (is_layer or leaf in series)) and _can_repeat(model, uses[leaf]):
            shared[leaf] = uses[leaf]
    return shared if sum(map(len, shared.values())) <= MAX_NODES else {}


def _can_repeat(model: GraphModel, uses: Sequence[Link]) -> bool:
    """Return whether the copies of a leaf can show all that the picture has about it."""
    leaf = uses[0].source
    if leaf in model.groups or leaf in model.roots or model.make_notes(leaf):
        return False
    if not model.has_gradients or model.is_blank:
        return True
    total = sum(_compute_contribution(model, link) for link in uses)
    return is_close(total, model.get_derivative(leaf, None) or 0)


def _compute_contribution(model: GraphModel, link: Link) -> float:
    return multiply_with_noise(model.get_derivative(link.target, None) or 0.0, link.derivative)


def make_contribution(model: GraphModel, link: Link, position: int | None) -> Span:
    """Return what `link` adds to the gradient of its source."""
    number = _compute_contribution(model, link) if model.is_taken(link.step, position) else None
    return model.make_number(number, "gradient", link.step)


def format_sum(model: GraphModel, uses: Sequence[Link], position: int | None) -> Spans:
    """Return the gradient of a leaf as the sum of its contributions so far."""
    leaf, known = uses[0].source, [link for link in uses if model.is_taken(link.step, position)]
    numbers = [_compute_contribution(model, link) for link in known]
    is_exact = model.is_blank or all(map(model.style.is_exact, [sum(numbers), *numbers]))
    relation = model.typeset([" ", Symbol("=" if is_exact else "≈"), " "])
    is_complete = len(known) == len(uses)
    [ellipsis] = model.typeset(Symbol("⋯"))
    terms: list[Span] = []
    for link in [*elide(known, model.style.max_terms), *([] if is_complete else [None])]:
        term = ellipsis if link is None else make_contribution(model, link, position)
        is_negative = terms and term.text.startswith("−")
        terms += [Span(" + ("), term, Span(")")] if is_negative else [Span(" + "), term]
    if is_complete:
        terms += [*relation, *model.make_derivative_spans(leaf, position)]
    return *model.get_derivative_name(leaf, is_stacked=True), *relation, *terms[1:]


def list_sequences(model: GraphModel, links: Sequence[Link]) -> list[list[Value]]:
    """Return what `dot` might reorder: leaves with several uses, and the terms of a sum."""
    counts = Counter(link.source for link in links)
    sequences = [each for each in _list_families(model) if any(counts[leaf] > 1 for leaf in each)]
    for _, incoming in groupby(links, key=lambda link: link.target):
        if len(inputs := dict.fromkeys(link.source for link in incoming)) > 2:
            sequences.append([input for input in inputs if input.op or counts[input] == 1])
    return sequences


def _list_families(model: GraphModel) -> list[list[Value]]:
    """Return the leaves whose labels differ only in an index, such as x₁, x₂, x₃, in order."""
    families: dict[str, dict[Value, int]] = defaultdict(dict)
    for node in model.nodes:
        match = re.fullmatch(r"(\D+)(\d{1,9})\D?", str(node.label).translate(FROM_SCRIPT))
        if match and node.op is None:
            families[match[1]][node] = int(match[2])
    return [sorted(family, key=family.__getitem__) for family in families.values()]
