import html
import re
import subprocess
from xml.etree import ElementTree

import cmarkgfm
import pytest

from micrograd_cz import MLP, Stepper, Value, backprop, define_op, logsumexp, maximum
from tests.helpers import build_chain


@pytest.fixture
def compile_latex(find_executable, tmp_path):
    def run_pdflatex(document):
        (tmp_path / "sheet.tex").write_text(document, "utf-8")
        command = [find_executable("pdflatex"), "-halt-on-error", "-no-shell-escape", "sheet.tex"]
        process = subprocess.run(
            command, cwd=tmp_path, capture_output=True, errors="replace", stdin=subprocess.DEVNULL
        )
        assert process.returncode == 0, process.stdout
        assert "Overfull" not in process.stdout

    return run_pdflatex


@pytest.mark.parametrize("format", ["text", "markdown", "latex", "html"])
def test_a_blank_sheet_keeps_the_givens_and_no_result(mazur, format):
    trace = backprop(mazur, [0.05, 0.10], [0.01, 0.99], learning_rate=0.5)
    full, blank = (trace.worksheet(format, blank, digits=4) for blank in (False, True))
    for result in ("0.3775", "0.5933", "0.2984", "0.08217", "0.1498"):
        assert result in full
        assert result not in blank
    assert all(given in blank for given in ("0.05", "0.99", "0.45"))
    blank_mark = r"\underline" if format in ("markdown", "latex") else "________"
    assert blank.count(blank_mark) == len(trace) + 2  # the error before and after the update


@pytest.mark.parametrize("name", ["sheet.pdf", "sheet.tex", "sheet.md", "sheet.html"])
def test_text_is_not_saved_under_another_formats_name(net221, tmp_path, name):
    with pytest.raises(ValueError, match="a text worksheet"):
        backprop(net221, [1, 2], 1).worksheet().save(tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_latex_fragment_has_real_fractions_and_no_preamble(net221):
    trace = backprop(net221, [1, 2], 1)
    assert "= −1/16" in trace.worksheet(fractions=True)
    fragment = trace.worksheet("latex", standalone=False, fractions=True)
    assert r"-\tfrac{1}{16}" in fragment
    assert "document" not in fragment
    assert r"\frac{\partial E}{\partial w_{53}}" in trace.worksheet()._repr_markdown_()
    with pytest.raises(ValueError, match="markdown"):
        trace.worksheet("docx")


@pytest.mark.parametrize(
    ("notation", "lang", "output", "blank"),
    [
        ("course", "cs", "sigmoid", False),
        ("bishop", "en", "softmax", False),
        ("aima", "cs", "tanh", True),
    ],
)
def test_latex_compiles(compile_latex, notation, lang, output, blank):
    net = MLP(
        9, [2, 2, 2], activation=["sigmoid", "leaky_relu"], output=output, steepness=0.5, seed=1
    )
    trace = backprop(net, [[1e-7] * 9, [2] * 9], [[0, 1]] * 2, None, 0.1, notation, lang)
    compile_latex(trace.worksheet("latex", blank, general=True))


def test_labels_stay_text_in_latex(compile_latex):
    labels = [r"\input{x}", "a_b^c", "$5 & 10%", "{", "#~", "x₁²³", "θ′′", "čas", "a/∂b"]
    xs = [Value(1.5, label=label) for label in labels]
    steps = Stepper(logsumexp([x**2 + maximum(x, 0) ** x / x.sqrt() for x in xs]))
    body = "\n\n".join(step._repr_latex_() for step in steps)
    assert r"\input" not in body
    preamble = r"\documentclass{article}\usepackage{amsmath}\textwidth=60cm\begin{document}"
    compile_latex(preamble + body + r"\end{document}")


BEAMER_DOCUMENT = r"""\documentclass[aspectratio=169]{beamer}\begin{document}
\begin{frame}[allowframebreaks] %s \end{frame}
\begin{frame} %s \end{frame}
\begin{frame} %s \end{frame}
\end{document}"""
MARKUP_LABELS = ["x_1", "a*b*c", "$5 & 10%", "<b>", "`#`", "váha", "θ₁₂", "in₃"]


def build_markup_stepper():
    xs = [Value(1.5, label=label) for label in MARKUP_LABELS]
    return Stepper(sum(x**2 for x in xs), include_forward_pass=True)


def extract_pdf_text(find_executable, tmp_path):
    command = [find_executable("pdftotext"), tmp_path / "sheet.pdf", "-"]
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout


def test_fragments_keep_headings_and_fit_beamer_frames(
    compile_latex, find_executable, tmp_path, mazur
):
    trace = backprop(mazur, [0.05, 0.10], [0.01, 0.99], learning_rate=0.5)
    matrices = backprop(MLP(9, [2, 1], seed=0), [[0.3] * 9] * 2, [0, 1], form="matrix")
    fragments = (
        matrices.worksheet("latex", standalone=False),
        trace.worksheet("latex", standalone=False, steps=range(10, 14)),
        trace.worksheet("latex", standalone=False),
    )
    compile_latex(BEAMER_DOCUMENT % fragments)
    assert extract_pdf_text(find_executable, tmp_path).count("Backward pass") == 3


def test_czech_pdf_is_searchable_and_capital_greek_compiles(
    compile_latex, find_executable, tmp_path
):
    define_op("Φ", lambda x: x, lambda x: 1)
    trace = backprop(MLP(1, [1, 1], activation="Φ", seed=0), 1, 1, lang="cs")
    compile_latex(trace.worksheet("latex"))
    assert "Zpětná propagace v síti" in extract_pdf_text(find_executable, tmp_path)


def test_stepper_worksheet_compiles(compile_latex):
    compile_latex(build_markup_stepper().worksheet("latex", general=True))


@pytest.mark.parametrize("notation", ["course", "bishop", "aima"])
@pytest.mark.parametrize("form", ["neuron", "matrix"])
def test_github_markdown_leaves_formulas_intact(mazur, notation, form):
    trace = backprop(mazur, [0.05, 0.1], [0, 1], None, 0.5, notation, "cs", form=form)
    assert_formulas_survive_markdown(trace.worksheet("markdown", general=True))


def test_github_markdown_leaves_labels_intact():
    stepper = build_markup_stepper()
    assert_formulas_survive_markdown(stepper.worksheet("markdown"))
    assert_formulas_survive_markdown(
        Stepper(stepper.root, mode="forward", wrt="θ₁₂").worksheet("markdown")
    )


def assert_formulas_survive_markdown(source):
    rendered = html.unescape(cmarkgfm.github_flavored_markdown_to_html(source))
    formulas = re.findall(r"\$.*?\$", source)
    assert len(formulas) > 10
    assert re.findall(r"\$.*?\$", rendered) == formulas


def test_html_is_self_contained_mathml_and_labels_stay_text(net221):
    page = backprop(net221, [1, 2], 1, lang="cs", form="matrix").worksheet("html")
    assert '<html lang="cs">' in page
    assert "<mn>0,125</mn>" in page
    assert not re.search("<script|<link|http", page)
    fragment = build_markup_stepper().worksheet("html", standalone=False)
    root = ElementTree.fromstring(f"<body>{fragment.replace('<wbr>', '')}</body>")
    assert {"<b>", "váha", "$5 & 10%"} <= {name.text for name in root.iter("mi")}


def test_blank_stepper_worksheet_gives_the_values_that_it_does_not_ask_for():
    x = Value(3, label="x")
    y = (x * x).sin()
    assert "u₁ = x · x = 9" in Stepper(y).worksheet(blank=True)
    assert "9" not in Stepper(y, include_forward_pass=True).worksheet(blank=True)


def test_givens_keep_their_digits():
    trace = backprop(MLP.from_weights([[[0, 0.12345]]], output="identity"), 1, 0)
    assert "w₂₁ = 0.12345" in trace.worksheet(digits=2)


@pytest.mark.parametrize(
    ("options", "error", "message_pattern"),
    [
        ({"blank": ["gradients"]}, TypeError, "blank must be True or False"),
        ({"standalone": "no"}, TypeError, "standalone"),
        ({"fractions": "no"}, TypeError, "fractions"),
        ({"steps": [1, 2]}, TypeError, "range"),
        ({"steps": range(0, 3)}, ValueError, r"within \[1, 22\]"),
        ({"format": "pdf", "standalone": False}, ValueError, "standalone=False"),
    ],
)
def test_invalid_options_raise(net221, options, error, message_pattern):
    with pytest.raises(error, match=message_pattern):
        backprop(net221, [1, 2], 1).worksheet(**options)


def test_too_many_equations_raise():
    with pytest.raises(ValueError, match="at most 20,000"):
        Stepper(build_chain(10_001)[1]).worksheet()
    with pytest.raises(ValueError, match="PDF worksheet holds at most 3,000"):
        Stepper(build_chain(1_501)[1]).worksheet("pdf")


@pytest.mark.parametrize(("input_count", "output_count"), [(40, 1), (1, 40)])
def test_an_oversized_matrix_raises_also_for_selected_steps(input_count, output_count):
    net = MLP(input_count, [output_count], seed=0)
    trace = backprop(net, [[1] * input_count], [[0] * output_count], form="matrix")
    with pytest.raises(ValueError, match="at most 16 columns and rows"):
        trace.worksheet("latex", steps=range(1))


def test_underscore_of_a_label_needs_no_special_font_in_markdown():
    source = Stepper(Value(2, label="w_1") ** 2).worksheet("markdown")
    assert source.isascii()
    assert r"w\underline" in source


def test_markdown_matrix_of_fractions_has_no_macro_that_github_blocks(net221):
    source = backprop(net221, [1, 2], 1, fractions=True, form="matrix").worksheet("markdown")
    assert r"\tfrac{1}{2}" in source
    assert "phantom" not in source
    assert_formulas_survive_markdown(source)


def test_steps_are_the_printed_step_numbers(net221):
    trace = backprop(net221, [1, 2], 1)
    first, second = trace.step(), trace.step()
    assert "Step 1 of" in str(first)
    lines = trace.worksheet(steps=range(1, 3)).splitlines()
    assert [line.strip() for line in lines[1:]] == [str(x).splitlines()[1] for x in (first, second)]
    assert trace.worksheet(steps=range(22, 99)) == trace.worksheet(steps=range(22, 23))


@pytest.mark.parametrize(("format", "name"), [("latex", "a.tex"), ("markdown", "a.md")])
def test_an_edited_worksheet_is_replaced_only_with_overwrite(net221, tmp_path, format, name):
    path, worksheet = tmp_path / name, backprop(net221, [1, 2], 1).worksheet(format)
    worksheet.save(path)
    worksheet.save(path)
    path.write_bytes(edited := path.read_bytes().replace(b"Given", b"Data"))
    with pytest.raises(ValueError, match="overwrite=True"):
        worksheet.save(path)
    assert path.read_bytes() == edited
    worksheet.save(path, overwrite=True)
    assert path.read_text("utf-8").startswith(worksheet)


def test_pdf_worksheet_is_reproducible_and_keeps_labels_as_text(find_executable, tmp_path):
    worksheet = build_markup_stepper().worksheet("pdf")
    assert worksheet == build_markup_stepper().worksheet("pdf")
    with pytest.raises(ValueError, match="a pdf worksheet"):
        worksheet.save(tmp_path / "sheet.txt")
    worksheet.save(tmp_path / "sheet.pdf")
    text = extract_pdf_text(find_executable, tmp_path)
    assert all(label in text for label in ("$5 & 10%", "<b>", "`#`", "váha"))
