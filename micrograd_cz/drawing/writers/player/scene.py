"""The pictures of all frames, in which each distinct element is painted and stored once."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from ...elements import Group, TextBox
from ...figure import Figure
from ...geometry import Point
from .practice import conceal_group, fit_callouts
from .svg import Sprites, render_sprites
from .timeline import InternTable


class Scenes(NamedTuple):
    sprites: Sprites
    # For "normal", and for "question" and "answer" of practice mode: each frame's elements.
    indices_by_variant: dict[str, list[list[int]]]


def render_scenes(figure: Figure, positions: Sequence[int], has_practice: bool) -> Scenes:
    frames = [figure.get_elements(position) for position in positions]
    variants = {"normal": frames}
    if has_practice:
        find_last_step = cache(_find_last_step)
        for name, is_question in (("question", True), ("answer", False)):
            variants[name] = [
                [
                    conceal_group(group, position, is_question)
                    if find_last_step(group) >= position
                    else group
                    for group in frame
                ]
                for position, frame in zip(positions, frames)
            ]
        variants["question"] = fit_callouts(variants["question"])

    leaves = InternTable[Group]()
    intern_group = cache(lambda group: leaves.intern_items(_iterate_leaves(group)))
    indices_by_variant = {
        name: [[*intern_group(group) for group in frame] for frame in variant]
        for name, variant in variants.items()
    }
    return Scenes(render_sprites(leaves.to_list(), figure), indices_by_variant)


def _iterate_leaves(group: Group) -> Iterator[Group]:
    """Yield each shape, curve or text of `group` in a group of its own."""
    for element in group.elements:
        if isinstance(element, Group):
            offset = Point(group.offset.x + element.offset.x, group.offset.y + element.offset.y)
            yield from _iterate_leaves(element._replace(offset=offset))
        else:
            yield Group("element", (element,), group.offset)


def _find_last_step(group: Group) -> int:
    """Return the last step that produces a number of `group`, or -1."""
    boxes = (leaf.elements[0] for leaf in _iterate_leaves(group))
    lines = (line for box in boxes if isinstance(box, TextBox) for line in box.lines)
    return max((span.source_step or -1 for line in lines for span in line), default=-1)
