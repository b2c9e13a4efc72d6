"""Who won, who ties with the winner, and whether the lead over the baseline is real."""

from dataclasses import dataclass

import numpy as np

from foldwise.errors import InputError, RunError
from foldwise.evaluation.entries import Entry
from foldwise.scoring import statistics
from foldwise.scoring.metrics import Metric
from foldwise.splitting.split import Split

_FEWEST_TEST_ROWS = 30


@dataclass(frozen=True)
class Ranking:
    entries: tuple[Entry, ...]  # best first
    tied: frozenset[str]  # the winner too
    beats_baseline: bool
    interval: tuple[float, float] | None  # for the winner's test score

    @property
    def winner(self) -> Entry:
        return self.entries[0]

    @property
    def out_of_time(self) -> bool:
        """Whether the budget ended before any algorithm but the baseline did."""
        lost = [entry for entry in self.entries if entry.status != "ok"]
        return len(lost) == len(self.entries) - 1 and any(entry.out_of_time for entry in lost)

    @property
    def metric(self) -> Metric:
        return self.winner.tuning.metric

    @property
    def baseline(self) -> Entry:
        return next(entry for entry in self.entries if entry.name == "baseline")


def rank(split: Split, entries: list[Entry]) -> Ranking:
    """`entries` come simplest first, which settles equal scores."""
    metric = entries[0].tuning.metric
    if not any(entry.name == "baseline" for entry in entries):
        raise InputError('A ranking needs the entry of "baseline". Add it to the algorithms.')
    scored = [entry for entry in entries if entry.status == "ok"]
    failed = [entry for entry in entries if entry.status == "failed"]
    if failed and (failed[0].name == "baseline" or len(scored) == 1):
        reasons = "".join(f"\n  {entry.name}: {entry.reason}" for entry in failed)
        raise RunError(f"Every algorithm failed.{reasons}")
    scored.sort(key=lambda entry: -metric.sign * float(f"{entry.cv[metric.name]:.11g}"))
    winner = scored[0]
    baseline = next(entry for entry in scored if entry.name == "baseline")
    tied = frozenset(
        entry.name
        for entry in scored
        if _ties(split, entry, winner) and not _outclassed(split, entry, winner, baseline)
    )
    interval = None
    test = split.test
    if winner.evaluated and (predicted := winner.evaluated.predicted):
        units = split.units[test]
        interval = statistics.interval(metric, split.data.y[test], predicted, units, split.seed)
    beats = "baseline" not in tied and _beats_chance(split, winner, len(scored) - 1)
    rest = sorted((e for e in entries if e.status != "ok"), key=lambda entry: entry.status)
    return Ranking((*scored, *rest), tied, beats, interval)


def _ties(split: Split, entry: Entry, winner: Entry) -> bool:
    metric = winner.tuning.metric
    if np.isclose(entry.cv[metric.name], winner.cv[metric.name], rtol=1e-9, atol=1e-12):
        return True
    if not split.pooled:
        differences = winner.fold_scores(metric.name) - entry.fold_scores(metric.name)
        ratio = sum(len(scored) for _, scored in split.folds) / sum(len(f) for f, _ in split.folds)
        return statistics.corrected_t(differences, ratio) >= statistics.LEVEL
    assert entry.tuning.out_of_fold and winner.tuning.out_of_fold
    rows = split.validated
    pair = (entry.tuning.out_of_fold, winner.tuning.out_of_fold)
    y = split.data.y[rows]
    units = split.units[rows]
    level = statistics.LEVEL / 2
    return not statistics.is_worse(metric, y, pair, units, split.seed, level)


def _outclassed(split: Split, entry: Entry, winner: Entry, baseline: Entry) -> bool:
    """One ruined fold blinds a t-test, so that the worse an algorithm fails, the more it ties."""
    name = winner.tuning.metric.name
    sign = winner.tuning.metric.sign
    always_behind = (sign * (winner.fold_scores(name) - entry.fold_scores(name)) > 0).all()
    gap, lead = (sign * (winner.cv[name] - other.cv[name]) for other in (entry, baseline))
    under_baseline = gap > lead and not _ties(split, baseline, winner)
    return bool(entry is not baseline and (under_baseline or (always_behind and gap > lead / 4)))


def _beats_chance(split: Split, winner: Entry, rivals: int) -> bool:
    """Any guessing beats the majority class on macro F1, so the winner must beat guessing too."""
    y = split.data.y
    seed = split.seed
    assert winner.tuning.out_of_fold and winner.evaluated
    rows = split.validated
    out_of_fold = winner.tuning.out_of_fold
    chance = statistics.chance_of(
        winner.tuning.metric, y[rows], out_of_fold, split.units[rows], seed, True
    )
    # The folds chose the winner, so they flatter it: the bar rises with the number of rivals.
    if chance > statistics.LEVEL / rivals:
        return False
    predicted = winner.evaluated.predicted
    units = split.units[split.test]
    if predicted is None or len(np.unique(units)) < _FEWEST_TEST_ROWS:
        return True
    confirmed = statistics.chance_of(winner.tuning.metric, y[split.test], predicted, units, seed)
    return confirmed <= statistics.LEVEL
