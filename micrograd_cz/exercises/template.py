"""What the variants of an exam have in common: a network or a formula, without its numbers."""

import random
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

from .calculation import Calculation

type Givens = dict[str, Any]  # the numbers of one variant, as JSON stores them


class Template[C: Calculation](ABC):
    can_be_exact: bool  # each operation is rational, at least where the givens are drawn
    preferred_magnitude: float  # of any number in a calculation

    @abstractmethod
    def draw_givens(self, max_denominator: int, rng: random.Random) -> Iterator[Givens]:
        """Yield random givens without end."""

    @abstractmethod
    def solve_givens(self, givens: Givens) -> C: ...

    @abstractmethod
    def is_well_posed(self, calculation: C) -> bool:
        """Return whether no operation is at its kink, and most derivatives are not 0."""

    @abstractmethod
    def encode_json(self) -> dict[str, Any]:
        """Return the entries of a stored exam that describe this template."""
