"""Themes and text, which all views share."""

import io
import runpy
from functools import partial
from itertools import product
from typing import get_args

import numpy as np
import pytest
import typst
from pdfminer.high_level import extract_pages
from pdfminer.layout import LTChar
from PIL import Image

from micrograd_cz import Value, draw, total
from micrograd_cz.drawing.theme import THEMES, FillColor, TextColor
from tests.drawing import samples
from tests.drawing.inspection import flatten, inspect_pdf, inspect_picture
from tests.helpers import ROOT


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


def test_print_theme_is_gray_and_its_italics_fit():
    picture = draw(samples.build_neuron(), step=2, theme="print", size=(400, 300))
    pixels = np.array(Image.open(io.BytesIO(picture.pipe("png"))).convert("RGB"))
    assert (pixels == pixels[..., :1]).all()
    assert inspect_picture(picture).defects == []


def test_markup_in_a_label_or_a_title_stays_text():
    labels = ['#panic("x")', "$a$", "*b*", "<i>", "a\\", "@ref", "a--b", "váha", "1°€§"]
    root = total(Value(1, label=label) for label in [*labels, "bell\a", "x" * 20_000])
    page = inspect_picture(draw(root, title="= #set _x_", detail="circuit"))
    assert [label for label in [*labels, "=#set_x_", "bell"] if label not in page.text] == []
    assert page.defects == []


@pytest.mark.parametrize(
    ("label", "text", "is_variable"),
    [
        ("w1", "w1", True),
        ("h_1", "h1", True),
        ("w_{31}", "w31", True),
        ("w₃₁", "w31", True),
        ("h_{t-1}", "ht−1", True),
        ("my_var", "my_var", False),
        ("loss2", "loss2", False),
    ],
)
def test_only_a_letter_with_an_index_gets_a_subscript(label, text, is_variable):
    pdf = draw(Value(7, label=label), legend=False).pipe("pdf")
    assert inspect_pdf(pdf)[0].text == f"{text}7"
    [paragraphs] = extract_pages(io.BytesIO(pdf))
    sizes = {round(each.size) for each in flatten(paragraphs) if isinstance(each, LTChar)}
    assert (min(sizes) < max(sizes)) == is_variable


def test_character_that_no_font_has_raises_and_is_named(tmp_path):
    with pytest.raises(ValueError, match=r"U\+13460.*install"):
        draw(Value(1, label="x\U00013460"), tmp_path / "graph.png")
    assert not list(tmp_path.iterdir())


def test_no_legend_leaves_no_footer():
    root = samples.run_backward(samples.build_two_layer_formula())
    assert "gradient" in inspect_picture(draw(root)).text
    text = inspect_picture(draw(root, legend=False)).text
    assert not any(word in text for word in ("value", "gradient", "Hidden", "detail"))


def test_long_title_wraps_inside_the_picture():
    page = inspect_picture(draw(Value(2) * 3, title="a long title " * 20))
    assert (page.text.count("title"), page.defects) == (20, [])
    assert page.pixels >= 28


def test_inspection_finds_injected_defects():
    source = b"""#set page(width: 200pt, height: 90pt, margin: 0pt)
    #place(dx: 10pt, dy: 10pt)[a] #place(dx: 11pt, dy: 11pt)[b] #place(dx: 50pt, dy: 10pt)[c]
    #place(line(start: (52.5pt, 0pt), end: (52.5pt, 80pt))) #place(dx: 198pt, dy: 10pt)[d]
    #place(dy: 40pt, dx: 40pt, box(fill: white, inset: (x: 10pt, y: 4pt))[e])"""
    [page] = inspect_pdf(typst.compile(source))
    assert page.defects == [("overlap", "a"), ("crossed", "c"), ("clipped", "d")]


def test_example_lecture_has_ten_slides_in_each_theme(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("micrograd_cz.draw", partial(draw, size=(320, 180)))  # faster to encode
    runpy.run_path(str(ROOT / "examples" / "lecture.py"), run_name="__main__")
    for theme, is_bright in {"light": True, "dark": False}.items():
        paths = list((tmp_path / f"lecture-{theme}").iterdir())
        corners = [Image.open(path).convert("L").getpixel((1, 1)) for path in paths]
        assert [corner > 128 for corner in corners] == [is_bright] * 10
