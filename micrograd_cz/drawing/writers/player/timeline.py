"""Compact storage: each distinct item is stored once, and a frame stores only its changes."""

from collections.abc import Hashable, Iterable, Sequence
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple


class Splice(NamedTuple):
    """Replace `delete_count` entries at `start` of the previous frame's list of indices."""

    start: int
    delete_count: int
    inserted: list[int]


class InternTable[Item: Hashable]:
    """Stores each distinct item once."""

    def __init__(self) -> None:
        self._indices: dict[Item, int] = {}

    def intern_items(self, items: Iterable[Item]) -> list[int]:
        """Return the index of each of `items` in `to_list()`."""
        return [self._indices.setdefault(item, len(self._indices)) for item in items]

    def to_list(self) -> list[Item]:
        return list(self._indices)


def compute_splices(frames: Sequence[list[int]]) -> list[list[Splice]]:
    """Return for each frame the splices that, applied in order, produce it from its predecessor.

    >>> compute_splices([[4, 5, 6], [4, 7, 6]])[1]
    [Splice(start=1, delete_count=1, inserted=[7])]
    """
    return [list(_iterate_splices(old, new)) for old, new in pairwise([[], *frames])]


def _iterate_splices(old: list[int], new: list[int]) -> Iterable[Splice]:
    opcodes = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    for operation, old_start, old_stop, new_start, new_stop in opcodes:
        if operation != "equal":
            yield Splice(new_start, old_stop - old_start, new[new_start:new_stop])
