"""Drops settings that are clearly behind. It decides between fixed rounds, so it is repeatable."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from foldwise.algorithms.declaration import LARGE_TABLE, Algorithm, Problem
from foldwise.job import Search
from foldwise.scoring.metrics import Metric
from foldwise.scoring.statistics import jackknife, jackknife_error
from foldwise.search.folds import Folds
from foldwise.search.trials import Entrant, Trial, score_round
from foldwise.splitting.split import Split

_FEWEST_ROWS = 50  # fewer validation rows decide nothing
_BLOCKS = 16  # of rows, for the jackknife
_FEWEST_BLOCKS = 4
_CLEARLY = 1.645  # standard errors: one-sided 95%
_VERY_CLEARLY = 3
_SCOUTED_WORK = 2000  # a fold's rows, times a third of its classes
_FEWEST_SCOUTED_ROWS = 1200
_SAMPLE_SHARE = 6  # a sixth of a fold
_SAMPLE_ROWS = (500, 3000)
_FAR_BEHIND = 1.1  # times the leader's error
_FAR_BEHIND_IF_IT_RANKS_WELL = 1.5
_MOST_KEPT_SCORES = 40_000_000  # 320 MB for one algorithm's settings


@dataclass(frozen=True)
class Standing:
    """A setting's score so far (higher is better), and that score without each block of rows."""

    score: float
    leave_outs: np.ndarray
    area: float  # under the ROC curve, or NaN

    def is_behind(self, leader: "Standing", errors: float = _CLEARLY) -> bool:
        error = jackknife_error(leader.leave_outs - self.leave_outs)
        return leader.score - self.score > errors * error


def enter(folds: Folds, algorithm: Algorithm, metric: Metric, search: Search) -> Entrant:
    """The algorithm before its first round. One that doesn't suit the table has no trials."""
    problem = folds.problem
    is_skipped = algorithm.reason_to_skip(problem) is not None
    trials = () if is_skipped else tuple(map(Trial, algorithm.settings(problem)))
    if trials and _needs_finishing(algorithm, metric, problem):
        # With many classes, every good setting has an area of nearly one.
        proxy = "roc_auc" if problem.n_classes == 2 else "balanced_accuracy"
        metric = replace(metric, name=proxy, stands_for=metric.name)
    size = problem.rows * problem.n_classes * len(trials)
    keeps_scores = metric.needs_scores or size <= _MOST_KEPT_SCORES
    return Entrant(algorithm, metric, trials, _rounds(folds.split, search), keeps_scores)


def _needs_finishing(algorithm: Algorithm, metric: Metric, problem: Problem) -> bool:
    """Whether the metric means nothing before a calibration or a threshold is chosen."""
    if metric.name == "log_loss":
        return not hasattr(algorithm.build({}, problem), "predict_proba")
    return metric.name == "cost"


def race(folds: Folds, entrants: Sequence[Entrant]) -> list[Entrant]:
    """Runs all rounds but the last. After each, settings that are clearly behind are dropped."""
    if entrants and len(entrants[0].rounds) > 1 and (sample := _sample_size(folds.problem)):
        entrants = _scouted(folds, entrants, sample)
    while entrants and len(entrants[0].rounds) > 1:
        entrants = score_round(folds, entrants)
        standings = [_standings(folds.split, entrant) for entrant in entrants]
        leaders = _leaders(entrants, standings)
        entrants = [
            _thinned(folds.split, entrant, own, leaders[entrant.metric]) if own else entrant
            for entrant, own in zip(entrants, standings, strict=True)
        ]
    return list(entrants)


def _leaders(
    entrants: Sequence[Entrant], standings: Sequence[dict[int, Standing]]
) -> dict[Metric, Standing]:
    leaders: dict[Metric, Standing] = {}
    for entrant, own in zip(entrants, standings, strict=True):
        for standing in own.values():
            if standing.score > leaders.setdefault(entrant.metric, standing).score:
                leaders[entrant.metric] = standing
    return leaders


def _sample_size(problem: Problem) -> int | None:
    """The rows to scout on; None for a table so small that scouting would save nothing."""
    rows = min(problem.fold_rows, problem.most_rows or problem.fold_rows)
    if rows < _FEWEST_SCOUTED_ROWS or rows * max(problem.n_classes // 3, 1) < _SCOUTED_WORK:
        return None
    return int(np.clip(rows // _SAMPLE_SHARE, *_SAMPLE_ROWS))


def _scouted(folds: Folds, entrants: Sequence[Entrant], sample: int) -> list[Entrant]:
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
    standings = [_standings(folds.split, scout) for scout in scouts]
    leaders = _leaders(scouts, standings)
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
            fits = _best_fits(entrant, own, near, is_first=True)
            kept = {
                place for place in entrant.having("complete") if _fit_of(entrant, place) in fits
            }
        reason = f"behind on a sample of {sample:,} rows"
        found.append(_keeping(entrant, kept, reason))
    return found


def _yardstick(
    problem: Problem, scouts: Sequence[Entrant], standings: Sequence[dict[int, Standing]]
) -> dict[Metric, Standing]:
    """Where fits take long, a dear algorithm must clearly beat those that get all rows anyway."""
    if problem.rows <= LARGE_TABLE and not problem.has_many_classes:
        return {}
    cheap = [
        {} if scout.algorithm.is_dear(problem) or not scout.algorithm.cost else own
        for scout, own in zip(scouts, standings, strict=True)
    ]
    return _leaders(scouts, cheap)


def _is_far_behind(scout: Standing, leader: Standing, metric: Metric, problem: Problem) -> bool:
    factor = _FAR_BEHIND
    is_quick = problem.n_classes == 2 and problem.rows <= LARGE_TABLE
    if is_quick and metric.is_of_counts and scout.area >= leader.area:
        # It orders the rows as well as the leader, and more rows often mend its threshold.
        factor = _FAR_BEHIND_IF_IT_RANKS_WELL
    return scout.is_behind(leader) and _error(scout, metric) > factor * _error(leader, metric)


def _error(standing: Standing, metric: Metric) -> float:
    return metric.error(metric.sign * standing.score)


def _fit_of(entrant: Entrant, position: int) -> str:
    """Equal for the settings that one fit answers."""
    algorithm = entrant.algorithm
    setting = entrant.trials[position].setting
    return algorithm.path_of(setting) if algorithm.has_free_path else repr(setting)


def _best_fits(
    entrant: Entrant, standings: dict[int, Standing], among: set[int], is_first: bool
) -> list[str]:
    """The fits of the best of these settings, as many as the algorithm may go on with."""
    best_first = sorted(among, key=lambda position: (-standings[position].score, position))
    fits = list(dict.fromkeys(_fit_of(entrant, position) for position in best_first))
    limits = entrant.algorithm.most_survivors
    return fits[: limits[0 if is_first else 1]] if limits else fits


def _keeping(entrant: Entrant, kept: set[int], reason: str) -> Entrant:
    dropped = {
        position: replace(entrant.trials[position], status="dropped", reason=reason)
        for position in set(entrant.having("complete")) - kept
    }
    return entrant.with_trials(dropped)


def _rounds(split: Split, search: Search) -> tuple[tuple[int, ...], ...]:
    """A fifth of the folds, another fifth, and the rest."""
    numbers = tuple(range(len(split.folds)))
    if split.forward:
        numbers = numbers[::-1]  # the last fold is nearest to the final training size
    step = max(1, len(numbers) // 5)
    early_rows = sum(len(split.folds[number][1]) for number in numbers[: 2 * step])
    if search != "race" or early_rows < _FEWEST_ROWS:
        return (numbers,)
    rounds = (numbers[:step], numbers[step : 2 * step], numbers[2 * step :])
    return tuple(part for part in rounds if part)


def _standings(split: Split, entrant: Entrant) -> dict[int, Standing]:
    return {
        position: _standing(split, entrant.trials[position], entrant.metric)
        for position in entrant.having("complete")
    }


def _standing(split: Split, trial: Trial, metric: Metric) -> Standing:
    rows, predicted = trial.out_of_fold(split)
    y = split.data.y[rows]
    score = metric.sign * metric(y, predicted)
    blocks = np.unique(split.units[rows], return_inverse=True)[1] % _BLOCKS
    leave_outs = np.full(_BLOCKS, np.nan)
    if blocks.max() + 1 >= _FEWEST_BLOCKS:
        leave_outs = metric.sign * jackknife(metric, y, predicted, blocks)
    area = trial.cv.get("roc_auc", np.nan)
    return Standing(score if np.isfinite(score) else -np.inf, leave_outs, area)


def _thinned(
    split: Split, entrant: Entrant, standings: dict[int, Standing], leader: Standing
) -> Entrant:
    if entrant.algorithm.erratic:
        return entrant
    done = entrant.trials[next(iter(standings))].scores
    if sum(len(split.folds[number][1]) for number in done) < _FEWEST_ROWS:
        return entrant
    kept = _survivors(standings, leader, entrant.algorithm.simpler_is_faster)
    fits = _best_fits(entrant, standings, kept, is_first=len(entrant.rounds) > 1)
    kept = {position for position in kept if _fit_of(entrant, position) in fits}
    return _keeping(entrant, kept, f"behind after {len(done)} of the folds")


def _survivors(
    standings: dict[int, Standing], leader: Standing, simpler_is_faster: bool
) -> set[int]:
    """The algorithm's best setting, and those not clearly behind it or the overall leader.

    Where `simpler_is_faster`, an algorithm that can't win keeps only its simplest setting within
    one standard error of its best.
    """
    best = max(standings.values(), key=lambda own: own.score)
    if simpler_is_faster and best.is_behind(leader):
        close = [place for place, own in standings.items() if not own.is_behind(best, errors=1)]
        return {min(close)}
    return {
        position
        for position, own in standings.items()
        if own is best or not (own.is_behind(best) or own.is_behind(leader))
    }
