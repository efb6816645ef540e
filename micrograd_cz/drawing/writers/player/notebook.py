"""The result of `save_steps` for a page, which Jupyter displays."""

from base64 import b64encode
from functools import cached_property
from html import escape
from pathlib import Path

from ....locales import load_catalog
from ....utils.files import PathLike, write_atomic
from ....utils.validation import validate_choice
from ..deck import Deck
from ..frame import Frame
from ..images import compute_notebook_size, render_preview
from .page import render_page

# The iframe isolates the player's keys and style from the notebook and from other players.
# notebook.js reads its color-scheme. Jupyter strips the style and the iframe from an untrusted
# notebook, which then displays the preview.
_CELL_TEMPLATE = """<div><style>
.micrograd-player {{
  width: 100%; aspect-ratio: 16 / 10; min-height: 380px; max-height: calc(100vh - 170px); border: 0
}}
.micrograd-player + div {{ display: none }}
[data-jp-theme-light=true] .micrograd-player {{ color-scheme: light }}
:is([data-jp-theme-light=false], .vscode-dark) .micrograd-player {{ color-scheme: dark }}
</style><iframe class="micrograd-player" title="{title}" srcdoc="{page}"></iframe><div>
<img src="data:image/png;base64,{preview}" width="{width}" alt="{description}"><p>{hint}</p>
</div></div>"""


class Player:
    """An interactive page of steps. `html` is its source.

    >>> from micrograd_cz import Value, save_steps
    >>> player = save_steps(Value(2, label="x") ** 2)
    >>> player.html.startswith("<!doctype html>")
    True
    """

    def __init__(self, deck: Deck) -> None:
        self.html = render_page(deck)
        self._title, self._labels = deck.title, load_catalog(deck.style.lang)["player"]
        self._first_frame = Frame.from_figure(deck.figure, deck.slides[0].position, None)

    def save(self, path: PathLike) -> None:
        """Write a .html file. On failure, an existing file is unchanged."""
        validate_choice(f"the suffix of {path}", Path(path).suffix.lower(), (".html", ".htm"))
        write_atomic(path, self.html.encode())

    @cached_property
    def _preview(self) -> bytes:
        return render_preview(self._first_frame)

    def _repr_html_(self) -> str:
        return _CELL_TEMPLATE.format(
            title=escape(self._title or "micrograd_cz"),
            page=self.html.replace("&", "&amp;").replace('"', "&quot;"),
            preview=b64encode(self._preview).decode(),
            width=compute_notebook_size(self._first_frame)[0],
            description=self._labels["picture"],
            hint=self._labels["untrusted"],
        )

    def _repr_png_(self) -> bytes:
        return self._preview

    def __repr__(self) -> str:
        return '<player: .save("name.html") writes it>'


def write_player(deck: Deck, path: Path) -> Player:
    player = Player(deck)
    player.save(path)
    return player
