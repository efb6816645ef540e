"""Documents on A4 paper and on a phone."""

import random
import re

import pytest
from playwright.sync_api import sync_playwright

from micrograd_cz import MLP, backprop, draw
from micrograd_cz.documents import (
    Columns,
    Document,
    Image,
    Section,
    Table,
    WorkingSpace,
    save_documents,
)
from micrograd_cz.symbolic.expressions import Blank, Symbol, make_chain
from micrograd_cz.symbolic.style import Style
from tests.documents.printing import OFFLINE_FLAGS, compile_latex, print_html, read_pages

SUFFIXES = {"pdf": ".pdf", "html": ".html", "latex": ".tex"}
MARKUP = r'"</style>#panic(1)$x$\par%&'


@pytest.fixture(scope="module")
def phone(find_executable):
    path = find_executable("chromium", "chromium-browser")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=OFFLINE_FLAGS)
        yield browser.new_page(viewport={"width": 390, "height": 844}, offline=True)


@pytest.fixture
def print_pages(request, find_executable):
    def print_file(path):
        if path.suffix == ".html":
            path = print_html(request.getfixturevalue("phone"), path)
        elif path.suffix == ".tex":
            path = compile_latex(find_executable("pdflatex"), path)
        return read_pages(path)

    return print_file


def build_linear_example(seed, width):
    """Return a trace of a 2-width-1 linear network, its weights, and its gradients by hand."""
    generator = random.Random(seed)
    weights = [generator.randrange(1001, 9999, 2) / 1000 for _ in range(4 * width + 1)]
    hidden, output = [weights[3 * j : 3 * j + 3] for j in range(width)], weights[3 * width :]
    y = [1, *(b + 2 * w1 - w2 for b, w1, w2 in hidden)]
    error = sum(w * x for w, x in zip(output, y)) - 1
    gradients = [error * x for x in y] + [error * w * x for w in output[1:] for x in (1, 2, -1)]
    net = MLP.from_weights([hidden, [output]], activation="identity", output="identity")
    return net, weights, gradients


@pytest.mark.parametrize("format", ["pdf", "html", "latex"])
@pytest.mark.parametrize(("form", "width"), [("neuron", 5), ("matrix", 15)])
def test_every_given_and_answer_is_printed(print_pages, tmp_path, format, form, width):
    net, weights, gradients = build_linear_example(width, width)
    path = tmp_path / f"sheet{SUFFIXES[format]}"
    backprop(net, [2, -1], 1, form=form).worksheet(format).save(path)
    text = "".join(print_pages(path))
    assert [x for x in weights + gradients if f"{abs(x):.6g}" not in text] == []


def test_wide_matrix_of_fractions_stays_inside_the_margins(print_pages, tmp_path):
    numerators = range(-10_001, -10_033, -2)
    net = MLP.from_weights([[[n / 2048 for n in numerators]]], output="identity")
    trace = backprop(net, [0] * 15, 0, form="matrix", fractions=True)
    trace.worksheet("pdf", steps=range(1, 2)).save(tmp_path / "a.pdf")
    [page] = print_pages(tmp_path / "a.pdf")
    assert [n for n in numerators if f"{-n}/2048" not in page] == []


def test_sum_longer_than_a_page_continues_on_the_next(print_pages, tmp_path):
    net = MLP.from_weights([[[0, *range(1001, 1251)]]], output="identity")
    backprop(net, [1] * 250, 0).worksheet("pdf", steps=range(1, 2)).save(tmp_path / "a.pdf")
    pages = print_pages(tmp_path / "a.pdf")
    assert len(pages) > 1
    assert [x for x in range(1001, 1251) if f"{x}⋅1" not in "".join(pages)] == []


@pytest.mark.parametrize("format", ["pdf", "html"])
def test_blank_sheet_prints_every_given_and_no_answer(print_pages, tmp_path, format):
    net, weights, gradients = build_linear_example(0, 12)
    path = tmp_path / f"sheet{SUFFIXES[format]}"
    backprop(net, [2, -1], 1, form="matrix").worksheet(format, blank=True).save(path)
    text = "".join(print_pages(path))
    assert [x for x in weights if str(x) not in text] == []
    assert [x for x in gradients if f"{abs(x):.6g}" in text] == []


@pytest.mark.parametrize(
    ("form", "blank"), [("neuron", False), ("matrix", False), ("matrix", True)]
)
def test_nothing_leaves_a_phones_screen(phone, form, blank):
    trace = backprop(MLP(2, [12, 1], seed=0), [[1, 2], [0.5, -1]], [1, 0], form=form)
    steps = range(20, 40) if form == "neuron" else None
    phone.set_content(trace.worksheet("html", blank, steps=steps))
    edges = phone.eval_on_selector_all(
        "mn, mi, mtext", "items => items.map(item => item.getBoundingClientRect().right)"
    )
    assert 0 < max(edges) <= 390


def test_blank_matrix_has_a_field_for_each_entry_and_room_below(phone):
    trace = backprop(MLP(2, [3, 1], seed=0), [[1, 2], [0.5, -1]], [1, 0], form="matrix")
    phone.set_content(trace.worksheet("html", blank=True, steps=range(1, 3)))
    first, second = phone.locator("p").all()
    fields = [field.bounding_box() for field in first.get_by_text("________").all()]
    assert len({field["x"] for field in fields}) == 2
    assert len({field["y"] for field in fields}) == 3
    assert min(field["width"] for field in fields) > 96  # an inch
    assert second.bounding_box()["y"] - fields[-1]["y"] > 96


@pytest.mark.parametrize("suffix", [".pdf", ".html", ".tex"])
def test_each_page_has_its_documents_footer_and_number(print_pages, net221, tmp_path, suffix):
    picture = Image(draw(net221).pipe, MARKUP)
    fields = Columns([[make_chain(Symbol("y", str(i)), Blank())] for i in range(5)])
    table = Table(["Heading", MARKUP], [[f"[row{i}]", "long text " * (i % 20)] for i in range(60)])
    key = Table(["n", *"abcdefghijklmnopqrstuv"], [[f"k{i}", *["−0.0625"] * 22] for i in range(40)])
    documents = [
        Document("Long", [Section("", [table])], f"first{MARKUP}"),
        Document(MARKUP, [Section(MARKUP, [picture, fields, WorkingSpace(10)])], "second"),
        Document("Key", [Section("", [key])], "third", is_landscape=True),
    ]
    save_documents(documents, tmp_path / f"exam #1{suffix}", Style())
    *pages, sheet, key_page = print_pages(tmp_path / f"exam #1{suffix}")
    assert len(pages) > 1
    for number, page in enumerate(pages, 1):
        assert f"first{MARKUP}{number}" in page
        assert "Heading" in page
    assert len(set(re.findall(r"\[row\d+\]", "".join(pages)))) == 60
    assert "second1" in sheet
    assert key_page.count("0.0625") == 40 * 22


@pytest.mark.parametrize("suffix", [".pdf", ".html", ".tex"])
def test_table_wider_than_the_page_continues_below(print_pages, tmp_path, suffix):
    table = Table(
        ["name", *(f"h{i}" for i in range(60))], [["Eva", *(f"(x{i})" for i in range(60))]]
    )
    save_documents([Document("", [Section("", [table])])], tmp_path / f"a{suffix}", Style())
    [page] = print_pages(tmp_path / f"a{suffix}")
    assert len(set(re.findall(r"\(x\d+\)", page))) == 60
    assert page.count("Eva") > 1


@pytest.mark.parametrize("engine", ["pdflatex", "xelatex", "lualatex"])
def test_each_tex_engine_prints_czech_and_symbols(find_executable, tmp_path, engine):
    title = "Příliš žluťoučký kůň úpěl ďábelské ódy 5° € § £ ¥ ¢ © ® ¶ † ‡ • ‰ ¡ ¿ ÷ ¬ «» ‹› „“"
    line = ["™ № ¼ ¾ Șț ", Symbol("řeč")]
    save_documents([Document(title, [Section("", [line])])], tmp_path / "a.tex", Style("cs"))
    [page] = read_pages(compile_latex(find_executable(engine), tmp_path / "a.tex"))
    assert title.replace(" ", "")[:37] in page
    assert "řeč" in page
