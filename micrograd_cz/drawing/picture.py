"""The result of `draw`: a picture that can be saved, or displayed in Jupyter."""

import re
from base64 import b64encode
from html import escape

from ..utils.files import PathLike, write_atomic
from ..utils.validation import validate_choice
from .writers.frame import Frame
from .writers.images import (
    IMAGE_WRITERS,
    ImageFormat,
    compute_notebook_size,
    render_preview,
    validate_image_path,
)

# Jupyter removes the style from an untrusted notebook, and displays no SVG there, but keeps a PNG.
# The filter turns white into the background of JupyterLab's dark theme, and keeps every hue.
_ADAPTIVE_IMAGE = '''<style>
:is([data-jp-theme-light=false], .vscode-dark) .micrograd-picture {
  filter: invert(0.933) hue-rotate(180deg)
}</style><img class="micrograd-picture"'''


class Picture:
    """A finished picture. `notice` says what it hides, and which option shows that.

    >>> from micrograd_cz import Value, draw
    >>> picture = draw(Value(2, label="x") ** 2)
    >>> picture.pipe("svg").startswith(b"<svg")
    True
    """

    def __init__(self, frame: Frame, notice: str = "", follows_system_theme: bool = False) -> None:
        self._frame, self._follows_system_theme = frame, follows_system_theme
        self.notice = notice

    @property
    def source(self) -> str:
        """The graph in DOT, without positions, which any Graphviz renders."""
        return self._frame.write_dot()

    def pipe(self, format: ImageFormat = "svg") -> bytes:
        """Return the content of a file in `format`."""
        return IMAGE_WRITERS[validate_choice("format", format, IMAGE_WRITERS)]([self._frame])[0]

    def save(self, path: PathLike) -> None:
        """Write a .png, .svg, .pdf or .dot file. On failure, an existing file is unchanged."""
        write_atomic(path, self.pipe(validate_image_path(path)))

    def _repr_svg_(self) -> str:
        size = 'width="{}" height="{}"'.format(*compute_notebook_size(self._frame))
        return re.sub(r'width="[\w.]+" height="[\w.]+"', size, self.pipe("svg").decode(), count=1)

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        return render_preview(self._frame), {"width": compute_notebook_size(self._frame)[0]}

    def _repr_mimebundle_(self, **filters: object) -> tuple[dict[str, object], dict[str, object]]:
        """Jupyter displays the HTML. The images serve an export to LaTeX or to Markdown."""
        png, metadata = self._repr_png_()
        description = escape("\n".join(self._frame.describe()))
        start = _ADAPTIVE_IMAGE if self._follows_system_theme else "<img"
        html = (
            f'{start} src="data:image/png;base64,{b64encode(png).decode()}" '
            f'width="{metadata["width"]}" alt="{description}">'
        )
        html += f"<p><small>{escape(self.notice)}</small></p>" if self.notice else ""
        bundle = {"text/html": html, "image/svg+xml": self._repr_svg_(), "image/png": png}
        return {**bundle}, {"image/png": metadata}

    def __repr__(self) -> str:
        return f'<picture: .save("name.png") writes it{". " * bool(self.notice)}{self.notice}>'
