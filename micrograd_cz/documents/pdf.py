"""Documents as A4 pages, which Typst typesets from `page.typ`."""

from collections.abc import Sequence

from ..symbolic.compiler import compile_template
from ..symbolic.expressions import Line
from ..symbolic.style import Style
from ..symbolic.typst import Markup, to_typst
from ..symbolic.widths import PAGE_WIDTH
from .model import Cell, Columns, Document, Image, Table, WorkingSpace
from .tables import split_table


def render_pdf(documents: Sequence[Document], style: Style) -> bytes:
    """Return one PDF of `documents`, which stores each picture once."""
    image_indices: dict[Image, int] = {}

    def convert_cell(cell: Cell) -> str | Markup:
        return cell if isinstance(cell, str) else to_typst(cell, style, max_width=PAGE_WIDTH)

    def convert_block(
        block: Line | Image | Table | Columns, is_landscape: bool
    ) -> tuple[object, ...]:
        match block:
            case Image(_, description, max_height):
                index = image_indices.setdefault(block, len(image_indices))
                return "image", index, description, max_height
            case Table():
                return "tables", *(
                    ([[*map(convert_cell, row)] for row in rows], fractions, font_size)
                    for rows, fractions, font_size in split_table(block, style, is_landscape)
                )
            case Columns(lines, count):
                return "columns", count, *map(convert_cell, lines)
        return "paragraph", convert_cell(block)

    def convert_document(document: Document) -> dict[str, object]:
        blocks: list[tuple[object, ...]] = []
        for section in document.sections:
            blocks += [("heading", section.heading)] if section.heading else []
            for block in section.blocks:
                if isinstance(block, WorkingSpace):  # it wraps the preceding block, if any
                    blocks[-1:] = [("space", block.height, *blocks[-1:])]
                else:
                    blocks.append(convert_block(block, document.is_landscape))
        return {
            "title": document.title,
            "footer": document.footer,
            "is_landscape": document.is_landscape,
            "blocks": blocks,
        }

    data = {
        "lang": style.lang,
        "documents": [*map(convert_document, documents)],
        "images": [image.render("svg").decode() for image in image_indices],
    }
    return compile_template("documents/page.typ", data, "pdf")[0]
