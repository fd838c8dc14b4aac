"""The slope of a function along one line, from central differences at a ladder of steps.

Three neighbouring steps make a *window*. Richardson extrapolation in a window gives the slope,
and the gap between the slopes on the left and on the right. How much these change from one
window to the next estimates their error.
"""

import math
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import numpy as np

Vector = np.ndarray[Any, Any]
Trouble = Literal["", "edge", "jump"]

_RATIO = math.e  # irrational, so that no period of the function can match every step
_SAFETY = 4.0
_EPSILON = float(np.finfo(float).eps)


class Section(NamedTuple):
    """A function of one number, t. It has several *rows*: values that are measured together."""

    change: Callable[[float], tuple[Vector, Vector]]  # f(t) - f(0), and the size of f(t)
    origin: float  # steps are rounded so that origin + step is exact
    size: float  # of the input, in units of t: the first steps are in proportion to it
    reach: float  # the longest step
    epsilon: float  # the relative rounding of f


class Estimate(NamedTuple):
    """Each array has one entry for each row."""

    slope: Vector
    error: Vector  # a bound on the error of the slope; infinite if nothing was learnt
    gap: Vector  # the slopes on the two sides are slope - gap and slope + gap
    secant: Vector  # how steep the function is one step away
    curvature: Vector
    step: Vector
    rival: Vector  # another slope, which the function has at much longer or shorter steps; or NaN
    rival_error: Vector
    is_torn: Vector  # is the rival as likely to be the true slope?
    trouble: Trouble


class _Windows(NamedTuple):
    """One line for each window, the longest steps first, and one column for each row."""

    steps: Vector
    slope: Vector
    gap: Vector
    error: Vector
    is_rounding: Vector  # is the rounding of f all that is left of the error?
    is_rough: Vector  # is the error as large as the changes of f themselves?
    secant: Vector
    curvature: Vector
    best: Vector  # for each row, the window to believe


class Ladder:
    """Measures a Section at as many steps as it takes."""

    def __init__(self, line: Section) -> None:
        self._line = line
        self._first = 0.02 * line.size
        self._shortest = max(8 * line.epsilon * line.size, 1e-305)
        self._top, self._bottom = 0, 3
        self._seen: dict[float, tuple[Vector, Vector]] = {}
        self._stair = np.zeros(len(self._at(self._step(0))[0]))  # the height of rounding's stairs

    def _step(self, level: int) -> float:
        step, origin = math.exp(math.log(self._first) - level * math.log(_RATIO)), self._line.origin
        return ((abs(origin) + step) - abs(origin)) or step

    def _at(self, t: float) -> tuple[Vector, Vector]:
        if t not in self._seen:
            self._seen[t] = self._line.change(t)
        return self._seen[t]

    def _can_descend(self) -> bool:
        return self._step(self._bottom + 1) >= self._shortest

    def _can_climb(self) -> bool:
        step = self._step(self._top)
        is_inside = np.isfinite(self._at(step)[0] + self._at(-step)[0]).all()
        return bool(is_inside) and step * _RATIO <= self._line.reach

    def settle(self) -> Estimate:
        """Shorten the steps until only rounding is left, then lengthen them while that helps."""
        windows = self._windows()
        while self._can_descend() and not self._is_settled(windows):
            self._bottom += 1
            windows = self._windows()
        # Steps this short can vanish in a sum such as 1 + x, and then prove nothing.
        is_flat = not windows.secant[-1].any()
        if is_flat or self._line.size < 1e-6 * self._line.reach:
            longest = self._line.reach * (1 if is_flat else 0.01)
            while self._step(self._top) < longest and self._can_climb():
                self._top -= 1
            windows = self._windows()
        while self._can_climb() and self._gains_by_climbing(windows):
            self._top -= 1
            windows = self._windows()
        return self._estimate(windows, np.zeros(len(self._stair), bool))

    def exhaust(self, doubted: Vector) -> Estimate:
        """Try every step, and look for rounding's stairs in the doubted rows."""
        while self._can_descend():
            self._bottom += 1
        while self._can_climb():
            self._top -= 1
        return self._estimate(self._windows(), doubted)

    def differences(self) -> tuple[Vector, Vector]:
        """Steps from the whole range, and the plain central differences at each."""
        levels = {*range(self._top, self._bottom + 1), *range(-2, 30, 2)}
        steps = np.array([self._step(level) for level in sorted(levels)])
        steps = steps[steps >= self._shortest]
        slopes = [(self._at(step)[0] - self._at(-step)[0]) / (2 * step) for step in steps]
        return steps, np.array(slopes)

    @staticmethod
    def _is_settled(windows: _Windows) -> bool:
        is_rough = windows.is_rough[windows.best, np.arange(len(windows.best))]  # as beside a pole
        return bool(windows.is_rounding[-1].all() and not is_rough.any())

    @staticmethod
    def _gains_by_climbing(windows: _Windows) -> bool:
        best = windows.best, np.arange(len(windows.best))
        is_loose = windows.error[best] > 1e-9 * np.abs(windows.slope[best])
        return bool((is_loose & (windows.best <= 1))[:2].any())

    def _table(self) -> tuple[Vector, Vector, Vector, Vector]:
        steps = [self._step(level) for level in range(self._top, self._bottom + 1)]
        right, left = (np.array([self._at(side * step) for step in steps]) for side in (1, -1))
        return np.array(steps)[:, None], right[:, 0], left[:, 0], np.fmax(right[:, 1], left[:, 1])

    def _windows(self) -> _Windows:
        steps, right, left, sizes = self._table()
        central, lean = (right - left) / (2 * steps), (right + left) / (2 * steps)
        slope, gap = _extrapolated(steps, central, lean)
        short = steps[2:-1]

        # In units of f. What a short step could not explain, a long one does not explain either.
        misfit = np.maximum(np.abs(np.diff(slope, axis=0)), np.abs(np.diff(gap, axis=0))) * short
        misfit[np.isnan(misfit)] = np.inf
        misfit = _largest_below(misfit)
        rounding = self._line.epsilon * np.nan_to_num(sizes[2:-1]) + self._stair
        slope, gap = slope[:-1], gap[:-1]
        error = _SAFETY * (misfit + rounding) / short

        # A window is believed only if no window of shorter steps contradicts it. One of those
        # may look exact by chance, so each is taken to be as noisy as the two above it.
        noise = np.where(np.isfinite(misfit), misfit, 0)
        noise = noise[np.maximum(np.arange(len(noise)) - 2, 0)]
        leeway = error + _SAFETY * noise / short
        is_upheld = _meets_all_below(slope, error, leeway) & _meets_all_below(gap, error, leeway)

        swing = np.maximum(np.abs(right), np.abs(left))[:-3]
        floor = 50 * (rounding + _EPSILON * self._line.size * np.abs(slope))
        return _Windows(
            steps[:-3, 0],
            slope,
            gap,
            error,
            is_rounding=misfit + np.abs(gap) * short <= floor,
            is_rough=misfit > np.fmax(np.fmax(0.02 * swing, floor), 1e-13),
            secant=swing / steps[:-3],
            curvature=2 * np.abs(lean[2:-1] - gap) / short,
            best=np.argmin(np.where(is_upheld, error, np.inf), axis=0),
        )

    def _estimate(self, windows: _Windows, doubted: Vector) -> Estimate:
        rows = np.arange(len(self._stair))
        rival, rival_error = self._from_afar(windows)
        close_up = windows.slope[windows.best, rows], windows.error[windows.best, rows]
        suspects = rows[doubted | ~np.isnan(rival)]
        for _ in range(3):  # several roundings make stairs of several heights
            suspects = np.array([row for row in suspects if self._find_stairs(windows, row)], int)
            if len(suspects):
                windows = self._windows()
        best = windows.best, rows
        step, has_stairs = windows.steps[windows.best], self._stair > 0
        is_trusted = step > 1e-6 * self._line.reach
        error = np.where(windows.is_rough[best], np.inf, windows.error[best])
        return Estimate(
            windows.slope[best],
            error,
            np.where(np.abs(windows.gap[best]) > 2 * error, windows.gap[best], 0),
            windows.secant[best],
            windows.curvature[best],
            step,
            np.where(has_stairs, close_up[0], np.where(is_trusted, np.nan, rival)),
            np.where(has_stairs, close_up[1], rival_error),
            self._may_be_own(*close_up, windows.slope[best], error),
            self._trouble(),
        )

    def _may_be_own(self, near: Vector, near_error: Vector, far: Vector, error: Vector) -> Vector:
        """Could the stairs be the function's own jumps, so that the slope between them is true?

        At an input of 1e-8, a sawtooth of that size looks just like the rounding of 1e8 + x.
        """
        apart = np.abs(near - far)
        are_two_slopes = (np.abs(near) > near_error) & (apart > near_error + error)
        is_wide = self._stair > 0.01 * self._line.size * apart
        # Higher than the rounding of f in float32, or of a term of about 1 in float64.
        is_high = self._stair > np.fmax(1e-6 * self._at(self._step(self._bottom))[1], 1e-13)
        return np.asarray(are_two_slopes & is_wide & is_high)

    @staticmethod
    def _from_afar(windows: _Windows) -> tuple[Vector, Vector]:
        """A clear slope at long steps that the believed window contradicts, or NaN."""
        rows = np.arange(len(windows.best))
        error = windows.error + np.abs(windows.gap)
        apart = np.abs(windows.slope - windows.slope[windows.best, rows])
        is_rival = (error < 0.3 * np.abs(windows.slope)) & (
            apart > 2 * (error + windows.error[windows.best, rows])
        )
        is_rival &= np.arange(len(error))[:, None] < windows.best
        best = np.argmin(np.where(is_rival, error, np.inf), axis=0), rows
        return np.where(is_rival[best], windows.slope[best], np.nan), error[best]

    def _find_stairs(self, windows: _Windows, row: int) -> bool:
        """Are there small jumps on both sides? Code in float32, or that cancels, has them."""
        best = windows.best[row]
        step, slope = windows.steps[best], windows.slope[best, row]
        # Wide stairs are the function's own, as with floor, unless it does nothing else.
        widest = self._line.reach * (0.01 if windows.secant[best, row] else 1)
        widths = sorted({min(step * _RATIO**k, widest) for k in (3, 6, 9)})
        heights = []
        for side in (1, -1):
            jumps = (self._jump(side * width, row, slope) for width in widths if width > step)
            heights.append(next((h for h in jumps if h > windows.error[best, row] * step), 0.0))
            if not heights[-1]:
                return False
        self._stair[row] = max(*heights, self._stair[row])
        return True

    def _jump(self, end: float, row: int, slope: float) -> float:
        """The height of a jump between 0 and `end`, found by bisection; 0 if there is none."""

        def surprise(t: float) -> float:
            return float(self._at(t)[0][row] - slope * t)

        start, whole = 0.0, abs(surprise(end))
        for _ in range(20):
            if not abs(surprise(end) - surprise(start)) > whole / 1000:
                return 0.0
            middle = (start + end) / 2
            if abs(surprise(middle) - surprise(start)) > abs(surprise(end) - surprise(middle)):
                end = middle
            else:
                start = middle
        return abs(surprise(end) - surprise(start))

    def _trouble(self) -> Trouble:
        steps, right, left, sizes = self._table()
        if not np.isfinite(right[-4:] + left[-4:]).all():
            return "edge"
        if self._can_descend() or len(steps) < 8:
            return ""
        for side in (right, left):  # at a jump or a vertical tangent, secants steepen steadily
            growth = (side[-7:] / steps[-7:]) / (side[-8:-1] / steps[-8:-1])
            is_steady = (growth.min(axis=0) > 1.2) & (np.ptp(growth, axis=0) < 0.3)
            if (is_steady & (np.abs(side[-1]) > 1000 * self._line.epsilon * sizes[-1])).any():
                return "jump"
        return ""


def _extrapolated(steps: Vector, central: Vector, lean: Vector) -> tuple[Vector, Vector]:
    """Each window's limits, for central = slope + ah² + bh⁴ and lean = gap + ch + dh³."""
    a, b = steps[:-2] / steps[2:], steps[1:-1] / steps[2:]  # the third step is 1 in these units
    first = 1 / ((a * a - b * b) * (a * a - 1))  # the weights of a divided difference in h²
    second = 1 / ((b * b - a * a) * (b * b - 1))
    third = -first - second

    def limit(values: Vector, power: int) -> Vector:
        u, v = first / a**power, second / b**power
        last = values[2:]
        change: Vector = (u * (values[:-2] - last) + v * (values[1:-1] - last)) / (u + v + third)
        return change + last

    return limit(central, 2), limit(lean, 1)


def _largest_below(values: Vector) -> Vector:
    return np.fmax.accumulate(values[::-1])[::-1]


def _meets_all_below(values: Vector, error: Vector, leeway: Vector) -> Vector:
    low, high = _largest_below(values - leeway), -_largest_below(-values - leeway)
    return np.asarray((values + error >= low) & (values - error <= high))
