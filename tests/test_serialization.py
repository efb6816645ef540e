import errno
import io
import os
import signal
import zipfile
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from micrograd_cz import MLP, DAGNetwork, MatrixMLP, from_state_dict, load, save, to_state_dict
from tests.helpers import assert_same_weights

VERSION_1 = Path(__file__).parent / "saved" / "version-1.npz"
VERSION_2 = VERSION_1.with_name("version-2.npz")
OPTIONS = {
    "activation": ["sigmoid", "leaky_relu"],
    "output": "softmax",
    "steepness": 0.3,
    "seed": 1,
}


@pytest.mark.parametrize(
    "net",
    [MLP(2, [3, 2, 2], **OPTIONS), MatrixMLP(2, [3, 2, 2], dtype="float32", **OPTIONS)],
    ids=["MLP", "MatrixMLP"],
)
def test_round_trip_is_bit_exact(net, tmp_path):
    save(net, tmp_path / "net.model")
    assert [path.name for path in tmp_path.iterdir()] == ["net.model"]
    loaded = load(tmp_path / "net.model")
    assert (type(loaded), loaded.summary()) == (type(net), net.summary())
    assert [W.tobytes() for W in loaded.weights()] == [W.tobytes() for W in net.weights()]
    assert (loaded.predict([1, 2]) == net.predict([1, 2])).all()


def test_version_1_file_loads(net221):
    net = load(VERSION_1)
    assert_same_weights(net.weights(), net221.weights())
    assert net([1, 2]).data == 0.5
    assert "sigmoid (λ = 2)" in net.summary()


def make_modified_archive(source=VERSION_1, **changes):
    with np.load(source) as entries:
        content = io.BytesIO()
        np.savez(content, **dict(entries) | changes)
    return content.getvalue()


def make_archive_with_invalid_shape():
    content = io.BytesIO()
    with zipfile.ZipFile(VERSION_1) as old, zipfile.ZipFile(content, "w") as new:
        for name in old.namelist():
            new.writestr(
                name, old.read(name).replace(b"(2, 3), }" + b" " * 12, b"(2, 3000000000000), }")
            )
    return content.getvalue()


@pytest.mark.parametrize(
    ("content", "message_pattern"),
    [
        (VERSION_1.read_bytes()[:-40], "truncated"),
        (b"", "not a saved network"),
        (make_modified_archive(format_version=3), "newer"),
        (make_modified_archive(sizes=[2, 10**9, 1]), "past the limit"),
        (make_modified_archive(weights0=np.zeros((2, 2))), "shapes"),
        (make_modified_archive(weights0=np.zeros((999, 999))), "larger than"),
        (make_modified_archive(weights0=np.array([print])), "pickle"),
        (make_modified_archive(activations=["eval", "relu"]), "eval"),
        (make_archive_with_invalid_shape(), "cannot load"),
        (make_modified_archive(VERSION_2, weights=[1.0]), "1 weight"),
        (make_modified_archive(VERSION_2, edges=[[2, 1], [1, 2]], weights=[1, 1]), "cycle"),
        (make_modified_archive(VERSION_2, activations=["relu"], settings=[np.nan]), "1 activation"),
        (make_modified_archive(VERSION_2, feature_names=["a"]), "2 name"),
    ],
    ids=range(13),
)
def test_invalid_file_raises(tmp_path, content, message_pattern):
    (tmp_path / "net").write_bytes(content)
    with pytest.raises(ValueError, match=message_pattern):
        load(tmp_path / "net")


def test_unrelated_archive_raises(tmp_path):
    np.savez(tmp_path / "other.npz", x=1)
    with pytest.raises(ValueError, match="not a network saved by micrograd_cz"):
        load(tmp_path / "other.npz")


def test_a_failed_save_keeps_the_old_file(tmp_path, net221, monkeypatch):
    def write_partially(path, content):
        path.write_text("half")
        raise OSError(errno.ENOSPC, "no space left")

    (tmp_path / "net").write_text("old")
    monkeypatch.setattr(Path, "write_bytes", write_partially)
    with pytest.raises(OSError, match="no space"):
        save(net221, tmp_path / "net")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_state_dict_has_the_steepness_folded_in():
    net = MatrixMLP(2, [3, 1], activation="sigmoid", steepness=2, seed=0)
    state, X = to_state_dict(net), np.array([[1.0, -2.0]])
    hidden = 1 / (1 + np.exp(-(X @ state["0.weight"].T + state["0.bias"])))
    expected = hidden @ state["2.weight"].T + state["2.bias"]
    assert_allclose(net.predict(X), expected)
    assert_allclose(
        from_state_dict(state, activation="sigmoid", output="identity").predict(X), expected
    )
    with pytest.raises(ValueError, match="running_mean"):
        from_state_dict(state | {"1.running_mean": X}, activation="relu", output="identity")


def test_version_2_file_loads():
    net = load(VERSION_2)
    assert (net.feature_names, net.target_names) == (("výška", "váha"), ("class",))
    assert (net.weights()[5, 1], len(net.weights())) == (0.5, 9)
    assert net([1, 2]).data == 0.5


def test_dag_network_round_trip_keeps_each_activation(tmp_path):
    weights = {(3, 1): 0.1, (2, 3): -0.7, (2, 0): 0.3, (4, 2): 2, (5, 3): 1 / 3}
    net = DAGNetwork(weights, {2: "sigmoid", 3: "leaky_relu"}, "softmax", steepness=0.3)
    save(net, tmp_path / "net")
    loaded = load(tmp_path / "net")
    assert (loaded.weights(), loaded.summary()) == (weights, net.summary())
    assert (loaded.predict([-1, 2]) == net.predict([-1, 2])).all()


def test_interrupt_during_save_raises_keyboard_interrupt(tmp_path, net221, monkeypatch):
    write_array = np.lib.format.write_array

    def interrupt_once(*arguments, **options):
        monkeypatch.undo()
        os.kill(os.getpid(), signal.SIGINT)
        write_array(*arguments, **options)

    monkeypatch.setattr(np.lib.format, "write_array", interrupt_once)
    with pytest.raises(KeyboardInterrupt):
        save(net221, tmp_path / "net")
    assert list(tmp_path.iterdir()) == []


def test_saving_onto_a_read_only_file_raises(tmp_path, net221):
    path = tmp_path / "net"
    path.write_text("old")
    path.chmod(0o444)
    with pytest.raises((ValueError, PermissionError), match=str(path)):
        save(net221, path)
    assert path.read_text() == "old"


@pytest.mark.parametrize("activation", ["tanh", ["tanh"], ["identity", "tanh"]])
def test_consecutive_linear_layers_have_no_activation_between_them(activation):
    state = {"0.weight": [[2.0]], "1.weight": [[-0.25]], "3.weight": [[3.0]], "3.bias": [1.0]}
    net = from_state_dict(state, activation=activation, output="identity")
    assert_allclose(net.predict([[1.5]]), [[3 * np.tanh(-0.75) + 1]])
    with pytest.raises(ValueError, match="indices 0 and 1 have no activation"):
        from_state_dict(state, activation=["tanh", "tanh"], output="identity")


class MockTensor:
    """Like a PyTorch tensor, it cannot become an array while it is bfloat16 or requires grad."""

    def __init__(self, data, requires_grad=True, item_size=2):
        self.data, self.requires_grad, self.item_size = data, requires_grad, item_size

    def detach(self):
        return MockTensor(self.data, False, self.item_size)

    def float(self):
        return MockTensor(self.data, self.requires_grad, 4)

    def cpu(self):
        return self

    def is_floating_point(self):
        return True

    def element_size(self):
        return self.item_size

    def __array__(self, dtype=None, copy=None):
        assert (self.requires_grad, self.item_size) == (False, 4)
        return np.array(self.data, np.float32)


def test_state_dict_takes_bfloat16_tensors_that_require_grad():
    net = from_state_dict({"0.weight": MockTensor([[2, 3]])}, output="identity")
    assert (net.predict([1, 1]).item(), net.dtype) == (5, np.float32)
