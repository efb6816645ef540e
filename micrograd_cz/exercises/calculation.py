"""What sheets and grading need to know about a calculation, on a network or on a formula."""

import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import groupby
from typing import Any, NamedTuple

from ..checking.networks.trace_replay import Equations, TraceReplay
from ..documents import Image, Section
from ..stepping.graph.stepper import Stepper
from ..stepping.keys import QuantityKey
from ..stepping.network.trace import BackpropTrace
from ..symbolic.equation import Equation
from ..symbolic.expressions import Expression, Line
from ..symbolic.style import Style
lazy from ..drawing.options import DrawOptions
lazy from ..drawing.views import Drawable
lazy from ..viz import draw

type Givens = dict[str, Any]  # the numbers of one variant, as JSON stores them

MAX_EQUATIONS = 20_000
MAX_LISTED_NAMES = 4
MAX_PNG_WIDTH, PIXELS_PER_EM = 660, 16  # as Moodle shows it; 40 pictures must fit its 2 MB upload
ASCII_SPELLINGS = str.maketrans(
    {"∂": "d", "ξ": "xi", "σ": "sigma", "δ": "delta", "′": "'", "’": "'"}
)

_IGNORED_CHARACTERS = re.compile(r"[\s_^{}$\\()\[\]=:/]|frac")


class Question(NamedTuple):
    """`name` is the symbol in plain letters, such as "dE/dw3,1"."""

    key: QuantityKey
    value: float
    name: str
    points: int = 1


class Calculation(ABC):
    """The quantities that a student can be asked for, with their equations and known mistakes."""

    trace: BackpropTrace | Stepper
    name: str  # "2-2-1", or the formula
    equations: Equations
    keys: Mapping[QuantityKey, int]  # each quantity with its index, after those that it reads
    default_keys: Sequence[QuantityKey]  # those that the steps of `trace` compute
    changes: Mapping[Any, str]  # each form of a mistake with its name; common forms come first
    irrational_kinds: Collection[str] = ()  # that no other quantity reads
    can_be_exact: bool  # each operation is rational, at least where the givens are drawn
    preferred_magnitude: float  # of any number in an exercise
    is_one_pass = True  # there is one sample and at most one update
    has_caption = False  # the description of its picture is printed too
    section_prefix = ""  # of the catalog sections that describe its mistakes

    @abstractmethod
    def get_value(self, key: QuantityKey) -> float: ...

    @abstractmethod
    def format_name(self, key: QuantityKey) -> str: ...

    @abstractmethod
    def find_matching_keys(self, name: str) -> Sequence[QuantityKey]: ...

    @abstractmethod
    def format_label(self, key: QuantityKey, style: Style) -> str: ...

    @abstractmethod
    def get_equation(self, key: QuantityKey, style: Style) -> Equation: ...

    @abstractmethod
    def get_phase(self, key: QuantityKey) -> str: ...

    @abstractmethod
    def get_heading(self, key: QuantityKey, style: Style) -> str: ...

    @abstractmethod
    def get_related_given(self, key: QuantityKey) -> float | None:
        """Return the given that could be copied as `key`: its weight, variable or target."""

    @abstractmethod
    def is_well_posed(self) -> bool:
        """Return whether no operation is at its kink, and most derivatives are not 0."""

    @abstractmethod
    def build_given_lines(self, keys: Collection[QuantityKey], style: Style) -> list[Line]:
        """Return the numbers and the definitions that a student needs to answer `keys`."""

    @abstractmethod
    def build_image(self, style: Style) -> Image:
        """Return the picture for a sheet, which shows no computed number."""

    def get_general_formula(self, key: QuantityKey) -> Expression | None:
        return None

    @cached_property
    def stages(self) -> list[list[QuantityKey]]:
        """The quantities of gradient 1, update 1, gradient 2, and so on."""
        keys = (key for key in self.keys if key.kind not in self.irrational_kinds)
        return [[*keys] for _, keys in groupby(keys, lambda key: self.get_phase(key) == "update")]

    def increases_error(self) -> bool:
        return False

    def build_matrix_solution(self, keys: Collection[QuantityKey], style: Style) -> list[Section]:
        return []

    def get_solution(self, key: QuantityKey, style: Style) -> Expression:
        return self.get_equation(key, style).to_chain(style)

    def describe_mistake(self, name: str, style: Style) -> str:
        return style.translate(f"{self.section_prefix}mistakes.{name}")

    def get_mistake_title(self, name: str, style: Style) -> str:
        return style.translate(f"{self.section_prefix}mistake_titles.{name}")

    def sort_keys(self, keys: Iterable[QuantityKey]) -> list[QuantityKey]:
        return sorted(keys, key=self.keys.__getitem__)

    def get_question(self, key: QuantityKey, points: int = 1) -> Question:
        return Question(key, self.get_value(key), self.format_name(key), points)

    def find_question(self, name: str) -> Question:
        if not isinstance(name, str):
            raise TypeError(f"a quantity's name must be a string such as 'y3'; got {name!r:.60}")
        keys = self.find_matching_keys(name)
        if len(keys) == 1:
            return self.get_question(keys[0])
        if keys:
            raise ValueError(
                f"the name {name!r} is ambiguous; write one of {self._format_names(keys)}"
            )
        examples = {key.kind: key for key in self.default_keys}.values()
        raise ValueError(
            f"the name {name!r:.60} is not a single number that this trace computes; "
            f"names look like {self._format_names(examples, len(examples))}"
        )

    def _format_names(self, keys: Iterable[QuantityKey], limit: int = MAX_LISTED_NAMES) -> str:
        names = [repr(self.format_name(key)) for key in [*keys][: limit + 1]]
        return ", ".join([*names[:limit], "…"][: len(names)])

    @cached_property
    def mistake_replays(self) -> dict[str, TraceReplay]:
        """The whole calculation with each mistake that it admits, in its most common form."""
        replays: dict[str, TraceReplay] = {}
        for change in self.changed_keys:
            replays.setdefault(self.changes[change], TraceReplay(self.equations, {}, change))
        return replays

    @cached_property
    def changed_keys(self) -> dict[Any, set[QuantityKey]]:
        """Each change that alters an equation, with the keys of those equations."""
        return {
            change: keys
            for change in self.changes
            if (keys := {key for key in self.keys if self.equations.is_changed(key, change)})
        }


def draw_image(thing: Drawable, options: DrawOptions, description: str, height: float) -> Image:
    """Return a picture for a sheet, which is at most `height` em tall."""
    size = MAX_PNG_WIDTH, round(PIXELS_PER_EM * height)
    defaults: DrawOptions = {"theme": "print", "title": "", "legend": False, "size": size}
    return Image(draw(thing, **defaults | options).pipe, description, height)


def normalize_name(name: str) -> str:
    """Return one spelling for "∂E/∂w₃,₁", "dE_dw3,1" and its LaTeX. Letter case is kept."""
    text = unicodedata.normalize("NFKC", name).translate(ASCII_SPELLINGS)
    return _IGNORED_CHARACTERS.sub("", text).replace("partial", "d").replace(";", ",")


def require_equation_limit(equation_count: int) -> None:
    if equation_count > MAX_EQUATIONS:
        raise ValueError(
            f"trace must have at most {MAX_EQUATIONS:,} equations; got {equation_count:,}"
        )
