"""The result of `draw`: a picture that can be saved, or displayed in Jupyter."""

import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

lazy import graphviz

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


class Picture:
    """A finished picture. `source` is its DOT, and `format` the default of `pipe` and `render`.

    >>> from micrograd_cz import Value, draw
    >>> picture = draw(Value(2, label="x") ** 2)
    >>> picture.pipe("svg").startswith(b"<?xml")
    True
    """

    def __init__(self, frame: Frame) -> None:
        self._frame = frame
        self.source = frame.source
        self.format: ImageFormat = "svg"

    def _get_frame(self) -> Frame:
        """Return the writers' input, which includes any edit to `source`."""
        return replace(self._frame, source=self.source)

    def pipe(self, format: ImageFormat | None = None) -> bytes:
        """Return the content of a file in `format`."""
        format = validate_choice("format", format or self.format, IMAGE_WRITERS)
        return IMAGE_WRITERS[format]([self._get_frame()])[0]

    def save(self, path: PathLike) -> None:
        """Write a .png, .svg, .pdf or .dot file. On failure, an existing file is unchanged."""
        write_atomic(path, self.pipe(validate_image_path(path)))

    def render(
        self,
        filename: PathLike = "Digraph.gv",
        directory: PathLike | None = None,
        view: bool = False,
        cleanup: bool = True,
        format: ImageFormat | None = None,
    ) -> str:
        """Write `filename`.`format` and return its path, as `graphviz.Digraph.render` does.

        It creates missing directories. No DOT file is written, so `cleanup` has no effect.
        """
        content = self.pipe(format)
        path = f"{Path(directory or '', filename)}.{format or self.format}"
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        write_atomic(path, content)
        if view:
            graphviz.view(path)
        return path

    def _repr_svg_(self) -> str:
        width, height = compute_notebook_size(self._frame)
        start_tag = f'<svg width="{width}" height="{height}"'
        return re.sub(
            r'<svg width="\w+" height="\w+"', start_tag, self.pipe("svg").decode(), count=1
        )

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        """Jupyter displays no SVG in an untrusted notebook, but it does display a PNG."""
        return render_preview(self._get_frame()), {"width": compute_notebook_size(self._frame)[0]}

    def _repr_mimebundle_(self, **filters: object) -> tuple[dict[str, object], dict[str, object]]:
        """Return both formats. Each takes a Graphviz process, so they are rendered in parallel."""
        with ThreadPoolExecutor(1) as pool:
            svg = pool.submit(self._repr_svg_)
            png, metadata = self._repr_png_()
            return {"image/svg+xml": svg.result(), "image/png": png}, {"image/png": metadata}

    def __repr__(self) -> str:
        return '<picture: .save("name.png") writes it>'
