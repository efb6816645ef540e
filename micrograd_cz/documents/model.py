"""The content of a document, independent of its format."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from ..symbolic.expressions import Line

type ImageFormat = Literal["svg", "pdf", "png"]
type Cell = str | Line
type Block = Line | Image | Table | Columns | WorkingSpace


@dataclass(frozen=True)
class Image:
    """A picture, which `render` returns in the format that the document needs."""

    render: Callable[[ImageFormat], bytes]
    description: str
    max_height: float = 14  # in em


@dataclass(frozen=True)
class Table:
    """A wide table gets a smaller font, and then continues below with its first column repeated."""

    header: Sequence[Cell]
    rows: Sequence[Sequence[Cell]]


@dataclass(frozen=True)
class Columns:
    """Short lines in a grid, row by row."""

    lines: Sequence[Line]
    count: int = 3


@dataclass(frozen=True)
class WorkingSpace:
    """Empty space for a calculation, on the same page as the preceding block."""

    height: float  # in em


@dataclass(frozen=True)
class Section:
    heading: str  # "" for none
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Document:
    """It starts a new page. Each of its pages prints `footer` and a page number, from 1."""

    title: str  # "" for none
    sections: Sequence[Section]
    footer: str = ""
    is_landscape: bool = False
