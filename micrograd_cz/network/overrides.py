"""Whether a model still computes what its weights and activations say.

It does if each method that its forward pass calls is the package's own. A subclass, an assignment
to the class and an assignment to the object all replace a method in the same way.
"""

from collections.abc import Iterable, Iterator
from typing import Any

from ..engine import Value
from ..ops import Op
from .activations import METHOD_ACTIVATIONS

type Method = tuple[object, str, str]  # an object, the class that should define it, and its name

PACKAGE_PREFIX = __name__.partition(".")[0] + "."


def find_replaced_method(model: object, include_parts: bool = True) -> str:
    """Return the name of a replaced method in the forward pass of `model`, or "" if none is."""
    own_classes = (cls for cls in type(model).__mro__ if cls.__module__.startswith(PACKAGE_PREFIX))
    methods = _iterate_methods(model, next(own_classes, object).__name__)
    for owner, class_name, name in methods if include_parts else [next(methods)]:
        function = getattr(owner, name, None)
        code = getattr(function, "__code__", None)  # `functools.wraps` copies the other attributes
        if not (
            code
            and code.co_qualname == f"{class_name}.{name}"
            and function.__globals__["__name__"].startswith(PACKAGE_PREFIX)  # type: ignore[union-attr]
        ):
            return f"{'Value' if owner is Value else type(owner).__name__}.{name}"
    return ""


def _iterate_methods(model: Any, class_name: str) -> Iterator[Method]:
    yield model, class_name, "__call__"
    match class_name:
        case "MLP":
            for layer in model.layers:
                yield from _iterate_methods(layer, "Layer")
        case "Layer":
            for neuron in model.neurons:
                yield from _iterate_methods(neuron, "Neuron")
        case "Neuron":
            yield model, class_name, "potential"
            yield from _iterate_activation_methods([model.op])
        case "DAGNetwork":
            yield from _iterate_activation_methods(model._graph.distinct_activations)


def _iterate_activation_methods(ops: Iterable[Op]) -> Iterator[Method]:
    return ((Value, "Value", op.name) for op in ops if op.name in METHOD_ACTIVATIONS)
