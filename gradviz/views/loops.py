"""Find the unrolled loops in a sequence: stretches in which the same steps repeat."""

from collections.abc import Hashable, Iterator, Sequence

FEWEST_TURNS = 3
_SHORTEST = 8  # fewer operations than this read better as they are
_TRIES = 8  # how often a step may occur within one turn
_NESTING = 5


def find_loops(steps: Sequence[Hashable], edges: list[int]) -> list[list[int]]:
    """The outermost loops, each as the positions at which its turns begin and end.

    Step k covers the positions from `edges[k]` to `edges[k + 1]`. Inner loops are found first and
    then count as one step, whatever their length.

    >>> find_loops("xabcabcabcy", list(range(12)))
    [[1, 4, 7, 10]]
    """
    codes: dict[Hashable, int] = {}
    tokens = [codes.setdefault(step, len(codes)) for step in steps]
    loops: dict[int, list[int]] = {}
    for _ in range(_NESTING):
        fewer: list[int] = []
        starts: list[int] = []
        done = 0
        for start, period, stop in _repeats(tokens, edges):
            loops[edges[start]] = edges[start : stop + 1 : period]
            body = ("loop", *tokens[start : start + period])
            fewer += [*tokens[done:start], codes.setdefault(body, len(codes))]
            starts += edges[done : start + 1]
            done = stop
        if not done:
            break
        tokens, edges = fewer + tokens[done:], starts + edges[done:]
    return [loops[start] for start in edges if start in loops]


def _repeats(tokens: list[int], edges: list[int]) -> Iterator[tuple[int, int, int]]:
    """(start, period, stop) of each repetition, from the left, with the shortest period."""
    size = len(tokens)
    following, seen = [size] * size, dict[int, int]()
    for k in range(size - 1, -1, -1):
        following[k], seen[tokens[k]] = seen.get(tokens[k], size), k
    here = done = 0
    while here < size:
        again = here
        for _ in range(_TRIES):
            again = following[again]
            period = again - here
            if here + FEWEST_TURNS * period > size + period:
                break
            if tokens[again - 1] != tokens[again + period - 1]:
                continue
            start, stop = here, again
            while stop < size and tokens[stop] == tokens[stop - period]:
                stop += 1
            while start > done and tokens[start - 1] == tokens[start - 1 + period]:
                start -= 1
            stop -= (stop - start) % period
            if stop - start >= FEWEST_TURNS * period and edges[stop] - edges[start] >= _SHORTEST:
                yield start, period, stop
                here, done = stop - 1, stop
                break
        here += 1
