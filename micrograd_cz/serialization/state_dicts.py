"""Weights under the keys of `torch.nn.Sequential(Linear, activation, Linear, …)`."""

import re
from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from ..data import Array, ArrayLike, to_real_array
from ..matrix import LayeredNetwork, MatrixMLP
from ..network import Activations, get_activation_op, require_network


def to_state_dict(net: LayeredNetwork) -> dict[str, Array]:
    """Return NumPy arrays under the keys of `Sequential(Linear, activation, Linear, …)`.

    PyTorch's sigmoid has no steepness, so λ is folded into the weights.

    >>> list(to_state_dict(MatrixMLP(2, [3, 1])))
    ['0.weight', '0.bias', '2.weight', '2.bias']
    """
    ops = require_network(net).architecture.ops
    state = {}
    for i, (W, op) in enumerate(zip(net.weights(), ops)):
        W *= op.steepness
        state[f"{2 * i}.weight"], state[f"{2 * i}.bias"] = W[:, 1:].copy(), W[:, 0].copy()
    return state


def from_state_dict(
    state: Mapping[str, ArrayLike], *, activation: Activations | None = None, output: str
) -> MatrixMLP:
    """Return the network of a `Sequential`'s state dict, whose values are tensors or arrays.

    Linear layers at consecutive indices have no activation between them.

    >>> from_state_dict({"0.weight": [[2.0]], "1.weight": [[-3.0]]}, output="identity").predict([1])
    array([[-6.]])
    """
    if not isinstance(state, Mapping):
        raise TypeError(f"state must be a dict such as model.state_dict(); got {state!r:.60}")
    layers: dict[int, dict[str, Array]] = {}
    for key, tensor in state.items():
        if not (match := re.fullmatch(r"(\d+)\.(weight|bias)", key)):
            raise ValueError(f"{key!r} is not a key of a Linear layer in a Sequential")
        layers.setdefault(int(match[1]), {})[match[2]] = to_real_array(tensor, key)
    indices = sorted(layers)
    weights = [_to_weight_matrix(index, layers[index]) for index in indices]
    is_single = all(W.dtype in (np.float16, np.float32) for W in weights)
    return MatrixMLP.from_weights(
        weights,
        activation=_name_activations(indices, activation),
        output=output,
        dtype="float32" if is_single else "float64",
    )


def _to_weight_matrix(index: int, layer: Mapping[str, Array]) -> Array:
    if (W := layer.get("weight")) is None or W.ndim != 2:
        raise ValueError(f"{index}.weight must be the matrix of a Linear layer")
    if (bias := layer.get("bias", np.zeros(len(W), W.dtype))).shape != (len(W),):
        raise ValueError(f"{index}.bias must have the shape ({len(W)},); got {bias.shape}")
    return np.column_stack([bias, W])


def _name_activations(indices: list[int], activation: Activations | None) -> list[str] | None:
    """Return the activation after each of the Linear layers at `indices`, except the last."""
    followed_indices = [a for a, b in pairwise(indices) if b > a + 1]  # by another module
    if activation is None:
        return None if followed_indices else ["identity"] * len(indices[1:])
    if isinstance(activation, str):
        get_activation_op(activation)
        names = dict.fromkeys(followed_indices, activation)
    elif len(activation) == len(followed_indices):
        names = dict(zip(followed_indices, activation))
    elif len(activation) == len(indices) - 1:
        names = dict(zip(indices, activation))
    else:
        raise ValueError(
            f"activation must list {len(followed_indices)} name(s), for the Linear layers at the "
            f"indices {followed_indices}; got {len(activation)}"
        )
    for index, name in names.items():
        if name != "identity" and index not in followed_indices:
            raise ValueError(
                f"the Linear layers at the indices {index} and {index + 1} have no activation "
                f"between them, but activation lists {name!r} there"
            )
    return [names.get(index, "identity") for index in indices[:-1]]
