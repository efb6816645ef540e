"""Measurements of what Graphviz painted, with the font file's metrics and none of the package's."""

import re
import xml.etree.ElementTree as ET
from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np
from matplotlib import font_manager
from PIL import ImageFont

from micrograd_cz.drawing.elements import Text
from micrograd_cz.drawing.scene import join_spans
from micrograd_cz.drawing.views import build_figure
from micrograd_cz.drawing.writers.render import run_graphviz

SVG = "{http://www.w3.org/2000/svg}"
REFERENCE_FONT_SIZE = 200


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float
    name: str

    def contains(self, x, y):
        return (self.left < x) & (x < self.right) & (self.top < y) & (y < self.bottom)

    def intersects(self, other):
        overlaps_in_x = self.left < other.right and other.left < self.right
        return overlaps_in_x and self.top < other.bottom and other.top < self.bottom


def get_texts(figure, position=None):
    """Return the text of each element of a frame, by id."""
    elements = figure.get_elements(position)
    return {each.id: join_spans(each.spans) for each in elements if isinstance(each, Text)}


def list_texts(drawable, position=None, **options):
    figure = build_figure(drawable, options, is_stepped=position is not None)
    return list(get_texts(figure, position).values())


def render_svgs(sources):
    return [ET.fromstring(content) for content in run_graphviz(sources, "svg")]


def measure_smallest_text(svg):
    """Return the size of the smallest text, in pixels of a 1920×1080 slide."""
    *_, width, height = map(float, svg.get("viewBox").split())
    points = min(float(each.get("font-size")) for each in svg.iter(SVG + "text"))
    return points * min(1920 / width, 1080 / height)


@cache
def load_font(weight):
    path = font_manager.findfont(font_manager.FontProperties(family="DejaVu Sans", weight=weight))
    return ImageFont.truetype(path, REFERENCE_FONT_SIZE)


def measure_text_box(element):
    x, y, size = (float(element.get(name)) for name in ("x", "y", "font-size"))
    font, text = load_font(element.get("font-weight", "normal")), element.text.rstrip()
    width = font.getlength(text) * size / REFERENCE_FONT_SIZE
    return Box(x + 1.5, y - 0.76 * size, x + width - 1.5, y + 0.2 * size, text)


def parse_points(text):
    return np.array(re.findall(r"-?[\d.]+", text), float).reshape(-1, 2)


def sample_path(path):
    points, t = parse_points(path.get("d")), np.linspace(0, 1, 80)[:, None]
    curves = (points[i : i + 4] for i in range(0, len(points) - 1, 3))
    return [
        (1 - t) ** 3 * a + 3 * t * (1 - t) * ((1 - t) * b + t * c) + t**3 * d
        for a, b, c, d in curves
    ]


def find_defects(svg):
    """Return each overlapped, crossed or clipped text, and each box that an edge runs through."""
    texts, boxes, samples = [], [], [np.empty((0, 2))]
    for group in svg.iter(SVG + "g"):
        path = group.find(SVG + "path")
        texts += [measure_text_box(e) for e in group.findall(SVG + "text") if e.text.strip()]
        if group.get("class") == "edge":
            samples += sample_path(path)
        elif path is not None and not re.search(r"_(m\d+|cap|fill|back)$", group.get("id")):
            points = parse_points(path.get("d"))
            boxes.append(Box(*points.min(axis=0) + 1, *points.max(axis=0) - 1, group.get("id")))
    x, y = np.concatenate(samples).T
    callouts = [box for box in boxes if box.name.endswith("_callout")]
    for callout in callouts:  # it is opaque, and painted over the edges
        is_visible = ~callout.contains(x, y)
        x, y = x[is_visible], y[is_visible]

    *_, width, height = map(float, svg.get("viewBox").split())
    defects = [("crossed", box.name) for box in texts if box.contains(x, y).any()]
    for box in boxes:
        interior = Box(box.left + 5, box.top + 5, box.right - 5, box.bottom - 5, box.name)
        if interior.contains(x, y).any():
            defects.append(("edge through", box.name))
    for text in texts:
        if not (text.left > 0 and text.right < width and -height < text.top and text.bottom < 0):
            defects.append(("clipped", text.name))
        for box in filter(text.intersects, boxes):
            if not (box.contains(text.left, text.top) and box.contains(text.right, text.bottom)):
                defects.append(("on the border", text.name, box.name))
    for group in (texts, boxes):
        defects += [
            ("overlap", a.name, b.name) for a, b in combinations(group, 2) if a.intersects(b)
        ]
    return defects
