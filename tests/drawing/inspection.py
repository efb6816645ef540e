"""What a picture shows: its display list's text, and measurements of its PDF by pdfminer."""

import io
import math
import unicodedata
from collections import Counter
from functools import cache
from typing import NamedTuple

import numpy as np
from pdfminer.converter import PDFPageAggregator
from pdfminer.layout import LTChar, LTContainer, LTCurve
from pdfminer.pdfinterp import PDFPageInterpreter, PDFResourceManager
from pdfminer.pdfpage import PDFPage

from micrograd_cz.drawing.elements import TextBox
from micrograd_cz.drawing.text import to_plain_text
from micrograd_cz.drawing.views import build_figure
from micrograd_cz.drawing.writers.frame import Frame
from micrograd_cz.drawing.writers.images import render_pdf_document


class Page(NamedTuple):
    text: str  # in NFKC form and without spaces, so that an italic w₁ is "w1"
    pixels: float  # the most common font size, on a 1920×1080 slide
    defects: list[tuple[str, str]]  # letters and digits that are overlapped, crossed or clipped
    size: tuple[float, float]


def get_texts(figure, position=None):
    """Return the lines of text of each group of a frame, by its label."""
    return {
        group.label: [
            to_plain_text(line)
            for e in group.elements
            if isinstance(e, TextBox)
            for line in e.lines
        ]
        for group in figure.get_elements(position)
    }


def list_texts(drawable, position=None, **options):
    figure = build_figure(drawable, options, is_stepped=position is not None)
    return [*lines for lines in get_texts(figure, position).values()]


def inspect_picture(picture):
    [page] = inspect_pdf(picture.pipe("pdf"))
    return page


def inspect_figure(figure, positions=(None,)):
    frames = [Frame.from_figure(figure, position, None) for position in positions]
    return inspect_pdf(render_pdf_document(frames))


def inspect_pdf(content):
    resources = PDFResourceManager()
    device = PDFPageAggregator(resources)
    pages = []
    for page in PDFPage.get_pages(io.BytesIO(content)):
        PDFPageInterpreter(resources, device).process_page(page)
        pages.append(measure_page(device.get_result()))
    return pages


def flatten(item):
    return [*flatten(child) for child in item] if isinstance(item, LTContainer) else [item]


def measure_page(layout):
    items = flatten(layout)
    characters = [each for each in items if isinstance(each, LTChar) and each.get_text().strip()]
    [(points, _)] = Counter(round(each.size, 1) for each in characters).most_common(1)
    return Page(
        unicodedata.normalize("NFKC", "".join(each.get_text() for each in characters)),
        points * min(1920 / layout.width, 1080 / layout.height),
        find_defects(items, layout.width, layout.height),
        (layout.width, layout.height),
    )


def find_defects(items, width, height):
    letters = [each for each in items if isinstance(each, LTChar) and each.get_text().isalnum()]
    # The body of a lowercase letter, which every letter and digit covers.
    x0, x1, baseline, size = np.array([(c.x0, c.x1, c.matrix[5], c.size) for c in letters]).T
    low = np.stack([x0 + (x1 - x0) / 6, baseline + size / 20], axis=1)
    high = np.stack([x1 - (x1 - x0) / 6, baseline + 0.43 * size], axis=1)
    intersects = (low[:, None] < high[None]).all(axis=2)
    x, y = sample_visible_strokes(items).T
    is_crossed = [
        ((a < x) & (x < c) & (b < y) & (y < d)).any() for (a, b), (c, d) in zip(low, high)
    ]
    masks = {
        "overlap": np.triu(intersects & intersects.T, 1).any(axis=1),
        "crossed": is_crossed,
        "clipped": (low < 0).any(axis=1) | (high > (width, height)).any(axis=1),
    }
    return [(kind, letters[i].get_text()) for kind in masks for i in np.flatnonzero(masks[kind])]


def sample_visible_strokes(items):
    """Return points on every line, except where a shape is later filled over it."""
    points = np.empty((0, 2))
    for path in (each for each in items if isinstance(each, LTCurve)):
        if path.fill:
            x, y = points.T
            points = points[(x <= path.x0) | (path.x1 <= x) | (y <= path.y0) | (path.y1 <= y)]
        if path.stroke:
            points = np.concatenate([points, *sample_segments(path.original_path)])
    return points


def sample_segments(commands):
    start = end = commands[0][1]
    for _, *operands in commands[1:]:
        controls = [end, *(operands or [start])]
        end = controls[-1]
        yield (
            get_bernstein_matrix(len(controls) - 1, int(math.dist(controls[0], end) / 3) + 2)
            @ controls
        )


@cache
def get_bernstein_matrix(degree, sample_count):
    t, k = np.linspace(0, 1, sample_count)[:, None], np.arange(degree + 1)
    return [math.comb(degree, i) for i in k] * t**k * (1 - t) ** (degree - k)
