import re

import cmarkgfm
import pytest

from micrograd_cz import Value, draw
from micrograd_cz.documents import (
    Columns,
    Document,
    Image,
    Section,
    Table,
    render_documents,
    save_documents,
)
from micrograd_cz.symbolic.expressions import Symbol
from micrograd_cz.symbolic.style import Style


def save_picture(number, path):
    image = Image(draw(Value(number) * 2).pipe, "a graph")
    save_documents([Document("Exam", [Section("", [image])])], path, Style())


@pytest.mark.parametrize(("suffix", "pattern"), [(".tex", r"\{(.*\.pdf)\}"), (".md", r"\((.*)\)")])
def test_renamed_document_keeps_its_picture(tmp_path, suffix, pattern):
    def read_picture(name):
        [picture_name] = re.findall(pattern, (tmp_path / f"{name}{suffix}").read_text("utf-8"))
        return (tmp_path / picture_name.rpartition("{")[2]).read_bytes()

    save_picture(1, tmp_path / f"exam{suffix}")
    original = read_picture("exam")
    (tmp_path / f"exam{suffix}").rename(tmp_path / f"old{suffix}")
    save_picture(3, tmp_path / f"exam{suffix}")
    assert read_picture("old") == original != read_picture("exam")


def test_character_that_latex_lacks_raises_and_nothing_is_written(tmp_path):
    with pytest.raises(ValueError, match=r"'한' \(U\+D55C\).*\.html"):
        save_documents([Document("한글", [])], tmp_path / "a.tex", Style())
    assert not list(tmp_path.iterdir())


def test_unknown_suffix_raises(tmp_path):
    with pytest.raises(ValueError, match=r"a\.docx must be one of .*\.pdf"):
        save_documents([Document("", [])], tmp_path / "a.docx", Style())


def test_markdown_table_keeps_its_cells():
    table = Table(["a|b", "*c*"], [["two\nlines", [Symbol("x|y")]]])
    source = render_documents([Document("", [Section("", [table])])], "markdown", Style())
    cells = re.findall("<t[hd]>(.*?)</t[hd]>", cmarkgfm.github_flavored_markdown_to_html(source))
    assert cells == ["a|b", "*c*", "two lines", r"$\displaystyle x\vert y$"]


def test_text_has_the_footer_an_aligned_table_and_a_line_for_each_column_cell():
    table = Table(["name", "y"], [["Eva", [Symbol("y", "1")]]])
    document = Document("Key", [Section("A", [table, Columns([["a"], ["b"]])])], "variant 1")
    expected = "Key\n  variant 1\n\nA\n  name  y\n  Eva   y₁\n  a\n  b\n"
    assert render_documents([document], "text", Style()) == expected
