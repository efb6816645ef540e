import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pytest import approx

from micrograd_cz import datasets

for_each_dataset = pytest.mark.parametrize("make", [getattr(datasets, n) for n in datasets.__all__])


@for_each_dataset
def test_classes_are_balanced_shuffled_and_seeded(make):
    X, D = make(201, seed=1)
    assert (X.shape, np.bincount(D).tolist()) == ((201, 2), [101, 100])
    assert 0.3 < D[:50].mean() < 0.7
    assert_array_equal(X, make(201, seed=1)[0])
    assert (make(201, seed=2)[0] != X).all()


@for_each_dataset
def test_noise_is_a_standard_deviation(make):
    assert (make(5000, 0.3)[0] - make(5000, 0)[0]).std() == approx(0.3, rel=0.03)


@for_each_dataset
def test_nearest_neighbor_has_the_same_class(make):
    X, D = make()
    distances = np.linalg.norm(X[:, None] - X, axis=2) + 9 * np.eye(len(X))
    assert (D[distances.argmin(axis=1)] == D).mean() > 0.98


def test_moons_are_half_circles():
    X, D = datasets.make_moons(noise=0)
    offsets = X - np.where(D[:, None], [0.5, 0.25], [-0.5, -0.25])
    assert_allclose(np.hypot(*offsets.T), 1)
    assert_array_equal(offsets[:, 1] < 0, D)


@for_each_dataset
@pytest.mark.parametrize("options", [{"sample_count": 1}, {"sample_count": 10**9}, {"noise": -1}])
def test_invalid_argument_is_named(make, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        make(**options)
