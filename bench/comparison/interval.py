"""How far chance can move the ratio of two medians."""

import random
import statistics
from collections.abc import Sequence

RESAMPLES = 1000
FEWEST_TURNS = 4


def ratio_interval(ours: Sequence[float], peer: Sequence[float]) -> tuple[float, float] | None:
    """At 95%, by the bootstrap. Runs of one turn are drawn together, since they met the same state
    of the host."""
    turns = min(len(ours), len(peer))
    if turns < FEWEST_TURNS:
        return None

    def median_of(values: Sequence[float], drawn: list[int]) -> float:
        size = len(values)
        return statistics.median(value for turn in drawn for value in
                                 values[turn * size // turns:(turn + 1) * size // turns])

    chance = random.Random(0)
    draws = (chance.choices(range(turns), k=turns) for _ in range(RESAMPLES))
    cuts = statistics.quantiles(
        (median_of(ours, drawn) / median_of(peer, drawn) for drawn in draws), n=40)
    return cuts[0], cuts[-1]
