"""The tokens of a formula as people type it: 0,5, 1 000, 1½, x², eˣ, a·b."""

import re
import unicodedata
from itertools import groupby
from typing import Literal, NamedTuple

from ..utils.numbers import MINUS_SIGNS, VULGAR_FRACTIONS

NAME_PATTERN = rf"[^\W\d{VULGAR_FRACTIONS}][^\W{VULGAR_FRACTIONS}]*['′]*"

_TOKEN = re.compile(
    rf"""(?P<number>
        (?: [0-9]+\ ? )? [{VULGAR_FRACTIONS}]
      | (?: (?: [1-9][0-9]{{0,2}} (?:\ [0-9]{{3}}(?![0-9]))+ | [0-9]+ )
            (?: \.[0-9]* | ,[0-9]+(?![0-9.]) )?
          | \.[0-9]+ )
        (?: [eE][-+]?[0-9]+ )? )
    | (?P<name> {NAME_PATTERN} | √ )
    | (?P<symbol> [-+*/^(),;=\n] )
    | (?P<invalid> \S )""",
    re.VERBOSE,
)
_TO_ASCII = str.maketrans(
    dict.fromkeys(MINUS_SIGNS, "-")
    | dict.fromkeys("·×⋅∙∗", "*")
    | dict.fromkeys("÷⁄∕", "/")
    | dict.fromkeys("\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}", " ")
)
_HINTS = dict.fromkeys("[]{}", "; group with parentheses") | {"|": "; write abs(x) for |x|"}


class Lexeme(NamedTuple):
    kind: Literal["number", "name", "symbol", "end"]
    text: str


def tokenize_formula(formula: str) -> list[Lexeme]:
    """Return the tokens of `formula`, and a last one of the kind "end"."""
    text = _expand_superscripts(unicodedata.normalize("NFC", formula))
    tokens = []
    for match in _TOKEN.finditer(text.translate(_TO_ASCII).replace("**", "^")):
        if match["invalid"]:
            raise ValueError(f"{match[0]!r} has no meaning in a formula{_HINTS.get(match[0], '')}")
        tokens.append(
            Lexeme("number" if match["number"] else "name" if match["name"] else "symbol", match[0])
        )
    return [*tokens, Lexeme("end", "")]


def _expand_superscripts(text: str) -> str:
    """Rewrite each run of superscripts as a power: e⁻²ˣ becomes e^(−2*x)."""
    parts = []
    for is_exponent, characters in groupby(text, _is_superscript):
        part = "".join(characters)
        if is_exponent:
            exponent = unicodedata.normalize("NFKC", part)
            # There is no superscript multiplication sign.
            part = f"^({re.sub(r'(?<=[0-9])(?=[^\W\d])', '*', exponent)})"
        parts.append(part)
    return "".join(parts)


def _is_superscript(character: str) -> bool:
    # The parentheses of w⁽²⁾ mark a layer index, which must not be read as a power.
    return character not in "⁽⁾" and unicodedata.decomposition(character).startswith("<super>")
