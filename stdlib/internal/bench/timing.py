"""Time a peer as seconds in run.go times sheen, with fewer calls where it is slow."""

import statistics
import timeit
from collections.abc import Callable


def seconds(do: Callable[[], object]) -> float:
    first = timeit.timeit(do, number=1)
    if first > 0.5:
        return min(first, timeit.timeit(do, number=1))
    times: list[float] = []
    while len(times) < 3 or sum(times) < 0.25:
        times.append(timeit.timeit(do, number=1))
    return statistics.median(times)
