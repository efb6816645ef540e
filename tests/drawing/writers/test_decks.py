"""The Beamer and PowerPoint writers."""

import io
import re
import shutil
import sys

import numpy as np
import pptx
import pytest
from PIL import Image
from pytest import approx

from micrograd_cz import MLP, MatrixMLP, Value, backprop, record_training, save_steps
from tests.documents.printing import compile_latex, read_pages
from tests.helpers import build_square_example

MARKUP = r"50% & $x_1$ \end{frame} #{ <b>"


@pytest.fixture
def run():
    net = MLP(2, [2, 1], activation="tanh", seed=0)
    return record_training(net, [[0, 1], [1, 0], [1, 1]], [1, 1, 0], 0.1, epochs=2)


def compile_deck(executable, path):
    return read_pages(compile_latex(executable, path), margin=0)


def test_powerpoint_has_the_equation_in_each_slides_notes(tmp_path):
    for steps in (range(1), None):
        save_steps(build_square_example()[2], tmp_path / "a.pptx", steps=steps, size=(320, 180))
    presentation = pptx.Presentation(tmp_path / "a.pptx")
    notes = [slide.notes_slide.notes_text_frame.text for slide in presentation.slides]
    assert len(notes) == 6
    assert "∂L/∂L = 1" in notes[0]
    assert "∂L/∂a += ∂L/∂u · ∂u/∂a = (−8) · (−3) = 24" in notes[4]
    for slide in presentation.slides:
        [_, picture] = slide.shapes
        assert 0 <= picture.left <= presentation.slide_width - picture.width
        assert 0 <= picture.top <= presentation.slide_height - picture.height


def test_powerpoint_is_16_by_9_throughout_and_lists_its_notes_master(tmp_path):
    save_steps(build_square_example()[2], tmp_path / "a.pptx", steps=range(2, 3), size=(100, 100))
    presentation = pptx.Presentation(tmp_path / "a.pptx")
    assert presentation.slide_width / presentation.slide_height == approx(16 / 9)
    assert not presentation.element.xpath("p:sldSz/@type")
    for layout in (presentation.slide_master, presentation.slide_layouts[0]):
        title = layout.placeholders[0]
        assert 2 * title.left + title.width == approx(presentation.slide_width)
    [master_id] = presentation.element.xpath("*[2][self::p:notesMasterIdLst]/*/@r:id")
    assert presentation.part.related_part(master_id) is presentation.notes_master.part


def test_powerpoint_has_titles_a_language_and_the_equation_as_alternative_text(tmp_path):
    options = {"steps": range(4, 5), "size": (100, 100), "lang": "cs", "title": "Úloha <1>"}
    save_steps(build_square_example()[2], tmp_path / "a.pptx", **options)
    presentation = pptx.Presentation(tmp_path / "a.pptx")
    [slide] = presentation.slides
    assert presentation.core_properties.title == "Úloha <1>"
    assert slide.shapes.title.text == "Krok 4 z 5"
    assert "(−8) · (−3) = 24" in slide.element.xpath(".//p:pic//@descr")[0]
    assert set(slide.notes_slide.element.xpath(".//a:r/a:rPr/@lang")) == {"cs-CZ"}


@pytest.mark.parametrize("name", ["deck.tex", "deck.pptx", "deck.pdf", "step-000.png"])
def test_overwrite_replaces_a_users_file(tmp_path, name):
    (tmp_path / name).write_bytes(b"mine")
    path = tmp_path if name.endswith(".png") else tmp_path / name
    save_steps(build_square_example()[2], path, steps=range(1), size=(100, 100), overwrite=True)
    assert (tmp_path / name).read_bytes() != b"mine"


def test_large_powerpoint_has_smaller_pictures_that_look_the_same(tmp_path, monkeypatch, run):
    def read_picture():
        save_steps(run, tmp_path / "a.pptx", steps=range(1, 2), size=(640, 360))
        png = pptx.Presentation(tmp_path / "a.pptx").slides[0].shapes[1].image.blob
        return len(png), np.asarray(Image.open(io.BytesIO(png)).convert("RGB"), dtype=int)

    lossless_size, expected = read_picture()
    monkeypatch.setattr("micrograd_cz.drawing.writers.powerpoint._MAX_LOSSLESS_BYTES", 0)
    size, pixels = read_picture()
    assert size < 0.6 * lossless_size
    assert abs(pixels - expected).mean() < 1


def test_beamer_deck_states_a_runs_numbers_once(find_executable, tmp_path, run):
    save_steps(run, tmp_path / "a.tex", steps=range(1, 2))
    [page] = compile_deck(find_executable("pdflatex"), tmp_path / "a.tex")
    assert page.count("Epoch1of2") == 1


def test_powerpoint_without_its_extra_raises(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pptx", None)
    with pytest.raises(ImportError, match="python-pptx"):
        save_steps(build_square_example()[2], tmp_path / "a.pptx")


@pytest.mark.parametrize("engine", ["pdflatex", "xelatex"])
def test_beamer_deck_compiles_and_keeps_user_text_literal(find_executable, tmp_path, engine):
    path = tmp_path / "síť #1 (a&b).tex"
    root = (Value(2, label=MARKUP) * Value(3, label="váha")).tanh()
    save_steps(root, path, title=MARKUP, lang="cs", theme="dark")
    pages = compile_deck(find_executable(engine), path)
    assert len(pages) == 4
    assert "Krok2z3" in pages[2]
    assert "Zpětnýprůchod" in pages[0]
    assert r"\end{frame}" in pages[2]
    assert r"\frac{\partial" in path.read_text("utf-8")


def test_beamer_deck_shrinks_wide_matrices(find_executable, tmp_path):
    net = MatrixMLP(7, [7, 3], output="softmax", seed=0)
    trace = backprop(net, [[0.3] * 7, [-0.7] * 7], [1, 2], learning_rate=0.1, form="matrix")
    save_steps(trace, tmp_path / "deck.tex", steps=range(1, 99, 4), title="long title " * 25)
    pages = compile_deck(find_executable("pdflatex"), tmp_path / "deck.tex")
    assert len(pages) == len(range(1, len(trace) + 1, 4))


def test_copy_of_a_beamer_deck_keeps_its_pictures(tmp_path):
    root = build_square_example()[2]
    save_steps(root, tmp_path / "a.tex", steps=range(3))
    shutil.copy(tmp_path / "a.tex", tmp_path / "copy.tex")
    save_steps(root, tmp_path / "a.tex", steps=range(1))
    for name, page_count in {"copy.tex": 3, "a.tex": 1}.items():
        [picture_name] = re.findall(r"\{(a-\w+\.pdf)\}", (tmp_path / name).read_text("utf-8"))
        assert len(read_pages(tmp_path / picture_name, margin=0)) == page_count


def test_blank_deck_has_no_computed_number(tmp_path):
    save_steps(build_square_example()[2], tmp_path / "deck.tex", steps=range(4, 5), blank=True)
    [_, frame] = (tmp_path / "deck.tex").read_text("utf-8").split(r"\stepequation{")
    assert r"\frac{\partial L}{\partial a}" in frame
    assert not re.search(r"\d", frame.split(r"\end{frame}")[0])
