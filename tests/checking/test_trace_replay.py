"""The values of a trace under each mistake, against implementations without the catalog."""

import numpy as np
import pytest

from micrograd_cz import backprop
from micrograd_cz.checking.networks.trace_replay import replay_mistakes
from micrograd_cz.stepping.keys import QuantityKey
from tests.checking.injected import KNOWN_BUGS, inject_bugs


@pytest.mark.parametrize("name", KNOWN_BUGS)
def test_mistaken_gradient_equals_the_injected_one(name):
    rng = np.random.default_rng(0)
    for _ in range(4):
        problem, _, grads = inject_bugs(rng, [name], sample_counts=[2, 3])
        net, X, D, _, loss, reduction = problem.make_arguments(grads)
        trace = backprop(net, X, D, loss, reduction=reduction)
        replay = replay_mistakes(trace)[name]
        for edge, expected in net.graph.to_edge_weights(grads).items():
            actual = replay.compute_value(QuantityKey("total_dE_dw", *edge))
            assert actual == pytest.approx(expected, abs=1e-12)
