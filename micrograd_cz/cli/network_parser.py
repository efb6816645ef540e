"""A network from the command line: its sizes, its weights or its edges."""

import re
from itertools import pairwise

from ..network import Edge, Network
from ..network.architecture import parse_architecture
from .options import Options, parse_flag_number, parse_flag_numbers, pop_options, reject_options
lazy from ..matrix import MatrixMLP
lazy from ..nn import DAGNetwork
lazy from ..stepping.network.backprop import validate_trace_size

_EDGE_KEY = r"\(?([0-9]{1,9})\s*,\s*([0-9]{1,9})\)?"
_EDGE = re.compile(rf"(?:^|[\s;])\s*{_EDGE_KEY}\s*=")


def build_network(
    options: Options, pass_count: int = 1, for_worksheet: bool = False, needs_weights: bool = True
) -> Network:
    """Consume the network's options. The size of its trace is validated before it is built."""
    if ("sizes" in options) == ("edges" in options):
        raise ValueError("give either the sizes of the layers, such as 2-2-1, or --edges")
    activations: Options = {"activation": "sigmoid", "output": "sigmoid"}
    activations |= pop_options(options, "output", "steepness")
    if "activation" in options:
        activations["activation"] = _parse_activations(options.pop("activation"))
    if "edges" in options:
        reject_options(pop_options(options, "weights", "init", "seed"), "cannot go with --edges")
        text = options.pop("edges")
        if not needs_weights and "=" not in text:
            text = re.sub(_EDGE_KEY, r"\g<0>=0", text)
        return DAGNetwork(_parse_edges(text), **activations)

    sizes = parse_architecture(options.pop("sizes"))
    weight_count = sum((1 + fan_in) * fan_out for fan_in, fan_out in pairwise(sizes))
    validate_trace_size(weight_count * pass_count, for_worksheet=for_worksheet)
    random_options = pop_options(options, "seed", "init")
    if "weights" not in options:
        random_options = {"seed": 0, "init": "uniform", **random_options}
        return MatrixMLP(sizes[0], sizes[1:], **random_options, **activations)
    reject_options(random_options, "applies to random weights, and cannot go with --weights")
    weights = _parse_weights(options.pop("weights"), sizes, options.get("bias", True))
    return MatrixMLP.from_weights(weights, **activations)


def _parse_activations(text: str) -> str | list[str] | dict[int, str]:
    """Parse "tanh", or by layer "relu,tanh", or by neuron "3=relu,4=tanh"."""
    words = re.split(r"\s*[,;\s]\s*", re.sub(r"\s*=\s*", "=", text))
    if "=" not in text:
        return words if len(words) > 1 else text
    matches = [re.fullmatch(r"([0-9]{1,9})=(\w+)", word) for word in words]
    if not all(matches):
        raise ValueError(f"--activation by neuron must be like 3=relu,4=tanh; got {text!r}")
    return {int(match[1]): match[2] for match in matches if match}


def _parse_edges(text: str) -> dict[Edge, float]:
    prefix, *parts = _EDGE.split(text)
    if prefix.strip() or not parts:
        raise ValueError(f'--edges must be like "3,1=1/2 3,0=0"; got {prefix.strip()!r:.60}')
    weights = {}
    for j, i, weight in zip(map(int, parts[::3]), map(int, parts[1::3]), parts[2::3]):
        if (j, i) in weights:
            raise ValueError(f"--edges has the edge {j},{i} twice")
        weights[j, i] = parse_flag_number("edges", weight.strip().rstrip(",;"))
    return weights


def _parse_weights(text: str, sizes: list[int], has_bias: bool) -> list[list[list[float]]]:
    layers = [
        [parse_flag_numbers("weights", row) for row in layer.split(";") if row.strip()]
        for layer in text.split("|")
    ]
    if (layer_sizes := [len(layer) for layer in layers]) != sizes[1:]:
        raise ValueError(
            f"--weights has layers of {layer_sizes} neurons, but the sizes need {sizes[1:]}; "
            "put ; between neurons and | between layers"
        )
    for number, (fan_in, layer) in enumerate(zip(sizes, layers), 1):
        for row in layer:
            if not has_bias and len(row) == fan_in:
                row.insert(0, 0.0)
            if len(row) != 1 + fan_in:
                raise ValueError(
                    f"in --weights, a neuron of layer {number} has {len(row)} number(s), "
                    f"but needs a bias and {fan_in} weight(s)"
                )
    return layers
