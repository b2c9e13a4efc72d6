"""Who won, who ties with the winner, and whether the lead over the baseline is real."""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from foldwise.errors import InputError, RunError
from foldwise.evaluation.entries import Entry
from foldwise.scoring import statistics
from foldwise.scoring.intervals import Interval, Scored, interval
from foldwise.scoring.metrics import Metric
from foldwise.splitting.split import Split

_TIE_ERRORS = 2  # standard errors
_TIE_SHARE = 0.25  # of the winner's lead over the baseline, or of its error
_TIE_BLOCKS = 20  # of rows, where folds have no scores of their own
# The weights of the folds' and the test rows' evidence. Their squares add up to one.
_FOLDS_WEIGHT = 0.8
_TEST_WEIGHT = 0.6
_FEWEST_TEST_UNITS = 8
_BEYOND_DOUBT = 3.5
_STRONGEST_EVIDENCE = 6.0  # in standard deviations


@dataclass(frozen=True)
class Ranking:
    entries: tuple[Entry, ...]  # best first
    tied: frozenset[str]  # the winner too
    beats_baseline: bool
    is_beyond_doubt: bool  # it beats the baseline by more than luck gives once in years of nights
    interval: Interval | None  # for the winner's test score

    @property
    def winner(self) -> Entry:
        return self.entries[0]

    @property
    def interval_ends(self) -> list[float] | None:
        return [self.interval.low, self.interval.high] if self.interval else None

    @property
    def best_single(self) -> Entry:
        """The winner, or if that is the blend, the best algorithm by itself."""
        return next(entry for entry in self.entries if entry.name != "blend")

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
    if scored[0].name == "blend" and scored[0].is_one_algorithm:
        _, alone = scored[0].members[0]
        scored.sort(key=lambda entry: entry.name != alone.name)
    winner = scored[0]
    baseline = next(entry for entry in scored if entry.name == "baseline")
    evidence = 0.0 if winner is baseline else _evidence(split, winner, len(scored) - 1)
    beats = bool(evidence > stats.norm.isf(statistics.LEVEL))
    margin = _tie_margin(split, scored, baseline, beats)
    best = winner.cv[metric.name]
    tied = [
        entry.name
        for entry in scored
        if metric.sign * (best - entry.cv[metric.name]) <= margin + 1e-9 * abs(best) + 1e-12
    ]
    folded, tested = held_out(split, winner)
    span = interval(metric, tested, split.seed, folded) if tested else None
    rest = sorted((e for e in entries if e.status != "ok"), key=lambda entry: entry.status)
    return Ranking(
        (*scored, *rest),
        frozenset(tied),
        beats and "baseline" not in tied,
        evidence > _BEYOND_DOUBT,
        span,
    )


def held_out(split: Split, entry: Entry) -> tuple[Scored, Scored | None]:
    """The entry's predictions in the folds, and on the test rows if there are any."""
    assert entry.tuning.out_of_fold and entry.evaluated
    y = split.data.y
    rows = split.validated
    folded = Scored(y[rows], entry.tuning.out_of_fold, split.units[rows])
    predicted = entry.evaluated.predicted
    return folded, Scored(y[split.test], predicted, split.units[split.test]) if predicted else None


def _tie_margin(split: Split, scored: list[Entry], baseline: Entry, has_signal: bool) -> float:
    """One margin for all, so that a worse score is never tied where a better one is not."""
    winner = scored[0]
    metric = winner.tuning.metric
    rivals = [entry for entry in scored[1:] if entry is not baseline] or scored[1:]
    if not rivals:
        return 0.0
    margin = _TIE_ERRORS * float(np.median([_error(split, winner, entry) for entry in rivals]))
    # One ruined fold makes a standard error huge, and "tied" must also mean close.
    best = winner.cv[metric.name]
    lead = abs(best - baseline.cv[metric.name])
    limits = [margin, _TIE_SHARE * lead] if has_signal else [margin]
    if not split.data.labels:
        limits.append(_TIE_SHARE * metric.error(best))
    return min(limits)


def _error(split: Split, winner: Entry, rival: Entry) -> float:
    """The standard error of the difference between their scores."""
    metric = winner.tuning.metric
    if not split.pooled:
        differences = winner.fold_scores(metric.name) - rival.fold_scores(metric.name)
        ratio = sum(len(scored) for _, scored in split.folds) / sum(len(f) for f, _ in split.folds)
        return float(np.nan_to_num(statistics.corrected_error(differences, ratio)))
    blocks = np.unique(split.units[split.validated], return_inverse=True)[1] % _TIE_BLOCKS
    first, second = (
        statistics.jackknife(metric, rows.y, rows.predicted, blocks)
        for rows, _ in (held_out(split, winner), held_out(split, rival))
    )
    return float(np.nan_to_num(statistics.jackknife_error(first - second)))


def _evidence(split: Split, winner: Entry, rivals: int) -> float:
    """By how many standard deviations the winner beats guessing.

    On macro F1, any guessing beats the majority class.
    """
    metric = winner.tuning.metric

    def chance(rows: Scored, folded: bool) -> float:
        return statistics.chance_of(metric, rows.y, rows.predicted, rows.units, split.seed, folded)

    in_folds, tested = held_out(split, winner)
    # The folds chose the winner, so they flatter it: the bar rises with the number of rivals.
    evidence = _standard_deviations(1 - (1 - chance(in_folds, True)) ** rivals)
    if tested and len(np.unique(tested.units)) >= _FEWEST_TEST_UNITS:
        confirmation = _standard_deviations(chance(tested, False))
        evidence = _FOLDS_WEIGHT * evidence + _TEST_WEIGHT * confirmation
    return evidence


def _standard_deviations(chance: float) -> float:
    return float(np.clip(stats.norm.isf(chance), -_STRONGEST_EVIDENCE, _STRONGEST_EVIDENCE))
