"""Themes, text and determinism, which all views share."""

import io
import re
from itertools import product
from typing import get_args

import pytest
from PIL import Image

from micrograd_cz import Value, draw, total
from micrograd_cz.drawing.text import measure_text, split_words, wrap_line
from micrograd_cz.drawing.theme import THEMES, FillColor, TextColor
from tests.drawing import samples
from tests.drawing.inspection import REFERENCE_FONT_SIZE, SVG, find_defects, load_font, render_svgs


def compute_luminance(color):
    """Return the relative luminance of WCAG 2."""
    channels = [byte / 255 for byte in bytes.fromhex(color[1:])]
    r, g, b = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels)
    return 0.2126 * r + 0.7152 * g + 0.0722 * b


@pytest.mark.parametrize("name", THEMES)
def test_text_contrast_is_at_least_4_5(name):
    for roles in product(get_args(TextColor.__value__), get_args(FillColor.__value__)):
        darker, lighter = sorted(compute_luminance(THEMES[name].colors[role]) for role in roles)
        assert (lighter + 0.05) / (darker + 0.05) >= 4.5, roles


def test_print_theme_is_gray():
    colors = re.findall(
        r'"#(\w\w)(\w\w)(\w\w)"', draw(samples.build_neuron(), step=2, theme="print").source
    )
    assert colors
    assert all(red == green == blue for red, green, blue in colors)


def test_background_follows_theme_and_transparency(renderer):
    def get_corner_pixel(**options):
        content = draw(samples.build_neuron(), size=(300, 200), **options).pipe("png")
        return Image.open(io.BytesIO(content)).convert("RGBA").getpixel((2, 2))

    assert get_corner_pixel(theme="dark") == (0x14, 0x18, 0x1F, 255)
    assert get_corner_pixel(transparent=True)[3] == 0


def test_any_label_is_drawn_as_typed_in_one_run(renderer):
    labels = [
        "w_{1}",
        "a<b",
        "x->y",
        "a|b",
        r"\N\G\n\\",
        "]",
        "<b>&amp;</b>",
        "\"q'",
        "a:b",
        "váha",
    ]
    root = total(Value(1, label=label) for label in [*labels, "bell\a\ufffe", "x" * 20_000])
    [svg] = render_svgs([draw(root, title="<i>\\G", detail="full").source])
    assert {*labels, "<i>\\G"} <= {each.text for each in svg.iter(SVG + "text")}


@pytest.mark.parametrize("detail", ["full", "circuit", "labeled", "summary"])
def test_equal_graphs_give_equal_sources(detail):
    sources = {draw(samples.build_random_graph(5), step=3, detail=detail).source for _ in range(2)}
    assert len(sources) == 1


@pytest.mark.parametrize("weight", ["normal", "bold"])
def test_measured_width_is_close_to_the_fonts(weight):
    for text in ["∂E/∂w₃₁⁽²⁾ = −0.0625", "σ′(ξ₃)", "Příliš žluťoučký kůň", "tanh(W · x + b)"]:
        expected = load_font(weight).getlength(text)
        actual = measure_text(text, REFERENCE_FONT_SIZE, weight == "bold")
        assert 0.99 * expected <= actual <= 1.1 * expected


def test_inspection_finds_planted_defects():
    source = """digraph {
        layout=nop2 pad=0 node [shape=plain fontname="DejaVu Sans"]
        a [pos="50,50" label=<first>] b [pos="60,52" label=<second>] c [pos="200,50" label=<third>]
        d [pos="0,0" label=""] e [pos="300,100" label=""]
        d -> e [pos="200,0 200,30 200,60 200,100" dir=none]
    }"""
    [svg] = render_svgs([source])
    assert find_defects(svg) == [("crossed", "third"), ("overlap", "first", "second")]


def test_lines_break_between_words():
    lines = wrap_line(split_words("the sum is 0.123456789 here"), 150)
    assert [line[0].text for line in lines] == ["the sum is", "0.123456789", "here"]
