"""The PDF, Beamer, PowerPoint and GIF writers."""

import re
import runpy
import subprocess
import sys
from functools import partial

import pptx
import pypdf
import pytest
from PIL import Image
from pytest import approx

from micrograd_cz import MatrixMLP, Value, backprop, draw, save_steps
from tests.helpers import ROOT, build_square_example

MARKUP = r"50% & $x_1$ \end{frame} #{ <b>"


def compile_latex(find_executable, path):
    """Return the text of each page, after checking that the log has no overfull box."""
    command = [find_executable("pdflatex"), "-interaction=nonstopmode", "-jobname=out", path.name]
    process = subprocess.run(command, cwd=path.parent, capture_output=True, timeout=120)
    log = process.stdout.decode(errors="replace")
    assert process.returncode == 0, log
    assert "Overfull" not in log
    return [page.extract_text() for page in pypdf.PdfReader(path.with_name("out.pdf")).pages]


def test_pdf_has_a_16_by_9_page_for_each_step(renderer, tmp_path):
    for steps in (range(1), None):  # the second call replaces the first one's file
        save_steps(build_square_example()[2], tmp_path / "deck.PDF", steps=steps)
    pages = pypdf.PdfReader(tmp_path / "deck.PDF", strict=True).pages
    assert len(pages) == 6
    for position, page in enumerate(pages[1:], 1):
        assert (page.mediabox.width, page.mediabox.height) == approx((960, 540), abs=1)
        assert f"Step {position} of 5" in page.extract_text()


def test_powerpoint_has_the_equation_in_each_slides_notes(tmp_path):
    for steps in (range(1), None):
        save_steps(build_square_example()[2], tmp_path / "a.pptx", steps=steps, size=(320, 180))
    presentation = pptx.Presentation(tmp_path / "a.pptx")
    notes = [slide.notes_slide.notes_text_frame.text for slide in presentation.slides]
    assert len(notes) == 6
    assert "∂L/∂L = 1" in notes[0]
    assert "∂L/∂a += ∂L/∂u · ∂u/∂a = (−8) · (−3) = 24" in notes[4]
    for slide in presentation.slides:
        [picture] = slide.shapes
        assert 0 <= picture.left <= presentation.slide_width - picture.width
        assert 0 <= picture.top <= presentation.slide_height - picture.height


def test_powerpoint_is_16_by_9_throughout_and_lists_its_notes_master(tmp_path):
    save_steps(build_square_example()[2], tmp_path / "a.pptx", steps=range(2, 3), size=(100, 100))
    presentation = pptx.Presentation(tmp_path / "a.pptx")
    assert presentation.slides[0].element.xpath(".//p:pic//@descr") == ["Step 2 of 5"]
    assert presentation.slide_width / presentation.slide_height == approx(16 / 9)
    assert not presentation.element.xpath("p:sldSz/@type")
    for layout in (presentation.slide_master, presentation.slide_layouts[0]):
        title = layout.placeholders[0]
        assert 2 * title.left + title.width == approx(presentation.slide_width)
    [master_id] = presentation.element.xpath("*[2][self::p:notesMasterIdLst]/*/@r:id")
    assert presentation.part.related_part(master_id) is presentation.notes_master.part


def test_powerpoint_without_its_extra_raises(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pptx", None)
    with pytest.raises(ImportError, match="python-pptx"):
        save_steps(build_square_example()[2], tmp_path / "a.pptx")


def test_beamer_deck_compiles_and_keeps_user_text_literal(find_executable, tmp_path):
    path = tmp_path / "síť #1 (a&b).tex"
    root = (Value(2, label=MARKUP) * Value(3, label="váha")).tanh()
    save_steps(root, path, title=MARKUP, lang="cs", theme="dark")
    pages = compile_latex(find_executable, path)
    assert len(pages) == 4
    assert "Krok 2 z 3" in pages[2]
    assert r"\end{frame}" in pages[2]
    assert r"\frac{\partial" in path.read_text("utf-8")


def test_beamer_deck_shrinks_wide_matrices(find_executable, tmp_path):
    net = MatrixMLP(7, [7, 3], output="softmax", seed=0)
    trace = backprop(net, [[0.3] * 7, [-0.7] * 7], [1, 2], learning_rate=0.1, form="matrix")
    save_steps(trace, tmp_path / "deck.tex", steps=range(1, 99, 4), title="long title " * 25)
    pages = compile_latex(find_executable, tmp_path / "deck.tex")
    assert len(pages) == len(range(1, len(trace) + 1, 4))


def test_shorter_beamer_deck_deletes_only_its_own_stale_pictures(tmp_path):
    root = build_square_example()[2]
    for name, frame_count in (("a", 3), ("b", 2), ("a", 1)):
        save_steps(root, tmp_path / f"{name}.tex", steps=range(frame_count))
    names = sorted(path.name for path in tmp_path.iterdir())
    assert names == ["a-step-000.pdf", "a.tex", "b-step-000.pdf", "b-step-001.pdf", "b.tex"]


def test_blank_deck_has_no_computed_number(tmp_path):
    save_steps(build_square_example()[2], tmp_path / "deck.tex", steps=range(4, 5), blank=True)
    [_, frame] = (tmp_path / "deck.tex").read_text("utf-8").split(r"\stepequation{")
    assert r"\frac{\partial L}{\partial a}" in frame
    assert not re.search(r"\d", frame.split(r"\end{frame}")[0])


def test_example_lecture_has_ten_slides_in_each_theme(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("micrograd_cz.draw", partial(draw, size=(320, 180)))  # faster to encode
    runpy.run_path(str(ROOT / "examples" / "lecture.py"), run_name="__main__")
    for theme, is_bright in {"light": True, "dark": False}.items():
        paths = list((tmp_path / f"lecture-{theme}").iterdir())
        corners = [Image.open(path).convert("L").getpixel((1, 1)) for path in paths]
        assert [corner > 128 for corner in corners] == [is_bright] * 10


def test_gif_has_a_frame_for_each_step(tmp_path):
    save_steps(build_square_example()[2], tmp_path / "steps.gif", seconds=2)
    with Image.open(tmp_path / "steps.gif") as gif:
        assert (gif.n_frames, gif.info["duration"]) == (6, 2000)
        assert max(gif.width / 1280, gif.height / 720) == approx(1, abs=0.002)
