"""Typeset formulas: a flat list of boxes with all parentheses decided, ready for any printer."""

from collections.abc import Hashable, Iterator, Sequence
from enum import IntEnum
from itertools import groupby
from typing import Literal, NamedTuple

from .expressions import Role

type Box = Token | Scripts | Stack | Radical | Table | Tagged
type Boxes = Sequence[Box]
type TokenKind = Literal[
    "name", "number", "operator", "sign", "fence", "tall_fence", "separator", "prose", "blank"
]


class Penalty(IntEnum):
    """The cost of a line break before a token. Each level of parentheses adds NESTED."""

    CLAUSE = 1
    RELATION = 2
    SUM = 3
    WORD = 4
    PRODUCT = 7
    NESTED = 2


class Token(NamedTuple):
    """An "operator" has a space on both sides, and a "sign" has none."""

    kind: TokenKind
    text: str
    break_penalty: int | None = None  # None forbids a break before the token


class Scripts(NamedTuple):
    base: Box
    subscript: Boxes = ()
    superscript: Boxes = ()


class Stack(NamedTuple):
    """A fraction with a horizontal bar."""

    numerator: Boxes
    denominator: Boxes
    is_small: bool = False


class Radical(NamedTuple):
    radicand: Boxes


class Table(NamedTuple):
    """The cells of a bracketed matrix, and its shape before any elision."""

    rows: Sequence[Sequence[Boxes]]
    shape: tuple[int, int]


class Tagged(NamedTuple):
    """The symbol or the value of one quantity."""

    boxes: Boxes
    key: Hashable
    role: Role
    is_result: bool = False


def get_break_penalty(box: Box) -> int | None:
    return box.break_penalty if isinstance(box, Token) else None


def group_prose(boxes: Boxes) -> Iterator[tuple[bool, list[Box]]]:
    """Yield each run of prose or of mathematics, after whether it is prose."""
    runs = groupby(boxes, key=lambda box: isinstance(box, Token) and box.kind == "prose")
    return ((is_prose, list(run)) for is_prose, run in runs)


def is_table(box: Box) -> bool:
    """Return whether `box` is a matrix, transposed or not."""
    return isinstance(box.base if isinstance(box, Scripts) else box, Table)


def split_at_breaks(boxes: Boxes) -> list[list[Box]]:
    """Return the unbreakable groups of `boxes`."""
    groups: list[list[Box]] = []
    for box in boxes:
        if not groups or get_break_penalty(box) is not None:
            groups.append([])
        groups[-1].append(box)
    return groups
