"""The result of `draw_dot`."""

from pathlib import Path
from typing import Any

import graphviz

from ...utils.files import PathLike, write_atomic
from ..layout.engines import run_graphviz


class Digraph(graphviz.Digraph):  # type: ignore[misc]
    """A `graphviz.Digraph` that the bundled Graphviz renders, so that it needs no `dot` on PATH."""

    def pipe(
        self,
        format: str | None = None,
        *,
        engine: str | None = None,
        encoding: str | None = None,
        **ignored: Any,
    ) -> bytes | str:
        """Return the rendered graph; with an `encoding`, as text."""
        content = run_graphviz(self.source, format or self.format, engine or self.engine)
        return content if encoding is None else content.decode(encoding)

    def save(
        self, filename: PathLike | None = None, directory: PathLike | None = None, **options: Any
    ) -> str:
        """Write a picture if the suffix of `filename` names a format, and otherwise the source."""
        if Path(filename or "").suffix[1:].lower() in graphviz.FORMATS - {"dot", "gv"}:
            return self.render(directory=directory, outfile=filename)
        return str(super().save(filename, directory=directory, **options))

    def render(
        self,
        filename: PathLike | None = None,
        directory: PathLike | None = None,
        view: bool = False,
        cleanup: bool = False,
        format: str | None = None,
        *,
        outfile: PathLike | None = None,
        engine: str | None = None,
        **ignored: Any,
    ) -> str:
        """Write `outfile`, or else `filename`.`format`, and return its path.

        No DOT file is written, so none is replaced, and `cleanup` has no effect.
        """
        format = format or Path(outfile or "").suffix[1:].lower() or self.format
        path = Path(directory or self.directory, outfile or f"{filename or self.filename}.{format}")
        content = run_graphviz(self.source, format, engine or self.engine)
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomic(path, content)
        if view:
            graphviz.view(path)
        return str(path)
