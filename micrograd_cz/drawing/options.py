"""The options of `draw` and `save_steps` that decide what a figure looks like."""

from collections.abc import Sequence
from typing import Literal, TypedDict

from .geometry import Direction
from .theme import ThemeName

type Detail = Literal["full", "circuit", "labeled", "summary", "schematic"]


class Options(TypedDict, total=False):
    detail: Detail | None  # None takes the most detailed level that is legible on a slide
    theme: ThemeName
    transparent: bool
    direction: Direction
    title: str | None  # "" for none
    legend: bool
    digits: int
    fractions: bool
    lang: str
    blank: bool  # an exercise: computed numbers are omitted
    givens_only: bool  # of a trace: the inputs, the weights and the targets, and nothing else
    size: Sequence[int] | None  # a PNG is fitted into (width, height)
    depth: int | None  # of a graph: the number of levels drawn, counted from the result
    compact: bool | None  # of a network: weights as color and width; None does so if it must
    notation: Literal["course", "bishop", "aima"]  # of a network; a trace has its own
    bias: bool  # of a network; a trace has its own
