"""The pictures of all frames, in which each distinct element is painted and stored once."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from ...elements import Group, Shape, TextBox
from ...figure import Figure
from ...geometry import Rect
from .practice import conceal_frames
from .svg import Sprites, render_sprites
from .timeline import InternTable

_FOCUS_MARGIN_POINTS = 5


class Scenes(NamedTuple):
    sprites: Sprites
    # For "normal", and for "question" and "answer" of practice mode: each frame's elements.
    indices_by_variant: dict[str, list[list[int]]]
    focus_boxes: list[list[Rect]]  # of each frame


def render_scenes(figure: Figure, positions: Sequence[int], has_practice: bool) -> Scenes:
    frames = {position: figure.get_elements(position) for position in positions}
    variants = {"normal": list(frames.values())}
    if has_practice:
        variants["question"], variants["answer"] = conceal_frames(frames)

    elements = InternTable[Group]()
    intern_group = cache(lambda group: elements.intern_items(_split_group(group)))
    indices_by_variant = {
        name: [[*intern_group(group) for group in frame] for frame in variant]
        for name, variant in variants.items()
    }
    focus_boxes = [list(_find_focus_boxes(frame, position)) for position, frame in frames.items()]
    return Scenes(render_sprites(elements.to_list(), figure), indices_by_variant, focus_boxes)


def _split_group(group: Group) -> list[Group]:
    """Return each element in a group of its own, since most of a node stays as it is."""
    return [Group("element", (element,), group.offset) for element in group.elements]


def _find_focus_boxes(frame: Sequence[Group], position: int) -> Iterator[Rect]:
    """Yield the box of each node, label and callout that step `position` highlights or uses."""
    for group in frame:
        shapes = [each for each in group.elements if isinstance(each, Shape)]
        texts = [each for each in group.elements if isinstance(each, TextBox)]
        spans = (span for text in texts for line in text.lines for span in line)
        is_highlighted = any(shape.stroke == "accent" for shape in shapes)
        if is_highlighted or any(span.is_used or span.source_step == position for span in spans):
            boxes = [shape.box for shape in shapes] + [text.box for text in texts]
            box = Rect.enclose(boxes).translate(*group.offset)
            yield box.expand(_FOCUS_MARGIN_POINTS, _FOCUS_MARGIN_POINTS)
