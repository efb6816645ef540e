"""A progress bar for long jobs in a terminal or a notebook."""

import sys
import time
from collections.abc import Callable
from typing import Any, Self

lazy from tqdm import tqdm

DISPLAY_DELAY_SECONDS = 1.0


class Progress:
    """`show` forces the bar on or off. By default it is delayed, so short jobs never load tqdm."""

    def __init__(self, total: int, title: str, show: bool | None = None) -> None:
        self._options: dict[str, Any] = {"total": total, "desc": title, "unit": ""}
        self._enabled = _is_interactive() if show is None else show
        self._display_time = time.monotonic() + (0 if show else DISPLAY_DELAY_SECONDS)
        self._completed_count = 0
        self._bar: Any = None
        self.advance(0)

    def advance(self, count: int = 1, get_postfix: Callable[[], str] = str) -> None:
        self._completed_count += count
        if self._bar is not None:
            self._bar.set_postfix_str(get_postfix(), refresh=False)
            self._bar.update(count)
        elif self._enabled and time.monotonic() >= self._display_time:
            self._bar = tqdm(initial=self._completed_count, **self._options)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._bar is not None:
            self._bar.close()


def _is_interactive() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
