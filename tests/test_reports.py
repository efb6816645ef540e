"""Every report in each language and display, and their pictures crossed with themes and formats."""

import io
import itertools
import random
import xml.etree.ElementTree as ET
from pathlib import Path

import micrograd.engine
import pytest
from IPython.core.formatters import DisplayFormatter
from PIL import Image

import micrograd_cz as cz
from tests.drawing.inspection import inspect_pdf


def build_graph(value_class=cz.Value):
    w, x = value_class(0.5), value_class(3.0)
    w.label, x.label = "w", "x"
    y = (w * x + w).relu()
    y.backward()
    return y, w


def make_network():
    return cz.MatrixMLP(2, [3, 1], activation="tanh", output="sigmoid", seed=0)


def record_run():
    return cz.record_training(make_network(), *cz.datasets.make_xor(20), 0.1, 3)


def diagnose_flipped_gradient(lang):
    net, samples = make_network(), cz.datasets.make_xor(4)
    grads = [-array for array in net.gradient(*samples)[1]]
    return cz.diagnose_gradient(net, *samples, grads, lang=lang)


def grade_class(lang):
    exam = cz.generate_exercises("a*b + c", 2, questions=["dy/da"])
    Path("answers.csv").write_text("student,variant,dy/da\nstudent-01,1,77\n")
    return exam.grade_submissions("answers.csv", lang=lang)


REPORTS = {
    "explanation": lambda lang: cz.explain_gradient(*build_graph(), lang=lang),
    "perturbation": lambda lang: cz.perturb_input(*build_graph(), lang=lang),
    "graph": lambda lang: cz.format_graph(build_graph()[0], lang=lang),
    "engine": lambda lang: cz.check_engine(micrograd.engine.Value, lang=lang),
    "gradient": lambda lang: cz.gradcheck(lambda x: x * x, 3.0, grad=5.0, lang=lang),
    "diagnosis": diagnose_flipped_gradient,
    "class": grade_class,
}
# For each picture: its subject, and a number that it shows.
SUBJECTS = {
    "explanation": (lambda: cz.explain_gradient(*build_graph()), "0.5"),
    "perturbation": (lambda: cz.perturb_input(*build_graph(), delta=0.25), "0.25"),
    "other_engine": (lambda: build_graph(micrograd.engine.Value)[0], "1.5"),
    "results": (lambda: [(y := build_graph()[0]) * 1.25, y.tanh()], "2.5"),
    "run": (record_run, "0.1"),
}
COMBINATIONS = list(itertools.product(["light", "dark", "print"], ["en", "cs"]))


@pytest.mark.parametrize("kind", REPORTS)
def test_report_prints_and_displays_in_each_language(kind, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    english, czech = (DisplayFormatter().format(REPORTS[kind](lang))[0] for lang in ("en", "cs"))
    assert english.keys() == czech.keys() >= {"text/plain"}
    for mime_type, text in english.items():
        assert text != czech[mime_type]
        assert " object at 0x" not in text


@pytest.mark.parametrize("format", ["png", "svg", "pdf"])
@pytest.mark.parametrize("kind", SUBJECTS)
def test_picture_has_its_theme_and_language(kind, format):
    theme, lang = random.Random(kind + format).choice(COMBINATIONS)
    build_subject, number = SUBJECTS[kind]
    content = cz.draw(build_subject(), theme=theme, lang=lang, size=(480, 270)).pipe(format)
    if format == "png":
        corner = Image.open(io.BytesIO(content)).convert("L").getpixel((1, 1))
        assert (corner < 128) == (theme == "dark")
    elif format == "svg":
        assert ET.fromstring(content).findtext("{*}title")
    else:
        (page,) = inspect_pdf(content)
        assert number.replace(".", "," if lang == "cs" else ".") in page.text
        assert not page.defects
