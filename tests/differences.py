"""Plain finite differences: an oracle that shares no code with gradviz."""

import numpy as np


def slope_along(f, point, direction, step=1e-3):
    """The derivative of `f(*point)` in a direction, by the five-point formula."""

    def at(t):
        moved = (np.asarray(x + t * d) for x, d in zip(point, direction, strict=True))
        return np.asarray(f(*moved), float)

    return (8 * (at(step) - at(-step)) - (at(2 * step) - at(-2 * step))) / (12 * step)


def gradient(f, point, step=1e-3):
    """The gradient of the scalar `f(*point)` by each argument."""
    found = [np.zeros(np.shape(x)) for x in point]
    for k, x in enumerate(point):
        for index in np.ndindex(np.shape(x)):
            direction = [np.zeros(np.shape(other)) for other in point]
            direction[k][index] = 1
            found[k][index] = slope_along(f, point, direction, step)
    return found


def weighed(out):
    """A scalar with a different weight on each entry, so that errors cannot cancel."""
    return np.sum(out * np.cos(1.0 + np.arange(np.size(out))).reshape(np.shape(out)))


def directions(point):
    return [
        np.sin(2.0 + k + np.arange(np.size(x))).reshape(np.shape(x)) for k, x in enumerate(point)
    ]
