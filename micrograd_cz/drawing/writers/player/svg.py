"""Typst's SVG of single elements, compacted. Colors are CSS variables, so it suits any theme."""

import re
import xml.etree.ElementTree as ET
from collections.abc import Iterator, Sequence
from dataclasses import replace
from html import escape
from typing import NamedTuple

from ...elements import Group, TextBox
from ...figure import Figure
from ...text import to_plain_text
from ..frame import Frame
from ..images import render_svg

_DEFAULT_ATTRIBUTES = {
    ("y", "0"),
    ("fill-rule", "nonzero"),
    ("stroke-linecap", "butt"),
    ("stroke-linejoin", "miter"),
    ("stroke-miterlimit", "4"),
}
_LABEL = "data-typst-label"
_CONCEALED_BACKGROUND = "<rect x='-3' width='16' height='21' rx='3' fill='var(--foreground)'/>"


class Sprites(NamedTuple):
    definitions: str  # the <defs> of the glyphs
    elements: list[list[str]]  # the tags of each element


def render_sprites(groups: Sequence[Group], figure: Figure) -> Sprites:
    """Paint `groups` on one page, and return the markup of each."""
    placeholders = {role: f"#fe01{index:02x}" for index, role in enumerate(figure.theme.colors)}
    theme = replace(figure.theme, colors=placeholders, transparent=True)
    [svg] = render_svg([Frame(groups, figure.size, theme)])
    text = svg.decode()
    for role, placeholder in placeholders.items():
        text = text.replace(f'"{placeholder}"', f'"var(--{role})"')
    short_ids: dict[str, int] = {}
    text = re.sub(  # Typst's ids are hashes of 32 digits
        r'(?:(?<=id=")|(?<=#))[a-z][0-9A-F]{16,}',
        lambda match: f"g{short_ids.setdefault(match[0], len(short_ids))}",
        text,
    )
    root = ET.fromstring(text)
    nodes = root.findall(f".//*[@{_LABEL}='element']")
    elements = [
        [_render_start_tag(group), *_iterate_tags(node), "</g>"]
        for node, group in zip(nodes, groups, strict=True)
    ]
    definitions = "".join(tag for node in root.findall("{*}defs") for tag in _iterate_tags(node))
    return Sprites(definitions, elements)


def _render_start_tag(group: Group) -> str:
    """The outer <g> has no transform, so that its bounding box is in the picture's coordinates."""
    if not isinstance(box := group.elements[0], TextBox):
        return "<g>"
    return f"<g data-text='{escape(' '.join(map(to_plain_text, box.lines)))}'>"


def _iterate_tags(node: ET.Element) -> Iterator[str]:
    name = node.tag.rpartition("}")[2]
    attributes = "".join(f" {key}='{escape(value)}'" for key, value in _iterate_attributes(node))
    if not len(node):
        yield f"<{name}{attributes}/>"
        return
    yield f"<{name}{attributes}>"
    if node.get(_LABEL) == "concealed":
        yield _CONCEALED_BACKGROUND
    for child in node:
        yield from _iterate_tags(child)
    yield f"</{name}>"


def _iterate_attributes(node: ET.Element) -> Iterator[tuple[str, str]]:
    for name, value in node.items():
        if name == _LABEL:
            if step := re.search(r"number-(\d+)", value):
                yield "data-step", step[1]
            if value == "concealed":
                yield "class", value
        elif name in ("d", "transform", "x"):
            yield name, re.sub(r"(\.\d{3})\d+", r"\1", value)
        elif (name, value) not in _DEFAULT_ATTRIBUTES:
            yield name.rpartition("}")[2], value
