"""Pickling and copying of graphs of any depth.

By default `pickle` and `deepcopy` recurse from a node into its inputs, and overflow the stack on a
long chain. So a node's state starts with its ancestors in topological order: each then finds its
inputs already copied. A `_CopyState` records which nodes were listed, to keep the time linear.
"""

import threading
import weakref
from collections.abc import Callable
from typing import Any

from .closures import probe_closures
from .node import FIELDS

type Toposort = Callable[[Any, set[Any]], list[Any]]


class _CopyState:
    """Lives as long as the memo of the pickler or the `deepcopy` call that holds it."""

    def __init__(self) -> None:
        self.visited: set[Any] = set()

    def __reduce__(self) -> tuple[Any, ...]:
        self.visited.clear()  # each pickler calls this once, so a new one has started
        return tuple, ()


class _Ancestors:
    """Lists the ancestors lazily, after the pickler has reduced the `_CopyState`."""

    def __init__(self, node: Any, state: _CopyState, toposort: Toposort) -> None:
        self.node, self.state, self.toposort = node, state, toposort

    def __reduce__(self) -> tuple[Any, ...]:
        self.state.visited.add(self.node)
        return tuple, (self.toposort(self.node, self.state.visited)[:-1],)


class _ThreadState(threading.local):
    get_copy_state: Callable[[], _CopyState | None] = staticmethod(lambda: None)


_thread_state = _ThreadState()


def reduce_node(node: Any, toposort: Toposort) -> tuple[Any, ...]:
    """Implement `__reduce__`. The copy of a node gets the partials of its closure, in its place."""
    state = _thread_state.get_copy_state()
    if state is None:
        state = _CopyState()
        _thread_state.get_copy_state = weakref.ref(state)
    probe_closures([node])
    ancestors = _Ancestors(node, state, toposort) if node.inputs else None
    fields = [None if name == "closure" else getattr(node, name) for name in FIELDS]
    return object.__new__, (type(node),), (state, ancestors, fields, vars(node) or None)
