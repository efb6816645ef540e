"""The values of a trace under each mistake, against implementations without the catalog."""

import numpy as np
import pytest

from micrograd_cz import MLP, backprop
from micrograd_cz.exercises.grading import to_calculation
from micrograd_cz.stepping.keys import QuantityKey
from tests.checking.injected import KNOWN_BUGS, inject_bugs


def replay_mistakes(trace):
    return to_calculation(trace).mistake_replays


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


@pytest.mark.parametrize("notation", ["course", "nielsen"])
def test_mistaken_updates_and_potential(notation):
    """ξ = 1 + 2 · 3 and d = 5, so ∂E/∂w = 2 · 3."""
    net = MLP.from_weights([[[1, 2]]], output="identity")
    replays = replay_mistakes(backprop(net, 3, 5, learning_rate=0.5, notation=notation))
    new_weight = QuantityKey("w", 2, 1, iteration=1)
    assert replays["gradient_ascent"].compute_value(new_weight) == 2 + 3
    assert replays["missing_learning_rate"].compute_value(new_weight) == 2 - 6
    assert replays["missing_forward_bias"].compute_value(QuantityKey("E")) == 0.5
    assert not replays.keys() & {"bias_summed_over_neurons", "wrong_softmax_axis"}
