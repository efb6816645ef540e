"""The formats of a document, and saving it in the one that a path names."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from ..symbolic.style import Style
from ..utils.files import PathLike, save_file, validate_destination
from ..utils.validation import validate_choice
from .html import HtmlWriter
from .latex import LatexWriter
from .model import Document
from .pdf import render_pdf
from .text import MarkdownWriter, TextWriter
from .writer import Writer

type Format = Literal["text", "markdown", "latex", "html", "pdf"]

WRITERS: dict[Format, type[Writer]] = {
    "text": TextWriter,
    "markdown": MarkdownWriter,
    "latex": LatexWriter,
    "html": HtmlWriter,
}
FORMATS_BY_SUFFIX: dict[str, Format] = {
    ".txt": "text",
    ".md": "markdown",
    ".tex": "latex",
    ".html": "html",
    ".htm": "html",
    ".pdf": "pdf",
}


def render_documents(
    documents: Sequence[Document], format: Format, style: Style, standalone: bool = True
) -> str:
    r"""Return the source of `documents`. `standalone=False` makes LaTeX and HTML a fragment.

    >>> from micrograd_cz.documents import Section
    >>> render_documents([Document("Exam", [Section("A", [["text"]])])], "markdown", Style())
    '## Exam\n\n### A\n\ntext\n'
    """
    writer = WRITERS[validate_choice("format", format, WRITERS)](style)
    return writer.render_file(documents, standalone)


def save_documents(
    documents: Sequence[Document], path: PathLike, style: Style, overwrite: bool = False
) -> None:
    """Write `documents` to one file. A .tex or .md file gets its pictures beside it."""
    suffix = validate_choice(f"the suffix of {path}", Path(path).suffix.lower(), FORMATS_BY_SUFFIX)
    destination = validate_destination(path, overwrite)
    if suffix == ".pdf":
        save_file(destination, render_pdf(documents, style), overwrite)
    else:
        writer = WRITERS[FORMATS_BY_SUFFIX[suffix]](style, destination.stem)
        content = writer.render_file(documents, standalone=True).encode()
        save_file(destination, content, overwrite, writer.side_files)
