"""Tries the algorithms on a sample, so that a dear one that can't win is spared the other rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from foldwise.algorithms.declaration import Problem
from foldwise.scoring.metrics import Metric
from foldwise.search.folds import Folds
from foldwise.search.standings import Standing, best_fits, fit_of, keeping, leaders_of, standings_of
from foldwise.search.trials import Entrant, score_round

_VERY_CLEARLY = 3  # standard errors
_SCOUTED_WORK = 2000  # a fold's rows, times a third of its classes
_FEWEST_SCOUTED_ROWS = 1200
_SAMPLE_SHARE = 6  # a sixth of a fold
_SAMPLE_ROWS = (500, 3000)
_FAR_BEHIND = 1.1  # times the leader's error
_FAR_BEHIND_IF_IT_RANKS_WELL = 1.5


def sample_size(problem: Problem) -> int | None:
    """The rows to scout on; None for a table so small that scouting would save nothing."""
    rows = min(problem.fold_rows, problem.most_rows or problem.fold_rows)
    if rows < _FEWEST_SCOUTED_ROWS or rows * max(problem.n_classes // 3, 1) < _SCOUTED_WORK:
        return None
    return int(np.clip(rows // _SAMPLE_SHARE, *_SAMPLE_ROWS))


def scouted(folds: Folds, entrants: Sequence[Entrant], sample: int) -> list[Entrant]:
    """Tries every setting on a sample first. A dear algorithm that is far behind stays on it."""
    if not any(entrant.algorithm.is_dear(folds.problem) for entrant in entrants):
        return list(entrants)
    scouts = [
        replace(
            one, algorithm=replace(one.algorithm, sample=sample), rounds=(one.rounds[0][:1], ())
        )
        for one in entrants
    ]
    scouts = score_round(folds, scouts)
    standings = [standings_of(folds.split, scout) for scout in scouts]
    leaders = leaders_of(scouts, standings)
    yardstick = _yardstick(folds.problem, scouts, standings)
    found = []
    for entrant, scout, own in zip(entrants, scouts, standings, strict=True):
        if not (own and entrant.algorithm.is_dear(folds.problem)):
            found.append(entrant)
            continue
        best = max(own, key=lambda position: own[position].score)
        is_far = _is_far_behind(own[best], leaders[entrant.metric], entrant.metric, folds.problem)
        rival = yardstick.get(entrant.metric) if entrant.algorithm.most_survivors else None
        if is_far or (rival and not rival.is_behind(own[best])):
            entrant = replace(entrant, algorithm=scout.algorithm)
            kept = {best}
        else:
            # More rows may reward more trees, so a path stays whole.
            near = {place for place in own if not own[place].is_behind(own[best], _VERY_CLEARLY)}
            fits = best_fits(entrant, own, near, is_first=True)
            kept = {place for place in entrant.having("complete") if fit_of(entrant, place) in fits}
        reason = f"behind on a sample of {sample:,} rows"
        found.append(keeping(entrant, kept, reason))
    return found


def _yardstick(
    problem: Problem, scouts: Sequence[Entrant], standings: Sequence[dict[int, Standing]]
) -> dict[Metric, Standing]:
    """Where fits take long, a dear algorithm must clearly beat those that get all rows anyway."""
    if not (problem.is_large or problem.has_many_classes):
        return {}
    cheap = [
        {} if scout.algorithm.is_dear(problem) or not scout.algorithm.cost else own
        for scout, own in zip(scouts, standings, strict=True)
    ]
    return leaders_of(scouts, cheap)


def _is_far_behind(scout: Standing, leader: Standing, metric: Metric, problem: Problem) -> bool:
    factor = _FAR_BEHIND
    is_quick = problem.n_classes == 2 and not problem.is_large
    if is_quick and metric.is_of_counts and scout.area >= leader.area:
        # It orders the rows as well as the leader, and more rows often mend its threshold.
        factor = _FAR_BEHIND_IF_IT_RANKS_WELL
    return scout.is_behind(leader) and _error(scout, metric) > factor * _error(leader, metric)


def _error(standing: Standing, metric: Metric) -> float:
    return metric.error(metric.sign * standing.score)
