"""A network as one .npz archive. docs/networks.md describes the format."""

import io
import math
import zipfile
import zlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from ..data import Array, ArrayLike, require_finite
from ..matrix import LayeredNetwork, MatrixMLP
from ..network import Architecture, Network, NeuronGraph, require_network
from ..network.activations import BUILTIN_ACTIVATIONS
from ..network.graph import find_neighbors
from ..nn import MLP, DAGNetwork
from ..ops import Op, get_op
from ..utils.files import PathLike, validate_output_path, write_atomic
from ..utils.validation import validate_choice, validate_integer

type Entries = dict[str, ArrayLike]

FORMAT_VERSION = 2
MAX_WEIGHTS = {"MatrixMLP": 100_000_000, "MLP": 5_000_000, "DAGNetwork": 1_000_000}  # about 1 GB
MAX_LAYERS = 10_000
MAX_METADATA_BYTES = 1 << 26  # of each entry except the weights
NPY_HEADER_BYTES = 1024
NAME_ENTRIES = ("feature_names", "target_names")
# fmt: off
CORRUPT_ARCHIVE_ERRORS = (
    zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, OSError,
)
# fmt: on


def save(net: Network, path: PathLike) -> None:
    """Write `net` to exactly `path`, as one .npz archive that every later release can load.

    A pickle of a network, in contrast, loads only in the release that wrote it.

    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as directory:
    ...     save(MatrixMLP(2, [3, 1]), f"{directory}/net.npz")
    ...     load(f"{directory}/net.npz")
    MatrixMLP(2-3-1: relu, identity; float64)
    """
    require_network(net)
    validate_output_path(path)
    entries = _encode_layers(net) if isinstance(net, LayeredNetwork) else _encode_edges(net)
    for entry_name in NAME_ENTRIES:
        if names := getattr(net, entry_name):
            if 4 * len(names) * max(map(len, names)) > MAX_METADATA_BYTES:
                raise ValueError(f"{entry_name} exceeds the limit of {MAX_METADATA_BYTES:,} bytes")
            entries[entry_name] = names
    content = io.BytesIO()
    # zipfile turns a KeyboardInterrupt into a ValueError, and only the main thread receives one.
    with ThreadPoolExecutor(1) as executor:
        entries["format_version"] = FORMAT_VERSION
        executor.submit(np.savez, content, allow_pickle=False, **entries).result()
    write_atomic(path, content.getvalue())


def load(path: PathLike) -> MLP | MatrixMLP | DAGNetwork:
    """Return the network that `save` wrote to `path`, with its feature and target names.

    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as directory:
    ...     save(DAGNetwork({(2, 1): 0.5}), f"{directory}/net.npz")
    ...     load(f"{directory}/net.npz").weights()
    {(2, 1): 0.5}
    """
    with Path(path).open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                return _decode_network(archive)
        except CORRUPT_ARCHIVE_ERRORS as error:
            raise ValueError(
                f"cannot load {path}: it is truncated, corrupt or not a saved network ({error})"
            ) from None
        except (ValueError, TypeError, KeyError, MemoryError, OverflowError) as error:
            raise ValueError(f"cannot load {path}: {error}") from None


def _encode_layers(net: LayeredNetwork) -> Entries:
    architecture = net.architecture
    kind = "MLP" if isinstance(net, MLP) else "MatrixMLP"
    _require_within_limits(kind, architecture.weight_count, len(architecture.ops))
    entries: Entries = {"kind": kind, "sizes": architecture.sizes, "softmax": architecture.softmax}
    for i, W in enumerate(net.weights()):
        require_finite(W, f"weights[{i}]")
        entries[f"weights{i}"] = W
    return entries | _encode_activations(architecture.ops)


def _encode_edges(net: Network) -> Entries:
    graph = net.graph
    _require_within_limits("DAGNetwork", graph.weight_count)
    weights_by_edge = net.get_edge_weights()
    weights = np.array(list(weights_by_edge.values()))
    require_finite(weights, "weights")
    entries: Entries = {
        "kind": "DAGNetwork",
        "edges": list(weights_by_edge),
        "weights": weights,
        "softmax": graph.softmax,
    }
    return entries | _encode_activations([graph.get_activation(j) for j in sorted(graph.order)])


def _encode_activations(ops: Sequence[Op]) -> Entries:
    for op in ops:
        if not op.is_builtin:
            raise ValueError(
                f"a file cannot hold the code of the activation {op.name!r}; store net.weights()"
            )
    return {
        "activations": [op.name for op in ops],
        "settings": [math.nan if op.parameter is None else op.parameter for op in ops],
    }


def _decode_network(archive: zipfile.ZipFile) -> MLP | MatrixMLP | DAGNetwork:
    version = validate_integer("format_version", _read_entry(archive, "format_version").item())
    if version > FORMAT_VERSION:
        raise ValueError(
            f"its format version {version} is newer than {FORMAT_VERSION}; upgrade micrograd_cz"
        )
    kind = validate_choice("kind", _read_entry(archive, "kind").item(), MAX_WEIGHTS)
    net = _decode_edges(archive) if kind == "DAGNetwork" else _decode_layers(archive, kind)
    for entry_name in NAME_ENTRIES:
        if f"{entry_name}.npy" in archive.namelist():
            setattr(net, entry_name, _read_entry(archive, entry_name).tolist())
    return net


def _decode_layers(archive: zipfile.ZipFile, kind: str) -> MLP | MatrixMLP:
    sizes = tuple(validate_integer("a size", n) for n in _read_entry(archive, "sizes").tolist())
    ops = _decode_activations(archive)
    if not 1 <= len(ops) == len(sizes) - 1:
        raise ValueError(f"it has {len(ops)} activation(s) for {len(sizes) - 1} layer(s)")
    architecture = Architecture(sizes, ops, bool(_read_entry(archive, "softmax")))
    _require_within_limits(kind, architecture.weight_count, len(ops))
    weights = [
        _read_entry(archive, f"weights{i}", 8 * math.prod(shape))
        for i, shape in enumerate(architecture.shapes)
    ]
    if kind == "MLP":
        return MLP.from_architecture(architecture, weights)
    return MatrixMLP.from_architecture(architecture, weights, weights[0].dtype)


def _decode_edges(archive: zipfile.ZipFile) -> DAGNetwork:
    edges = _read_entry(archive, "edges")
    _require_within_limits("DAGNetwork", len(edges))
    numbers = _read_entry(archive, "weights", 8 * len(edges)).tolist()
    weights = {(j, i): w for (j, i), w in zip(edges.tolist(), numbers)}
    if not len(weights) == len(edges) == len(numbers):
        raise ValueError(f"it has {len(numbers)} weight(s) for {len(weights)} distinct edge(s)")
    predecessors, _ = find_neighbors(weights)
    ops = _decode_activations(archive)
    if len(ops) != len(predecessors):
        raise ValueError(f"it has {len(ops)} activation(s) for {len(predecessors)} neuron(s)")
    activations = dict(zip(sorted(predecessors), ops))
    graph = NeuronGraph.from_edges(weights, activations, bool(_read_entry(archive, "softmax")))
    return DAGNetwork.from_graph(graph, weights)


def _decode_activations(archive: zipfile.ZipFile) -> tuple[Op, ...]:
    names, parameters = (_read_entry(archive, key).tolist() for key in ("activations", "settings"))
    return tuple(
        get_op(
            validate_choice("activation", name, BUILTIN_ACTIVATIONS),
            None if math.isnan(parameter) else float(parameter),
        )
        for name, parameter in zip(names, parameters, strict=True)
    )


def _read_entry(archive: zipfile.ZipFile, name: str, max_bytes: int = MAX_METADATA_BYTES) -> Array:
    try:
        info = archive.getinfo(f"{name}.npy")
    except KeyError:
        raise ValueError(f"it is not a network saved by micrograd_cz: it has no {name}") from None
    if info.file_size > max_bytes + NPY_HEADER_BYTES:
        raise ValueError(f"its entry {name} is larger than the expected {max_bytes:,} bytes")
    with archive.open(info) as entry:
        return np.lib.format.read_array(entry, allow_pickle=False)


def _require_within_limits(kind: str, weight_count: int, layer_count: int = 1) -> None:
    for count, limit, unit in [
        (weight_count, MAX_WEIGHTS[kind], "weights"),
        (layer_count, MAX_LAYERS, "layers"),
    ]:
        if count > limit:
            raise ValueError(f"{count:,} {unit} is past the limit of {limit:,} for a saved {kind}")
