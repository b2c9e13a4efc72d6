"""Drops settings that are clearly behind. It decides between fixed rounds, so it is repeatable."""

import threading
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from foldwise.scoring.metrics import Metric, Predictions
from foldwise.scoring.statistics import jackknife, jackknife_error
from foldwise.splitting.split import Split

FEWEST_ROWS = 50  # fewer validation rows decide nothing
_BLOCKS = 16
_CLEARLY = 1.645  # standard errors: one-sided 95%


@dataclass(frozen=True)
class Standing:
    """A setting's score so far (higher is better), and that score without each block of rows."""

    score: float
    leave_outs: np.ndarray

    def is_behind(self, leader: "Standing", errors: float = _CLEARLY) -> bool:
        return leader.score - self.score > errors * jackknife_error(
            leader.leave_outs - self.leave_outs
        )


def standing(metric: Metric, y: np.ndarray, predicted: Predictions, units: np.ndarray) -> Standing:
    blocks = np.unique(units, return_inverse=True)[1] % _BLOCKS
    if blocks.max() < 3:
        return Standing(metric.sign * metric(y, predicted), np.full(_BLOCKS, np.nan))
    leave_outs = jackknife(metric, y, predicted, blocks)
    return Standing(metric.sign * metric(y, predicted), metric.sign * leave_outs)


def rounds_of(split: Split, racing: bool) -> list[list[int]]:
    """A fifth of the folds, another fifth, and the rest."""
    numbers = list(range(len(split.folds)))
    if split.forward:
        numbers.reverse()  # the last fold is nearest to the final training size
    step = max(1, len(numbers) // 5)
    if not racing or sum(len(split.folds[n][1]) for n in numbers[: 2 * step]) < FEWEST_ROWS:
        return [numbers]
    return [
        part for part in (numbers[:step], numbers[step : 2 * step], numbers[2 * step :]) if part
    ]


class Race:
    """Where algorithms, each in its own thread, meet after a round to learn who leads."""

    def __init__(self, names: Iterable[str]) -> None:
        self._running = set(names)
        self._bests: dict[int, dict[str, Standing]] = {}
        self._changed = threading.Condition()

    def post(self, name: str, number: int, best: Standing) -> None:
        with self._changed:
            self._bests.setdefault(number, {})[name] = best
            self._changed.notify_all()

    def leader(self, number: int) -> Standing:
        with self._changed:
            self._changed.wait_for(lambda: self._running <= set(self._bests[number]))
            bests = self._bests[number]
            return max((bests[name] for name in sorted(bests)), key=lambda best: best.score)

    def leave(self, *names: str) -> None:
        with self._changed:
            self._running -= set(names)
            self._changed.notify_all()

    def end(self) -> None:
        self.leave(*self._running)


def survivors(
    standings: Mapping[int, Standing], leader: Standing | None, simpler_is_faster: bool
) -> set[int]:
    """The algorithm's best setting, and those not clearly behind it or the overall leader.

    A `simpler_is_faster` algorithm that cannot win keeps only its simplest near-best setting.
    """
    best = max(standings.values(), key=lambda own: own.score)
    if simpler_is_faster and leader and best.is_behind(leader):
        return {min(p for p, own in standings.items() if not own.is_behind(best, errors=1))}
    rivals = [best, *([leader] if leader else [])]
    return {p for p, own in standings.items() if own is best or not any(map(own.is_behind, rivals))}
