"""Conversion of a program's own arrays to the form of `net.weights()`."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from ...data import to_real_array
from ...primitives import Array
from ...utils.validation import validate_choice

LAYOUTS = ("out_in", "in_out")


def pack_weights(
    weights: Sequence[ArrayLike] | Mapping[str, ArrayLike],
    biases: Sequence[ArrayLike] | None = None,
    layout: Literal["out_in", "in_out"] | None = None,
) -> list[Array]:
    """Return a matrix for each layer, with the rows [bias, w₁, …, wₙ]. It works for gradients too.

    `weights` has an array for each layer, or is a dict with the keys W1, b1, … or dW1, db1, ….
    `layout` is "out_in" (a row for each neuron, as in W @ x) or "in_out" (as in x @ W). None
    infers it from the shapes. Missing biases are 0.

    >>> pack_weights([[[1, 2], [3, 4], [5, 6]]], [[7, 8]])[0].tolist()
    [[7.0, 1.0, 3.0, 5.0], [8.0, 2.0, 4.0, 6.0]]
    """
    if isinstance(weights, Mapping):
        biases = biases or _select_arrays(weights, "b") or None
        weights = _select_arrays(weights, "W")
    arrays = [to_real_array(W, f"weights[{i}]") for i, W in enumerate(weights)]
    biases = [0] * len(arrays) if biases is None else biases
    columns = [to_real_array(b, f"biases[{i}]").reshape(-1, 1) for i, b in enumerate(biases)]
    shapes = f"the weights {[W.shape for W in arrays]} and {[b.size for b in columns]} biases"
    if len(arrays) != len(columns) or not arrays or any(W.ndim not in (1, 2) for W in arrays):
        raise ValueError(f"each layer needs a matrix of weights, and its biases; got {shapes}")
    layouts = LAYOUTS if layout is None else [validate_choice("layout", layout, LAYOUTS)]
    exact_fits, broadcast_fits = [], []  # np.sum(delta) gives one number for a layer's biases
    for name in layouts:
        matrices = [np.atleast_2d(W if name == "out_in" else W.T) for W in arrays]
        if all(len(lower) == upper.shape[1] for lower, upper in pairwise(matrices)):
            if all(len(b) in (1, len(W)) for W, b in zip(matrices, columns)):
                broadcast_fits.append(matrices)
            if all(len(b) == len(W) and np.ndim(x) for W, b, x in zip(matrices, columns, biases)):
                exact_fits.append(matrices)
    if not (fits := exact_fits or broadcast_fits):
        raise ValueError(f"{shapes} do not form a network in the layout {' or '.join(layouts)}")
    if len(fits) > 1 and any(W.ndim == 2 and W.size > 1 for W in arrays):
        raise ValueError(
            f'both layouts fit {shapes}; pass layout="out_in" for W @ x, or "in_out" for x @ W'
        )
    return [np.hstack([b + np.zeros((len(W), 1)), W]) for W, b in zip(fits[0], columns)]


def _select_arrays(arrays: Mapping[str, ArrayLike], letter: str) -> list[ArrayLike]:
    matches = filter(None, (re.fullmatch(rf"d?{letter}_?(\d+)", key, re.I) for key in arrays))
    return [arrays[match[0]] for match in sorted(matches, key=lambda match: int(match[1]))]
