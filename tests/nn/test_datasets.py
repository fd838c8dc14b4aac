import numpy as np
import pytest

from gradviz import nn


def test_moons_lie_on_their_half_circles():
    X, y = nn.moons(51, noise=0, rng=0)
    from_centre = X - np.array([[0, 0], [1, 0.5]])[y]
    np.testing.assert_allclose(np.hypot(*from_centre.T), 1)
    assert np.array_equal(from_centre[:, 1] < 0, y) and np.bincount(y).tolist() == [26, 25]


def test_the_arms_of_a_spiral_are_turns_of_one_another():
    X, y = nn.spiral(40, classes=4, noise=0, rng=0)
    points = X[:, 0] + 1j * X[:, 1]
    arms = [sorted(points[y == k] / 1j**k, key=abs) for k in range(4)]
    np.testing.assert_allclose(arms, [arms[0]] * 4)


def test_the_sine_has_its_noise():
    x, y = nn.noisy_sine(5000, periods=2, noise=0.3, rng=0)
    assert x.shape == y.shape == (5000, 1) and x[-1, 0] == 4 * np.pi
    assert np.std(y - np.sin(x)) == pytest.approx(0.3, rel=0.05)


@pytest.mark.parametrize("make", [nn.spiral, nn.moons, nn.noisy_sine])
def test_a_seed_repeats_the_data(make):
    data = [np.column_stack(make(rng=seed)).tolist() for seed in (1, 1, 2)]
    assert data[0] == data[1] != data[2]
