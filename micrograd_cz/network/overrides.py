"""Whether a network still computes what its weights and activations say.

It does if its weights are independent numbers, and each method that its forward pass calls is the
package's own. A subclass, an assignment to the class and one to the object all replace a method.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ..engine import Value
from ..ops import Op
from .activations import METHOD_ACTIVATIONS

type Method = tuple[object, str, str]  # an object, the class that should define it, and its name

PACKAGE_PREFIX = __name__.partition(".")[0] + "."
MIXED_ACTIVATIONS = "a layer has different activations"


def describe_irregular_mlp(net: Any) -> str:
    """Return why weight matrices cannot express the MLP `net`, or "" if they can."""
    if reason := describe_replaced_method(net):
        return reason
    layers = [layer.neurons for layer in net.layers]
    input_counts = len(layers[0][0].w), *map(len, layers)
    if any(len(neuron.w) != nin for nin, layer in zip(input_counts, layers) for neuron in layer):
        return "a neuron's weights do not match its inputs"
    if net.softmax and any(neuron.nonlin for neuron in layers[-1]):
        return "it has an activation under its softmax"
    weights = [*(neuron.b, *neuron.w) for layer in layers for neuron in layer]
    if reason := describe_dependent_weights(weights, net.parameters()):
        return reason
    activations = [{(neuron.op.name, neuron.op.parameter) for neuron in layer} for layer in layers]
    return MIXED_ACTIVATIONS if max(map(len, activations)) > 1 else ""


def describe_dependent_weights(weights: Sequence[object], parameters: Iterable[Value]) -> str:
    """Return why `weights` are not independent numbers, one for each edge, or "" if they are."""
    if not all(isinstance(w, Value) and w.op is None for w in weights):
        return "a weight is not a leaf Value"
    if len(distinct_weights := set(weights)) < len(weights):
        return "it has tied weights"
    return "" if distinct_weights == set(parameters) else "its parameters are not its weights"


def describe_replaced_method(model: object) -> str:
    method = find_replaced_method(model)
    return method and f"it has its own {method}"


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
