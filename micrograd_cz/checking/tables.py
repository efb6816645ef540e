"""The common form of the reports: a title, a table and remarks, as text and as HTML."""

import html
from collections.abc import Iterable, Sequence
from typing import ClassVar, Literal

from ..symbolic.style import Style
from ..utils.formatting import Printable, format_table

type Status = Literal["pass", "fail", "inconclusive"]

MAX_ROWS = 15
# Both colors are set, so the contrast does not depend on the notebook's theme or row stripes.
ERROR_CELL_STYLE = "color: #7A2600; background: #FFE3D1; font-weight: bold"
_CSS_ALIGNMENTS = {"<": "left", ">": "right"}


def format_mistake_name(name: str, style: Style) -> str:
    """Return the identifier, which is English, or the mistake's title in another language."""
    return name if style.lang == "en" else style.translate(f"mistake_titles.{name}")


class TableReport(Printable):
    """A result that prints as a table in a terminal, in a pytest failure and in Jupyter."""

    def _format_title(self) -> str:
        raise NotImplementedError

    def _format_header(self) -> dict[str, str]:
        """Return each column's heading with its alignment, "<" or ">"."""
        return {}

    def _format_rows(self) -> Iterable[tuple[list[str], bool]]:
        """Yield each row's cells, and whether the row shows an error."""
        return []

    def _format_remarks(self) -> Iterable[str]:
        """Yield paragraphs. An indented one is code or equations."""
        raise NotImplementedError

    def to_text(self) -> str:
        header, rows = self._format_header(), [cells for cells, _ in self._format_rows()]
        table = [format_table([list(header), *rows], "".join(header.values()))] if rows else []
        return "\n".join([self._format_title(), *table, *self._format_remarks()])

    def _repr_html_(self) -> str:
        header = self._format_header()

        def format_row(tag: str, cells: Sequence[str], style: str = "") -> str:
            elements = [
                f'<{tag} style="text-align: {_CSS_ALIGNMENTS[alignment]}; {style}">'
                f"{html.escape(cell)}</{tag}>"
                for cell, alignment in zip(cells, header.values())
            ]
            return f"<tr>{''.join(elements)}</tr>"

        rows = [
            format_row("td", cells, ERROR_CELL_STYLE if is_error else "")
            for cells, is_error in self._format_rows()
        ]
        table = f"<table>{format_row('th', list(header))}{''.join(rows)}</table>" if rows else ""
        remarks = [
            f'<{tag} style="white-space: pre-wrap">{html.escape(remark)}</{tag}>'
            for remark in self._format_remarks()
            for tag in ["pre" if remark.startswith(" ") else "p"]
        ]
        return (
            f'<div class="tex2jax_ignore mathjax_ignore">'
            f"<p><b>{html.escape(self._format_title())}</b></p>{table}{''.join(remarks)}</div>"
        )


class CheckReport(TableReport):
    """True only on a pass. Its phrases are in the catalog's `section`."""

    section: ClassVar[str]
    style: Style

    @property
    def status(self) -> Status:
        raise NotImplementedError

    def __bool__(self) -> bool:
        return self.status == "pass"

    def _translate(self, name: str, *arguments: object) -> str:
        return self.style.translate(f"{self.section}.{name}", *arguments)
