"""Practice mode. A result is replaced before it is typeset, so not even its width or sign shows."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ....symbolic.expressions import (
    Chain,
    Expression,
    Number,
    Quantity,
    Symbol,
    find_quantities,
    rewrite,
)
from ...elements import Element, Group, TextBox
from ...figure import Slide
from ...geometry import Rect
from ...painting import measure_callout, paint_callout
from ...scene import Callout
from ...text import Span, measure_blocks

type DisplayList = list[Group]

_CONCEALED_QUANTITY = Quantity(Symbol("?"), 0, key="concealed")
_CONCEALED_SPAN = Span("?", markup=(("label", "concealed", ("?",)),))
_FUTURE_SPAN = Span("–", "muted")


def conceal_slide(slide: Slide) -> Slide | None:
    """Return `slide` with a question mark for each of its results, or None if it shows none."""
    result_keys = set(slide.result_keys)

    def conceal_node(node: Expression) -> Expression:
        if isinstance(node, Number) and str(node.key) in result_keys:
            return _CONCEALED_QUANTITY
        if isinstance(node, Chain):  # "≈ ?" would tell that the result is not a round number
            relations = (
                "=" if relation == "≈" and _CONCEALED_QUANTITY in find_quantities(x) else relation
                for relation, x in zip(node.relations, node.operands[1:])
            )
            return replace(node, relations=tuple(relations))
        return node

    lines = [
        [part if isinstance(part, str) else rewrite(part, conceal_node) for part in line]
        for line in slide.lines
    ]
    return None if lines == list(map(list, slide.lines)) else slide._replace(lines=lines)


def conceal_frames(
    frames: Mapping[int, DisplayList],
) -> tuple[list[DisplayList], list[DisplayList]]:
    """Return the questions and the answers of `frames`, which are indexed by position."""
    questions, answers = [], []
    footnotes: DisplayList = []
    for position, frame in frames.items():
        # A footnote's sum has the result as a term, so a question keeps the previous footnote.
        body = [group for group in frame if group.label != "footnote"]
        questions.append([*(_conceal_group(group, position, True) for group in body), *footnotes])
        answers.append([_conceal_group(group, position, False) for group in frame])
        footnotes = [group for group in frame if group.label == "footnote"]
    return _fit_callouts(questions), answers


def _conceal_group(group: Group, position: int, is_question: bool) -> Group:
    """Hide the results of the steps after `position`; with `is_question`, also of that step."""

    def conceal_span(span: Span) -> Span:
        if span.source_step is not None and span.source_step > position:
            return _FUTURE_SPAN
        return _CONCEALED_SPAN if is_question and span.source_step == position else span

    def conceal_element(element: Element) -> Element:
        if not isinstance(element, TextBox):
            return element
        lines = tuple(tuple(map(conceal_span, line)) for line in element.lines)
        return element if lines == element.lines else element._replace(lines=lines)

    return group._replace(elements=tuple(map(conceal_element, group.elements)))


def _fit_callouts(frames: Sequence[DisplayList]) -> list[DisplayList]:
    """Shrink each callout that has a question mark, since its width is that of the result."""
    texts = {
        group: text
        for frame in frames
        for group in frame
        if group.label.startswith("callout")
        and isinstance(text := group.elements[-1], TextBox)
        and any(_CONCEALED_SPAN in line for line in text.lines)
    }
    measure_blocks([text.lines for text in texts.values()])  # one call of Typst fills the cache

    def fit_callout(group: Group) -> Group:
        if not group.label.startswith("callout") or group not in texts:
            return group
        callout = Callout("", texts[group].lines)
        box = Rect.from_center(texts[group].box.center, measure_callout(callout))
        return group._replace(elements=paint_callout(callout, box))

    return [list(map(fit_callout, frame)) for frame in frames]
