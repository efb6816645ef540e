"""Documents in self-contained HTML, with formulas in MathML."""

import base64
from collections.abc import Sequence
from html import escape
from importlib.resources import files

from ..symbolic.expressions import Line
from ..symbolic.mathml import to_html
from .model import Cell, Columns, Document, Image, Table, WorkingSpace
from .tables import split_table
from .writer import Writer

_PAGE = """<!DOCTYPE html>
<html lang="{lang}">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>
{css}</style>
{body}
</html>
"""
# A named page has its own footer, and a counter of the same name numbers its pages from 1.
_PAGE_RULE = """@page {name} {{ size: A4 {orientation}; counter-increment: {name};
  @bottom-left {{ content: "{footer}" }} @bottom-right {{ content: counter({name}) }} }}
"""


class HtmlWriter(Writer):
    title_template, heading_template = "<h1>{}</h1>", "<h2>{}</h2>"
    block_separator = page_separator = "\n"

    def escape(self, text: str) -> str:
        return escape(text)

    def render_inline(self, line: Line) -> str:
        return to_html(line, self.style)

    def render_paragraph(self, line: Line) -> str:
        return f"<p>{self.render_inline(line)}</p>"

    def locate_image(self, image: Image) -> str:
        content = base64.b64encode(self.get_image_content(image, "svg")).decode()
        return f"data:image/svg+xml;base64,{content}"

    def render_image(self, image: Image) -> str:
        style = f"display: block; margin: auto; max-width: 100%; max-height: {image.max_height:g}em"
        source, description = self.locate_image(image), escape(image.description)
        return f'<img src="{source}" alt="{description}" style="{style}">'

    def render_space(self, space: WorkingSpace) -> str:
        return f'<div style="height: {space.height:g}em; break-before: avoid"></div>'

    def render_columns(self, columns: Columns) -> str:
        cells = "".join(f"<div>{self.render_inline(line)}</div>" for line in columns.lines)
        widths = f"repeat(auto-fill, minmax(min(100%, {42 / columns.count:g}em), 1fr))"
        style = f"display: grid; grid-template-columns: {widths}; align-items: baseline"
        return f'<div style="{style}; gap: .4em 0">{cells}</div>'

    def render_table(self, table: Table) -> str:
        def render_row(row: Sequence[Cell], tag: str) -> str:
            return f"<tr>{''.join(f'<{tag}>{self.render_cell(x)}</{tag}>' for x in row)}</tr>"

        return "\n".join(
            f'<div style="overflow-x: auto"><table style="--font-size: {size:g}pt">'
            f"<thead>{render_row(header, 'th')}</thead>"
            f"{''.join(render_row(row, 'td') for row in rows)}</table></div>"
            for (header, *rows), _, size in split_table(table, self.style, self.is_landscape)
        )

    def render_document(self, document: Document) -> str:
        """The footer is also the first line, for a screen and for a browser that prints none."""
        header = f"<header>{escape(document.footer)}</header>\n" if document.footer else ""
        return header + super().render_document(document)

    def render_file(self, documents: Sequence[Document], standalone: bool) -> str:
        if not standalone:
            return super().render_file(documents, standalone)
        css, articles = [(files(__package__) / "page.css").read_text("utf-8")], []
        for number, document in enumerate(documents, 1):
            name = f"document{number}"
            footer = "".join(c if c.isalnum() else f"\\{ord(c):06x}" for c in document.footer)
            orientation = "landscape" if document.is_landscape else "portrait"
            css.append(_PAGE_RULE.format(name=name, orientation=orientation, footer=footer))
            body = self.render_document(document)
            articles.append(f'<article style="page: {name}">\n{body}\n</article>')
        title = escape(documents[0].title)
        return _PAGE.format(
            lang=self.style.lang, title=title, css="".join(css), body="\n".join(articles)
        )
