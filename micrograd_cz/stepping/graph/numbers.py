"""The numbers of a graph of Values as they are printed: a snapshot, with rounding noise marked."""

import math
from collections.abc import Sequence
from functools import cached_property

from ...derivatives.staleness import is_stale
from ...engine import Value
from ...functions import compute_node_gradients
from ...symbolic.noise import EPSILON, RoundingNoise, get_relative_error, is_tiny, mark_noise

MAX_PROBED_INPUTS = 16  # probing one partial derivative recomputes all those of its node


class GraphNumbers:
    """`nodes` is in topological order, with the root last. It may lack the inputs of a node.

    >>> from micrograd_cz.engine import toposort
    >>> y = Value(0.1) + 0.2 - 0.3
    >>> type(GraphNumbers(toposort(y)).get_value(y)).__name__
    'RoundingNoise'
    """

    def __init__(self, nodes: Sequence[Value]) -> None:
        self._nodes = nodes
        self._values = {node: node._data for node in nodes}

    def get_value(self, node: Value) -> float:
        value = self._get_data(node)
        return mark_noise(value, self._error_bounds.get(node, 0)) if is_tiny(value) else value

    def get_local(self, node: Value, slot: int) -> float:
        """Return ∂node/∂inputs[slot]."""
        local = float(node.locals[slot])
        return RoundingNoise(local) if is_tiny(local) and self._is_noise(node, slot) else local

    def compute_gradients(self) -> dict[Value, float]:
        """Return ∂root/∂node for each node, without changing any `.grad`."""
        gradients = compute_node_gradients(self._nodes[-1])
        if not any(map(is_tiny, gradients.values())):
            return gradients
        errors = dict.fromkeys(gradients, 0.0)  # independent rounding errors add in quadrature
        for node in reversed(self._nodes):
            for slot, input in enumerate(node.inputs):
                local = self.get_local(node, slot)
                error = math.hypot(errors[node], get_relative_error(local) * gradients[node])
                errors[input] = math.hypot(errors[input], error and local and error * local)
        return {node: mark_noise(gradient, errors[node]) for node, gradient in gradients.items()}

    def find_stale_nodes(self) -> set[Value]:
        return set(filter(self.is_stale, self._nodes))

    def is_stale(self, node: Value) -> bool:
        """Return whether an input of `node` has changed since the forward pass."""
        return is_stale(node, [*map(self._get_data, node.inputs)], self._get_data(node))

    def _get_data(self, node: Value) -> float:
        return self._values.get(node, node._data)

    @cached_property
    def _error_bounds(self) -> dict[Value, float]:
        """A first-order bound on each value's rounding error. A leaf may be a rounded decimal."""
        bounds: dict[Value, float] = {}
        for node, value in self._values.items():
            pairs = zip(node.inputs, node.locals)
            inherited = sum(abs(local) * bounds.get(input, 0.0) for input, local in pairs)
            is_exact = node.op is None and value.is_integer()
            bound = inherited + (0.0 if is_exact else EPSILON / 2 * abs(value))
            bounds[node] = bound if math.isfinite(bound) else 0.0
        return bounds

    @cached_property
    def _noise_magnitudes(self) -> set[float]:
        values = map(self.get_value, self._nodes)
        return {abs(value) for value in values if type(value) is RoundingNoise}

    def _is_noise(self, node: Value, slot: int) -> bool:
        """Return whether a partial is a noisy value, or is within its input's rounding error."""
        local, op = node.locals[slot], node.op
        if abs(local) in self._noise_magnitudes:
            return True
        if op is None or not op.is_builtin or len(node.inputs) > MAX_PROBED_INPUTS:
            return False
        xs = [*map(self._get_data, node.inputs)]
        xs[slot] += 2 * self._error_bounds.get(node.inputs[slot], 0.0)
        return abs(op.compute_partials(self._get_data(node), xs)[slot] - local) >= abs(local)
