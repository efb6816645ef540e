"""The options of `draw` and `save_steps` that decide what a figure looks like."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Literal, TypedDict, get_args

from ..utils.validation import validate_boolean, validate_choice, validate_integer
from .geometry import DIRECTIONS, Direction
from .theme import ThemeName

type Detail = Literal["full", "circuit", "labeled", "summary", "schematic"]

_MIN_SIDE_PIXELS, _MAX_SIDE_PIXELS = 100, 8000


class DrawOptions(TypedDict, total=False):
    detail: Detail | None  # None takes the level that reads best on a slide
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
    groups: Mapping[str, Iterable[object]]  # of a graph: a named frame around each list of nodes
    compact: bool | None  # of a network: weights as color and width; None does so if it must
    notation: Literal["course", "bishop", "aima", "nielsen"]  # of a network; a trace has its own
    bias: bool  # of a network; a trace has its own


def validate_options(options: DrawOptions) -> None:
    for name in options:
        if name not in DrawOptions.__optional_keys__:
            known_names = ", ".join(sorted(DrawOptions.__optional_keys__))
            raise TypeError(f"there is no option {name}; the options are {known_names}")
    validate_choice("direction", options.get("direction", "LR"), DIRECTIONS)
    if options.get("detail") is not None:
        validate_choice("detail", options["detail"], get_args(Detail.__value__))
    for name in ("transparent", "legend", "fractions", "blank", "givens_only", "bias"):
        validate_boolean(name, options.get(name, False))
    if options.get("compact") is not None:
        validate_boolean("compact", options["compact"])
    if (size := options.get("size")) is not None:
        if not isinstance(size, tuple | list) or len(size) != 2:
            raise TypeError(f"size must be a pair (width, height) in pixels; got {size!r:.60}")
        for name, side in zip(("width", "height"), size):
            validate_integer(f"the {name} in size", side, _MIN_SIDE_PIXELS, _MAX_SIDE_PIXELS)


def reject_options(
    drawable: object, options: DrawOptions, names: Collection[str], hint: str = ""
) -> None:
    """Raise TypeError if `options` has one of `names`, which do not apply to `drawable`."""
    for name in names:
        if name in options:
            raise TypeError(
                f"the option {name} does not apply to a {type(drawable).__name__}{hint}"
            )
