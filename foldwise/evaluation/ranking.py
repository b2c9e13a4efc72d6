"""Who won, who ties with the winner, and whether the lead over the baseline is real."""

from dataclasses import dataclass

import numpy as np

from foldwise.errors import RunError
from foldwise.evaluation.entries import Entry
from foldwise.scoring import statistics
from foldwise.search.folds import Study
from foldwise.workers.work import OUT_OF_TIME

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
        reasons = [entry.reason for entry in self.entries if entry.status != "ok"]
        return len(reasons) == len(self.entries) - 1 and OUT_OF_TIME.reason in reasons

    @property
    def baseline(self) -> Entry:
        return next(entry for entry in self.entries if entry.name == "baseline")


def rank(study: Study, entries: list[Entry]) -> Ranking:
    """`entries` come simplest first, which settles equal scores."""
    metric = study.metric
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
        if _ties(study, entry, winner) and not _outclassed(study, entry, winner, baseline)
    )
    interval = None
    test = study.split.test
    if winner.evaluated and (predicted := winner.evaluated.predicted):
        units = study.split.units[test]
        interval = statistics.interval(metric, study.data.y[test], predicted, units, study.job.seed)
    beats = "baseline" not in tied and _beats_chance(study, winner, len(scored) - 1)
    rest = sorted((e for e in entries if e.status != "ok"), key=lambda entry: entry.status)
    return Ranking((*scored, *rest), tied, beats, interval)


def _ties(study: Study, entry: Entry, winner: Entry) -> bool:
    split = study.split
    metric = study.metric
    if np.isclose(entry.cv[metric.name], winner.cv[metric.name], rtol=1e-9, atol=1e-12):
        return True
    if not split.pooled:
        differences = winner.fold_scores(metric.name) - entry.fold_scores(metric.name)
        ratio = sum(len(scored) for _, scored in split.folds) / sum(len(f) for f, _ in split.folds)
        return statistics.corrected_t(differences, ratio) >= statistics.LEVEL
    assert entry.tuning.held_out and winner.tuning.held_out
    rows = split.validated
    pair = (entry.tuning.held_out, winner.tuning.held_out)
    y = study.data.y[rows]
    units = split.units[rows]
    level = statistics.LEVEL / 2
    return not statistics.is_worse(metric, y, pair, units, study.job.seed, level)


def _outclassed(study: Study, entry: Entry, winner: Entry, baseline: Entry) -> bool:
    """One ruined fold blinds a t-test, so that the worse an algorithm fails, the more it ties."""
    name = study.metric.name
    sign = study.metric.sign
    always_behind = (sign * (winner.fold_scores(name) - entry.fold_scores(name)) > 0).all()
    gap, lead = (sign * (winner.cv[name] - other.cv[name]) for other in (entry, baseline))
    under_baseline = gap > lead and not _ties(study, baseline, winner)
    return bool(entry is not baseline and (under_baseline or (always_behind and gap > lead / 4)))


def _beats_chance(study: Study, winner: Entry, rivals: int) -> bool:
    """Any guessing beats the majority class on macro F1, so the winner must beat guessing too."""
    split = study.split
    y = study.data.y
    seed = study.job.seed
    assert winner.tuning.held_out and winner.evaluated
    rows = split.validated
    held_out = winner.tuning.held_out
    chance = statistics.chance_of(study.metric, y[rows], held_out, split.units[rows], seed, True)
    # The folds chose the winner, so they flatter it: the bar rises with the number of rivals.
    if chance > statistics.LEVEL / rivals:
        return False
    predicted = winner.evaluated.predicted
    units = split.units[split.test]
    if predicted is None or len(np.unique(units)) < _FEWEST_TEST_ROWS:
        return True
    confirmed = statistics.chance_of(study.metric, y[split.test], predicted, units, seed)
    return confirmed <= statistics.LEVEL
