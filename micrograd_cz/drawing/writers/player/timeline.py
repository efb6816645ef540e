"""One scene for all steps: each distinct SVG tag is stored once, and a step stores its changes."""

from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from ...elements import Element
from .svg import render_element


class Splice(NamedTuple):
    """Replace `delete_count` entries at `start` of the previous frame's list of tag indices."""

    start: int
    delete_count: int
    inserted: list[int]


class StringTable:
    """Stores each distinct string once."""

    def __init__(self) -> None:
        self._indices: dict[str, int] = {}

    def intern_strings(self, strings: Iterable[str]) -> list[int]:
        """Return the index of each of `strings` in `to_list()`."""
        return [self._indices.setdefault(string, len(self._indices)) for string in strings]

    def to_list(self) -> list[str]:
        return list(self._indices)


class Timeline:
    """Frames are added in order. A frame is a list of indices into `tags`, from back to front."""

    def __init__(self) -> None:
        self.tags = StringTable()
        self._last_frame: list[int] = []

    def add_frame(self, elements: Sequence[Element]) -> list[Splice]:
        """Return the splices that turn the previous frame into this one, applied in order."""
        frame = self.tags.intern_strings(map(render_element, elements))
        opcodes = SequenceMatcher(None, self._last_frame, frame, autojunk=False).get_opcodes()
        self._last_frame = frame
        return [
            Splice(new_start, old_stop - old_start, frame[new_start:new_stop])
            for operation, old_start, old_stop, new_start, new_stop in opcodes
            if operation != "equal"
        ]
