"""A time limit, and the order in which algorithms spend it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from foldwise.algorithms.declaration import Algorithm

_ROWS_A_SECOND = 750
_FEWEST_ROWS = 20_000
_PROMISING_COST = 1.5  # after the cheapest algorithms, and before all others


@dataclass(frozen=True)
class Budget:
    seconds: float
    started: float  # on `time.monotonic`'s clock

    @property
    def deadline(self) -> float:
        return self.started + self.seconds

    @property
    def most_rows(self) -> int:
        """How many rows a model may train on."""
        return max(_FEWEST_ROWS, int(self.seconds * _ROWS_A_SECOND))


def waves(algorithms: Sequence[Algorithm]) -> list[list[Algorithm]]:
    """Under a budget, the cheap and the promising end before any other may begin."""

    def tier(algorithm: Algorithm) -> float:
        return min(algorithm.cost, _PROMISING_COST) if algorithm.promising else algorithm.cost

    return [list(wave) for _, wave in groupby(sorted(algorithms, key=tier), key=tier)]
