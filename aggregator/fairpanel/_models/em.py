"""EM, accelerated by SQUAREM (Varadhan and Roland, 2008) without ever lowering the objective."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from fairpanel._arrays import Floats
from fairpanel._models.base import Options

State = tuple[Floats, ...]  # positive numbers
Step = Callable[[State], tuple[float, State]]  # a state's objective, and the state after it
Repair = Callable[[State], State]  # restores constraints, such as sums of one, after a leap

_MAX_ITER = 1000
_TOL = 1e-6


class Point(NamedTuple):
    state: State
    objective: float
    following: State

    @property
    def movement(self) -> float:
        """The largest change that one more step makes; relative for numbers above one."""
        pairs = zip(self.state, self.following, strict=True)
        return max(float((np.abs(new - old) / np.maximum(old, 1)).max()) for old, new in pairs)


def stopping(options: Options, tol: float = _TOL) -> tuple[int, float]:
    return int(options.max_iter or _MAX_ITER), tol if options.tol is None else options.tol


def climb(step: Step, start: State, repair: Repair, stop: tuple[int, float], plain: int) -> State:
    """The state at which `ascend` settles, or runs out of steps."""
    max_iter, tol = stop
    state = start
    for point in islice(ascend(step, start, repair, plain), max_iter):
        state = point.state
        if point.movement < tol:
            break
    return state


def ascend(step: Step, start: State, repair: Repair, plain: int) -> Iterator[Point]:
    """The best point so far, after each call of `step`.

    The first `plain` steps are not accelerated, so that a leap cannot change which local optimum
    the fit is heading for.
    """
    point = Point(start, *step(start))
    yield point
    for _ in range(plain):
        point = Point(point.following, *step(point.following))
        yield point
    reach = 4.0
    while True:
        before, point = point.state, Point(point.following, *step(point.following))
        yield point
        leap, length = _extrapolate(before, point, reach)
        leap = repair(leap)
        landed = Point(leap, *step(leap))
        if landed.objective >= point.objective:
            point, reach = landed, max(reach, 2 * length)
        else:
            reach = max(length / 4, 2.0)
        yield point
        point = Point(point.following, *step(point.following))
        yield point


def leap(start: Floats, first: Floats, second: Floats, length: float | Floats) -> Floats:
    """Where the path through three iterates leads; a length of one gives `second`."""
    ahead = start + 2 * length * (first - start) + length**2 * (second - 2 * first + start)
    # EM never leaves zero, and is slow to return from near it.
    kept: Floats = np.maximum(ahead, second / 10)
    return kept


def _extrapolate(before: State, point: Point, reach: float) -> tuple[State, float]:
    paths = list(zip(before, point.state, point.following, strict=True))
    stride = sum(_square(first - start) for start, first, _ in paths)
    bend = sum(_square(second - 2 * first + start) for start, first, second in paths)
    length = min(max((stride / bend) ** 0.5, 1.0), reach) if bend else 1.0
    return tuple(leap(start, first, second, length) for start, first, second in paths), length


def _square(array: Floats) -> float:
    return float(np.vdot(array, array))
