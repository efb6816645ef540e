import gc
import os
import shutil
import sys

import matplotlib
import pytest
from hypothesis import HealthCheck, settings

from micrograd_cz import MLP

gc.set_threshold(100_000)  # frequent collections would scan every imported library again
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # for the workers, which have a core each
matplotlib.use("agg")
settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=[*HealthCheck]
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def find_executable():
    """Finds a program on PATH. Without it a test skips, unless `.ci/run` has forbidden that."""

    def find(*names):
        for path in filter(None, map(shutil.which, names)):
            return path
        stop = pytest.fail if os.environ.get("MICROGRAD_CZ_NO_SKIPS") else pytest.skip
        stop(f"{names[0]} is not on PATH")

    return find


@pytest.fixture(params=["system", "bundled"])
def renderer(request, find_executable, monkeypatch):
    if request.param == "system":
        find_executable("dot")
        monkeypatch.setitem(sys.modules, "pygraphviz", None)
    else:
        monkeypatch.setenv("PATH", "")
    return request.param


@pytest.fixture
def net221():
    """With x = (1, 2) and d = 1, every ξ is 0 and every y is ½."""
    weights = [[[0, 1 / 2, -1 / 4], [1, 1, -1]], [[-1 / 2, 2, -1]]]
    return MLP.from_weights(weights, activation="sigmoid", output="sigmoid")


@pytest.fixture
def mazur():
    """From Matt Mazur's "A Step by Step Backpropagation Example"."""
    weights = [[[0.35, 0.15, 0.20], [0.35, 0.25, 0.30]], [[0.60, 0.40, 0.45], [0.60, 0.50, 0.55]]]
    return MLP.from_weights(weights, activation="sigmoid", output="sigmoid")
