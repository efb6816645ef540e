"""Documents as plain text and as Markdown. Neither has pages, so the footer is printed once."""

import textwrap
from dataclasses import replace

from ..symbolic.expressions import Line, Matrix, iterate_nodes
from ..symbolic.latex import escape_markdown, to_markdown
from ..symbolic.text import TERMINAL_WIDTH, to_text
from ..utils.formatting import format_table, truncate_text
from .model import Columns, Document, Image, Section, Table
from .writer import Writer


class TextWriter(Writer):
    title_template, heading_template = "{}", "\n{}"
    block_separator, page_separator = "\n", "\n\n\f"

    def escape(self, text: str) -> str:
        return text

    def render_inline(self, line: Line) -> str:
        return to_text(line, self.style)

    def render_paragraph(self, line: Line) -> str:
        text = textwrap.indent(to_text(line, self.style, TERMINAL_WIDTH - 2), "  ")
        nodes = (node for part in line if not isinstance(part, str) for node in iterate_nodes(part))
        return f"{text}\n" if any(isinstance(node, Matrix) for node in nodes) else text

    def render_table(self, table: Table) -> str:
        rows = [[*map(self.render_cell, row)] for row in (table.header, *table.rows)]
        return textwrap.indent(format_table(rows, "<" * len(table.header)), "  ")

    def render_columns(self, columns: Columns) -> str:
        return "\n".join(map(self.render_paragraph, columns.lines))

    def render_document(self, document: Document) -> str:
        footer = [Section("", [[document.footer]])] if document.footer else []
        return super().render_document(replace(document, sections=[*footer, *document.sections]))


class MarkdownWriter(TextWriter):
    title_template, heading_template = "## {}", "### {}"
    block_separator, page_separator = "\n\n", "\n\n---\n\n"

    def escape(self, text: str) -> str:
        return escape_markdown(truncate_text(text, len(text)))  # a line break would end a table

    def render_inline(self, line: Line) -> str:
        return to_markdown(line, self.style).replace("  \n", " ")

    def render_paragraph(self, line: Line) -> str:
        return to_markdown(line, self.style)

    def render_table(self, table: Table) -> str:
        header, *rows = ([*map(self.render_cell, row)] for row in (table.header, *table.rows))
        return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))

    def render_columns(self, columns: Columns) -> str:
        return "\n".join(f"- {self.render_paragraph(line)}" for line in columns.lines)

    def render_image(self, image: Image) -> str:
        return f"![{self.escape(image.description)}]({self.add_side_file(image, 'svg')})"
