import gzip
import re

import nbformat
import numpy as np
import pytest
from nbclient import NotebookClient
from pytest import approx

from tests.helpers import ROOT, run_python

EXAMPLES = ROOT / "examples"


def run_example(script, output_directory, *arguments):
    process = run_python("-W", "error", script, *arguments, cwd=output_directory)
    assert (process.returncode, process.stderr) == (0, "")
    return process.stdout


@pytest.mark.parametrize("script", sorted(EXAMPLES.glob("course/*.py")), ids=lambda path: path.stem)
def test_each_result_is_the_expected_one(script, tmp_path):
    pairs = re.findall(r"(\S+), expected (\S+)", run_example(script, tmp_path))
    assert pairs
    for actual, expected in pairs:
        assert actual == expected or float(actual) == float(expected)
    pictures = re.findall(r'"(\w+\.png)"', script.read_text("utf-8"))
    assert sorted(path.name for path in tmp_path.iterdir()) == sorted(pictures)


def test_moons_match_micrograds_figures(tmp_path):
    output = run_example(EXAMPLES / "moons.py", tmp_path)
    losses = [*map(float, re.findall(r"loss (\S+)", output))]
    assert losses == approx(
        [0.8958441028683222, 1.7235905336972022, 0.010978370135492717] * 3, abs=1e-9
    )
    assert output.startswith("337 parameters")
    assert output.count("at 50%,") == output.count("at 100%,") == 3


@pytest.mark.parametrize("name", ["residual", "recurrent"])
def test_scalar_model_is_traced_and_learns(name, tmp_path):
    output = run_example(EXAMPLES / f"{name}.py", tmp_path)
    assert output.startswith("engine traced")
    assert float(re.search(r"test accuracy ([\d.]+)%", output)[1]) >= 95


def test_fashion_mnist_on_a_small_directory_of_the_same_format(tmp_path):
    classes = np.arange(640, dtype=np.uint8) % 10
    images = (np.arange(784) // 78 == classes[:, None]).astype(np.uint8) * 255
    for part in ("train", "t10k"):
        for kind, header, array in (("images-idx3", 16, images), ("labels-idx1", 8, classes)):
            content = gzip.compress(bytes(header) + array.tobytes())
            (tmp_path / f"{part}-{kind}-ubyte.gz").write_bytes(content)
    assert "accuracy 100.00%" in run_example(EXAMPLES / "fashion_mnist.py", tmp_path, tmp_path)


def test_notebook_runs_without_errors(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    monkeypatch.delenv("MPLBACKEND", raising=False)
    notebook = nbformat.read(EXAMPLES / "tour.ipynb", 4)
    NotebookClient(notebook, timeout=60, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [*cell.get("outputs", []) for cell in notebook.cells]
    kinds = {*output.get("data", {}) for output in outputs}
    assert kinds >= {"image/svg+xml", "text/latex", "text/markdown", "text/html", "image/png"}
    assert not [output for output in outputs if output.get("name") == "stderr"]
