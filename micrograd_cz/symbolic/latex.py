"""Formulas in LaTeX, for pdflatex, Jupyter and GitHub. A user's text stays text."""

import re
import unicodedata
from itertools import groupby
from typing import Literal

from ..utils.formatting import FROM_SCRIPT, SUBSCRIPTS, SUPERSCRIPTS
from .boxes import (
    Box,
    Boxes,
    Radical,
    Scripts,
    Stack,
    Table,
    Tagged,
    Token,
    group_prose,
    is_table,
)
from .expressions import Expression, Line
from .style import DEFAULT_STYLE, Style
from .text import render_inline
from .typesetting import typeset
from .widths import (
    BLANK_CHARACTER_WIDTH,
    MAX_UNBROKEN_WIDTH,
    break_rows,
    estimate_width,
    has_fraction,
    wrap_matrices,
)

type Dialect = Literal["pdflatex", "mathjax", "markdown"]

NOTEBOOK_WIDTH = 72  # in typeset digits, which are wider than the 80 characters of a code cell
MAX_UNSCALED_WIDTH = 55  # of a matrix, in digits; a wider one may not fit a Beamer frame

# Markdown removes a backslash before punctuation, so the commands here consist of letters.
# fmt: off
_COMMANDS = {
    "−": "-", "·": r"\cdot ", "≈": r"\approx ", "≤": r"\le ", "≥": r"\ge ", "≠": r"\ne ",
    "←": r"\leftarrow ", "→": r"\rightarrow ", "∈": r"\in ", "⊙": r"\odot ", "×": r"\times ",
    "∂": r"\partial ", "∇": r"\nabla ", "∞": r"\infty ", "√": r"\surd ", "±": r"\pm ",
    "⋯": r"\cdots ", "⋮": r"\vdots ", "⋱": r"\ddots ", "…": r"\ldots ", "½": r"\tfrac{1}{2}",
    "′": "{}'", "'": "{}'", "`": "{}'", "*": r"\ast ", "|": r"\vert ", " ": r"\text{ }",
    "<": "< ", "\\": r"\backslash ", "^": r"{}^\wedge ", "~": r"\sim ", "{": r"\lbrace ",
    "}": r"\rbrace ", "+=": r"\mathrel{{+}{=}}", "ℓ": r"\ell ", "ϕ": r"\phi ", "µ": r"\mu ",
    "ε": r"\varepsilon ", "ϵ": r"\epsilon ", "ς": r"\varsigma ", "φ": r"\varphi ", "ο": "o",
    "↑": r"\uparrow ", "↓": r"\downarrow ",
    "˙": r"{}^\bullet ", "λ": r"\lambda ", "Λ": r"\Lambda ",
} | {character: "\\" + character for character in "$%&#_"} | {
    greek: rf"\mathrm{{{latin}}}" for greek, latin in zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧ", "ABEZHIKMNOPTX")
}
_TEXT_COMMANDS = {
    "\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}",
    "<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}",
} | {character: "\\" + character for character in "{}$%&#_"}
# fmt: on
_MARKDOWN_COMMANDS = {"_": r"\underline{\hspace{0.5em}}"} | {
    character: rf"\text{{{full_width}}}" for character, full_width in zip("$%&#", "＄％＆＃")
}
_ACCENTS = {"\u0304": "bar", "\u0307": "dot", "\u0302": "hat", "\u0303": "tilde"}
_TYPOGRAPHIC_MARKS = "–—„“”‚‘’…«»‹›°€§£¥¢©®™¶†‡•‰¡¿¼¾÷¬№ȘșȚț"
_UNSUPPORTED_LATIN = "ĦħĸĿŀŉŦŧſ"  # not in the T1 font encoding
_NAME_PARTS = re.compile(
    rf"(?P<subscript>[{SUBSCRIPTS}]+)|(?P<superscript>[{SUPERSCRIPTS}]+)"
    r"|(?P<accented>.[\u0302-\u0304\u0307])|(?P<word>[A-Za-zÀ-ÖØ-öø-ſ]+)|.",
    re.DOTALL,
)


def to_latex(
    content: Line | Expression, style: Style = DEFAULT_STYLE, dialect: Dialect = "pdflatex"
) -> str:
    r"""Return `content` in math mode, without $ signs. It needs the amsmath package.

    >>> from micrograd_cz.symbolic.expressions import Symbol
    >>> print(to_latex(1 / Symbol("ξ", subscript="3")))
    \frac{1}{\xi_{3}}
    """
    return _render_math(typeset(content, style, is_stacked=True), dialect).strip()


def to_latex_paragraph(content: Line | Expression, style: Style = DEFAULT_STYLE) -> str:
    """Return `content` in text mode, with each formula between $ signs. LaTeX breaks the lines."""
    parts = []
    for is_prose, run in group_prose(wrap_matrices(typeset(content, style, is_stacked=True))):
        if is_prose:
            parts.append(escape_latex(render_inline(run)))
        else:
            source = "".join(map(_render_to_fit, run)).strip()
            is_short = estimate_width(run) <= MAX_UNBROKEN_WIDTH  # braces forbid a break
            parts.append(rf"$\displaystyle {f'{{{source}}}' if is_short else source}$")
    return "".join(parts)


def _render_to_fit(box: Box) -> str:
    """Return `box` in math mode. A matrix that is wider than the line is scaled by graphicx."""
    source = _render_math([box])
    if isinstance(box, Token) and box.kind == "separator":
        return r"\allowbreak "  # which MathJax does not know
    if not is_table(box) or estimate_width([box]) <= MAX_UNSCALED_WIDTH:
        return source
    width = r"\ifdim\width>.8\linewidth .8\linewidth\else\width\fi"
    return rf"\text{{\resizebox{{{width}}}{{!}}{{${source}$}}}}"


def to_markdown(content: Line | Expression, style: Style = DEFAULT_STYLE) -> str:
    """Return `content` as a paragraph for GitHub and Jupyter, which do not break a formula."""
    rows: list[str] = []
    for row in _break_rows(content, style, NOTEBOOK_WIDTH):
        parts = []
        for is_prose, run in group_prose(row):
            if is_prose:
                parts.append(escape_markdown(render_inline(run)))
            else:
                indent = r"\qquad {} " if rows and not parts else ""
                parts.append(rf"$\displaystyle {indent}{_render_math(run, 'markdown').strip()}$")
        rows.append("".join(parts).strip())
    return "  \n".join(rows)


def escape_markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>&$#~|]", r"\\\g<0>", text)


def _break_rows(content: Line | Expression, style: Style, width: int) -> list[Boxes]:
    boxes = typeset(content, style, is_stacked=True)
    if style.max_terms is None:  # otherwise a wide matrix is already elided
        boxes = wrap_matrices(boxes, width)
    return break_rows(boxes, width, indent=4)


def to_latex_rows(
    content: Line | Expression,
    style: Style = DEFAULT_STYLE,
    width: int = NOTEBOOK_WIDTH,
    dialect: Dialect = "mathjax",
) -> list[str]:
    """Return `content` in math mode, in rows of about `width` digits when typeset."""
    rows = _break_rows(content, style, width)
    first, *others = (_render_math(row, dialect).strip() for row in rows)
    return [first, *(rf"\qquad {{}} {row}" for row in others)]


def escape_latex(text: str) -> str:
    """Return any `text` for pdflatex's text mode."""
    return "".join(map(_escape_text_character, unicodedata.normalize("NFC", text)))


def _escape_text_character(character: str) -> str:
    if character in _TEXT_COMMANDS:
        return _TEXT_COMMANDS[character]
    if _is_text_character(character):
        return character
    return " " if character.isspace() else f"${_render_name(character, 'pdflatex').strip()}$"


def _is_text_character(character: str) -> bool:
    is_latin = " " <= character <= "~" or ("À" <= character <= "ſ" and character.isalpha())
    return (is_latin and character not in _UNSUPPORTED_LATIN) or character in _TYPOGRAPHIC_MARKS


def _render_math(boxes: Boxes, dialect: Dialect = "pdflatex") -> str:
    """Return `boxes` in math mode. For pdflatex, a character without a glyph raises."""
    parts = []
    for is_prose, run in group_prose(boxes):
        if is_prose:
            parts.append(_render_prose(render_inline(run), dialect))
        else:
            parts += [_render_box(box, dialect) for box in run]
    return "".join(parts)


def _render_prose(text: str, dialect: Dialect) -> str:
    def is_literal(character: str) -> bool:
        return _is_text_character(character) and character not in _TEXT_COMMANDS

    return "".join(
        rf"\text{{{''.join(group)}}}" if literal else _render_name("".join(group), dialect)
        for literal, group in groupby(text, key=is_literal)
    )


def _render_box(box: Box, dialect: Dialect) -> str:
    def render(boxes: Boxes) -> str:
        return _render_math(boxes, dialect).strip()

    match box:
        case Token():
            return _render_token(box, dialect)
        case Tagged():
            return _render_math(box.boxes, dialect)
        case Scripts(base, subscript, superscript):
            text = render([base])  # a space before _ would start emphasis in Markdown
            if any(mark in text for mark in ("_^'" if subscript else "^'")):
                text = f"{{{text}}}"
            if subscript:  # in Markdown, }_{ would start emphasis too
                mark = "_ " if dialect == "markdown" and not text[-1:].isalnum() else "_"
                text += f"{mark}{{{render(subscript)}}}"
            return text + (f"^{{{render(superscript)}}}" if superscript else "")
        case Stack(numerator, denominator, is_small):
            command = "tfrac" if is_small else "frac"
            return rf"\{command}{{{render(numerator)}}}{{{render(denominator)}}}"
        case Radical(radicand):
            return rf"\sqrt{{{render(radicand)}}}"
        case Table(rows, (row_count, column_count)):
            is_tall = any(has_fraction(cell) for row in rows for cell in row)
            strut = r"\rule[-0.65em]{0em}{1.8em}" if is_tall else ""  # or the rows would touch
            body = r" \cr ".join(" & ".join(map(render, row)) + strut for row in rows)
            shape = rf"{row_count}\times {column_count}"
            return rf"\underset{{{shape}}}{{\begin{{bmatrix}} {body} \end{{bmatrix}}}}"


def _render_token(token: Token, dialect: Dialect) -> str:
    kind, text, _ = token
    match kind:
        case "operator" if text == "/":
            return r" \mathbin{/} "
        case "operator":
            return f" {_COMMANDS.get(text, text).strip()} "
        case "number":
            return _COMMANDS.get(text) or text.replace(",", "{,}")
        case "tall_fence":
            return rf"\biggl{text}" if text in "([" else rf"\biggr{text}"
        case "separator":
            return " "
        case "blank":
            width = BLANK_CHARACTER_WIDTH * len(text)
            return rf"\underline{{\rule{{0em}}{{1.5em}}\hspace{{{width:g}em}}}}"
        case "sign" if text == "Σ":
            return r"\sum "
    return _render_name(text, dialect)


def _render_name(name: str, dialect: Dialect) -> str:
    """Return `name` in math mode. If it has a word, all its letters get one upright font."""
    matches = [*_NAME_PARTS.finditer(unicodedata.normalize("NFC", name))]
    words = [match["word"] for match in matches if match["word"]]
    is_upright = any(len(word) > 1 for word in words)
    font = "mathrm" if "".join(words).isascii() else "text"
    parts = []
    for match in matches:
        text = match[0]
        if match["subscript"] or match["superscript"]:
            script = "".join(_render_character(c, dialect) for c in text.translate(FROM_SCRIPT))
            parts.append(f"{{}}{'_ ' if match['subscript'] else '^'}{{{script}}}")
        elif match["accented"]:
            parts.append(rf"\{_ACCENTS[text[1]]}{{{_render_character(text[0], dialect)}}}")
        elif match["word"] and is_upright and all(map(_is_text_character, text)):
            parts.append(rf"\{font}{{{text}}}")
        else:
            parts += [_render_character(character, dialect) for character in text]
    return "".join(parts)


def _render_character(character: str, dialect: Dialect) -> str:
    if dialect == "markdown" and character in _MARKDOWN_COMMANDS:
        return _MARKDOWN_COMMANDS[character]
    if character in _COMMANDS:
        return _COMMANDS[character]
    if character.isascii():
        return character
    if "α" <= character <= "ω" or ("Α" <= character <= "Ω" and character.isalpha()):
        name = unicodedata.name(character).split()[-1]
        return f"\\{name.lower() if character.islower() else name.title()} "
    letter, *accents = list(unicodedata.normalize("NFD", character))
    if len(accents) == 1 and accents[0] in _ACCENTS:  # ŷ, ẋ
        return rf"\{_ACCENTS[accents[0]]}{{{_render_character(letter, dialect)}}}"
    if dialect != "pdflatex" or _is_text_character(character):
        return rf"\text{{{character}}}"
    raise ValueError(
        f"LaTeX's standard fonts have no {character!r} (U+{ord(character):04X}). Remove it from "
        "the label or title, or save as .pdf or .html"
    )
