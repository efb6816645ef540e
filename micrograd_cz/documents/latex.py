"""Documents in LaTeX: an article, or a fragment to \\input into an article or a Beamer frame."""

from collections.abc import Sequence
from importlib.resources import files
from string import Template

from ..symbolic.expressions import Line
from ..symbolic.latex import escape_latex, to_latex_paragraph
from .model import Columns, Document, Image, Table, WorkingSpace
from .tables import ROW_HEIGHT, split_table
from .writer import Writer

# Formulas are set in running text, where LaTeX breaks a long one at + or =.
_SETTINGS = r"""\raggedright\parindent=0pt\parskip=7pt\lineskip=5pt\lineskiplimit=3pt
\binoppenalty=100\relpenalty=0\interlinepenalty=200\clubpenalty=150\widowpenalty=150
\setcounter{MaxMatrixCols}{32}
"""
_SMALL_FONT_STRETCH = 1.15
_COLUMN_TYPE = r">{{\raggedright\arraybackslash}}p{{\dimexpr{:.4f}\linewidth-2\tabcolsep}}"


class LatexWriter(Writer):
    # Beamer prints nothing for \section, so headings are paragraphs.
    title_template = r"{{\Large\bfseries {}\par}}\nopagebreak"
    heading_template = r"\medbreak{{\large\bfseries {}\par}}\nopagebreak"
    page_separator = "\n\n\\clearpage\n\n"

    def escape(self, text: str) -> str:
        return escape_latex(text)

    def render_inline(self, line: Line) -> str:
        return to_latex_paragraph(line, self.style)

    def render_paragraph(self, line: Line) -> str:
        return rf"\hangindent=2em {self.render_inline(line)}"

    def render_image(self, image: Image) -> str:
        size = rf"width=\linewidth,height={image.max_height:g}em,keepaspectratio"
        return rf"{{\centering\includegraphics[{size}]{{{self.add_side_file(image, 'pdf')}}}\par}}"

    def render_space(self, space: WorkingSpace) -> str:
        return rf"\nopagebreak\vspace{{{space.height:g}em}}\penalty0"

    def render_columns(self, columns: Columns) -> str:
        start = rf"\parbox[t]{{{0.999 / columns.count:.4f}\linewidth}}{{\raggedright "
        cells = (f"{start}{self.render_inline(line)}}}" for line in columns.lines)
        return r"{\lineskip=8pt\lineskiplimit=8pt " + "\\allowbreak\n".join(cells) + r"\par}"

    def render_table(self, table: Table) -> str:
        parts = []
        for rows, fractions, size in split_table(table, self.style, self.is_landscape):
            # Small sizes of Latin Modern are wider, so a cell may also reach into its padding.
            stretch = min(1 / sum(fractions), _SMALL_FONT_STRETCH)
            types = "".join(_COLUMN_TYPE.format(stretch * each - 1e-4) for each in fractions)
            # The braces keep a cell that starts with [ or * from being an argument of \\.
            header, *body = (" & ".join(f"{{{self.render_cell(x)}}}" for x in row) for row in rows)
            parts += [
                rf"{{\fontsize{{{size:g}}}{{{ROW_HEIGHT * size:g}}}\selectfont",
                r"\tabcolsep=1.2pt \hfuzz=2\tabcolsep",
                rf"\begin{{longtable}}[l]{{{types}}}",
                rf"{header} \\ \hline \endhead",
                *(rf"{row} \\" for row in body),
                r"\end{longtable}}",
            ]
        return "\n".join(parts)

    def render_document(self, document: Document) -> str:
        body = super().render_document(document)
        return f"\\begin{{landscape}}\n{body}\n\\end{{landscape}}" if self.is_landscape else body

    def render_file(self, documents: Sequence[Document], standalone: bool) -> str:
        pages = [*map(self.render_document, documents)]
        if standalone:
            footers = (rf"\setfooter{{{self.escape(each.footer)}}}" for each in documents)
            pages = [f"{footer}\n{page}" for footer, page in zip(footers, pages)]
        template = files(__package__) / ("article.tex" if standalone else "fragment.tex")
        body = self.page_separator.join(pages) + "\n"
        return Template(template.read_text("utf-8")).substitute(settings=_SETTINGS, body=body)
