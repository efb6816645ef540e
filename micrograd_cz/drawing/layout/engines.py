"""Graphviz: the build bundled with pygraphviz, in this process, or else the system's `dot`."""

import importlib.util
import shutil

lazy import graphviz
lazy import pygraphviz


def run_graphviz(source: str, format: str, engine: str = "dot") -> bytes:
    """Return the DOT `source` laid out by `engine`, in `format`."""
    if importlib.util.find_spec("pygraphviz") is not None:
        graph = pygraphviz.AGraph(string=source)
        # The engine is an argument, since `prog` prints a warning about a graph of 1,000 nodes.
        graph.has_layout = True
        return bytes(graph.draw(format=format, args=f"-K{engine}"))
    if shutil.which("dot") is None:
        raise RuntimeError("a graph needs Graphviz: install pygraphviz, or put `dot` on PATH")
    return bytes(graphviz.pipe(engine, format, source.encode(), quiet=True))
