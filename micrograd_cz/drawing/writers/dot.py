"""A scene as DOT: one node for each node, with no positions, so that any Graphviz renders it."""

import html
from collections.abc import Iterator

from ..geometry import Direction
from ..painting import EDGE_COLORS, to_equation
from ..scene import Scene, SceneNode
from ..text import Span, Spans, to_plain_text
from ..theme import Theme

_OUTLINES = {"active": "accent", "involved": "accent", "marked": "alert"}


def write_dot(scene: Scene, theme: Theme, direction: Direction, title: str) -> str:
    header = f"digraph {{\n\trankdir={direction}\n"
    if title:
        header += f"\tlabelloc=t label={_write_label([[Span(title)]], theme)}\n"
    return "".join([header, *write_statements(scene, theme), "}\n"])


def write_statements(scene: Scene, theme: Theme) -> Iterator[str]:
    """Yield the lines of the graph's body."""
    colors = theme.colors
    background = "transparent" if theme.transparent else colors["background"]
    font = f'fontname="Helvetica" fontcolor="{colors["foreground"]}"'
    yield f'\tgraph [bgcolor="{background}" {font}]\n'
    yield f'\tnode [shape=box style="rounded,filled" {font}]\n'
    yield f"\tedge [{font}]\n"
    for node in scene.nodes:
        yield f"\t{node.id} [{_write_node_attributes(node, theme)}]\n"
    for edge in scene.edges:
        attributes = f'color="{colors[EDGE_COLORS[edge.state]]}"'
        attributes += " penwidth=2.5" if edge.is_highlighted else ""
        attributes += f" label={_write_label(list(edge.label), theme)}" if edge.label else ""
        yield f"\t{edge.source} -> {edge.target} [{attributes}]\n"
    for group in scene.groups:
        label = _write_label([group.title], theme)
        yield f"\tsubgraph cluster_{group.id} {{ label={label} {' '.join(group.node_ids)} }}\n"


def _write_node_attributes(node: SceneNode, theme: Theme) -> str:
    label = _write_label([*node.header, *map(to_equation, node.fields)], theme)
    if node.shape == "text":
        return f'label={label} shape=plain style=""'
    fill = theme.colors["header" if node.shape == "gate" else "node"]
    outline = theme.colors[_OUTLINES.get(node.state, "edge")]
    return f'label={label} color="{outline}" fillcolor="{fill}"'


def _write_label(lines: list[Spans], theme: Theme) -> str:
    """Return an HTML-like label, in which each line has the color of its last span."""
    rows = [
        f'<font color="{theme.colors.get(line[-1].color, line[-1].color)}">{_escape(text)}</font>'
        for line in lines
        if (text := to_plain_text(line)).strip()
    ]
    return f"<{'<br/>'.join(rows)}>" if rows else '""'


def _escape(text: str) -> str:
    r"""Graphviz expands \N even in an HTML-like label, and version 2 rejects a lone ]."""
    text = "".join(character if character.isprintable() else " " for character in text)
    return html.escape(text).replace("\\", "\\\\").replace("]", "&#93;")
