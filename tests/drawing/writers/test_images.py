"""PNG, SVG, PDF and GIF files, and the display in a notebook."""

import io
import os
import subprocess
import sys
import xml.etree.ElementTree as ET

import pytest
from PIL import Image
from pytest import approx

from micrograd_cz import Value, draw, save_steps
from micrograd_cz.drawing.geometry import Size
from micrograd_cz.drawing.theme import get_theme
from micrograd_cz.drawing.writers.frame import Frame
from micrograd_cz.viz import Picture
from tests.drawing import samples
from tests.drawing.inspection import inspect_pdf
from tests.helpers import ROOT, build_square_example

SVG = "{http://www.w3.org/2000/svg}"
DRAW_FORMATS = """
import hashlib, micrograd_cz as mg
x = mg.Value(2, label="váha")
picture = mg.draw((x * x + x).tanh(), step=2)
print([hashlib.sha256(picture.pipe(each)).hexdigest() for each in ("png", "svg", "pdf", "dot")])
"""


def test_bytes_depend_on_no_font_no_executable_and_no_hash_seed(tmp_path):
    (tmp_path / "fonts.conf").write_text("<fontconfig></fontconfig>")
    bare = {"PATH": "", "FONTCONFIG_FILE": str(tmp_path / "fonts.conf"), "PYTHONHASHSEED": "1"}
    first, second = (
        subprocess.run(
            [sys.executable, "-c", DRAW_FORMATS],
            env=os.environ | variables,
            cwd=ROOT,
            capture_output=True,
            check=True,
        )
        for variables in (bare, {"PYTHONHASHSEED": "2"})
    )
    assert first.stdout == second.stdout != b""
    assert first.stderr == b""


def test_drawing_starts_no_process(monkeypatch):
    monkeypatch.delattr(subprocess, "Popen")
    monkeypatch.setattr(sys, "executable", "")
    assert draw(Value(2) * 3).pipe("png").startswith(b"\x89PNG")


def test_layout_uses_the_systems_dot_without_pygraphviz(find_executable, monkeypatch):
    find_executable("dot")
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    [page] = inspect_pdf(draw(build_square_example()[2]).pipe("pdf"))
    assert page.defects == []
    monkeypatch.setenv("PATH", "")
    with pytest.raises(RuntimeError, match="install pygraphviz"):
        draw(Value(1))


def test_png_fits_size_and_is_opaque_up_to_its_edges():
    for width in (300, 333, 371):
        png = draw(build_square_example()[2], theme="dark", size=(width, 300)).pipe("png")
        image = Image.open(io.BytesIO(png)).convert("RGBA")
        assert image.width == width
        assert image.getpixel((width - 1, image.height - 1)) == (0x14, 0x18, 0x1F, 255)
        assert image.getextrema()[3] == (255, 255)


def test_transparent_png_has_no_background():
    png = draw(Value(2) * 3, transparent=True, size=(200, 200)).pipe("png")
    assert Image.open(io.BytesIO(png)).getpixel((2, 2))[3] == 0


def test_svg_describes_itself_in_words():
    svg = ET.fromstring(draw(build_square_example()[2], step=4, title="a < b").pipe("svg"))
    assert svg.findtext(SVG + "title") == "a < b"
    assert "(−8) · (−3) = 24" in svg.findtext(SVG + "desc")


def test_huge_picture_is_a_scaled_pdf_and_no_png(tmp_path):
    picture = Picture(Frame([], Size(70_000, 40), get_theme()))
    assert b"/MediaBox[0 0 14000 " in picture.pipe("pdf").replace(b"Box [", b"Box[")
    with pytest.raises(ValueError, match=r"\.svg"):
        picture.save(tmp_path / "wide.png")
    assert not list(tmp_path.iterdir())


def test_notebook_gets_images_of_cell_size():
    bundle, metadata = draw(build_square_example()[2])._repr_mimebundle_()
    width = float(ET.fromstring(bundle["image/svg+xml"]).get("width"))
    assert 500 < width == metadata["image/png"]["width"] < 900
    assert Image.open(io.BytesIO(bundle["image/png"])).width > 1.4 * width
    assert 'src="data:image/png;base64,' in bundle["text/html"]


def test_notebook_picture_follows_a_dark_theme_unless_it_has_its_own():
    cells = [
        draw(Value(2) * 3, **options)._repr_mimebundle_()[0]["text/html"]
        for options in ({}, {"theme": "light"})
    ]
    assert ["data-jp-theme-light=false" in cell for cell in cells] == [True, False]
    assert ['class="micrograd-picture"' in cell for cell in cells] == [True, False]


def test_drawing_to_a_deck_path_raises_and_names_save_steps(tmp_path):
    with pytest.raises(ValueError, match=r"save_steps writes a \.pptx"):
        draw(Value(2) * 3, tmp_path / "deck.pptx")


def test_pdf_deck_has_a_16_by_9_page_for_each_printed_step_number(tmp_path):
    for steps in (None, range(2, 4)):  # the second call replaces the first one's file
        save_steps(build_square_example()[2], tmp_path / "deck.PDF", steps=steps)
    pages = inspect_pdf((tmp_path / "deck.PDF").read_bytes())
    assert [(page.size, page.defects) for page in pages] == [((960, 540), [])] * 2
    assert "Step2of5" in pages[0].text
    assert "Step3of5" in pages[1].text


def test_gif_has_a_frame_for_each_step(tmp_path):
    save_steps(build_square_example()[2], tmp_path / "steps.gif", seconds=2)
    with Image.open(tmp_path / "steps.gif") as gif:
        assert (gif.n_frames, gif.info["duration"]) == (6, 2000)
        assert max(gif.width / 1280, gif.height / 720) == approx(1, abs=0.002)
        _, (_, caption_fill), *_ = sorted(gif.convert("RGB").getcolors(), reverse=True)
        assert caption_fill == approx((0xFF, 0xF7, 0xE0), abs=4)


def test_svg_without_a_title_describes_its_results_and_numbers():
    a = Value(3, label="a")
    results = [samples.set_label(a * 5, "p"), samples.set_label(a + 4, "q")]
    svg = ET.fromstring(draw(results, detail="circuit").pipe("svg"))
    assert svg.findtext("{*}title") == "Computation graph of p, q"
    assert "a, 3; ×5, p = 15; +4, q = 7" in svg.findtext("{*}desc")
