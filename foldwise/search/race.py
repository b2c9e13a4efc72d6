"""Drops settings that are clearly behind. It decides between fixed rounds, so it is repeatable."""

from collections.abc import Sequence
from dataclasses import replace

from foldwise.algorithms.declaration import Algorithm, Problem
from foldwise.job import Search
from foldwise.scoring.metrics import Metric
from foldwise.search.folds import Folds
from foldwise.search.scouting import sample_size, scouted
from foldwise.search.standings import Standing, best_fits, fit_of, keeping, leaders_of, standings_of
from foldwise.search.trials import Entrant, Trial, score_round
from foldwise.splitting.split import Split

_FEWEST_ROWS = 50  # fewer validation rows decide nothing
_MOST_KEPT_SCORES = 40_000_000  # 320 MB for one algorithm's settings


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
    if entrants and len(entrants[0].rounds) > 1 and (sample := sample_size(folds.problem)):
        entrants = scouted(folds, entrants, sample)
    while entrants and len(entrants[0].rounds) > 1:
        entrants = score_round(folds, entrants)
        standings = [standings_of(folds.split, entrant) for entrant in entrants]
        leaders = leaders_of(entrants, standings)
        entrants = [
            _thinned(folds.split, entrant, own, leaders[entrant.metric]) if own else entrant
            for entrant, own in zip(entrants, standings, strict=True)
        ]
    return list(entrants)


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


def _thinned(
    split: Split, entrant: Entrant, standings: dict[int, Standing], leader: Standing
) -> Entrant:
    if entrant.algorithm.erratic:
        return entrant
    done = entrant.trials[next(iter(standings))].scores
    if sum(len(split.folds[number][1]) for number in done) < _FEWEST_ROWS:
        return entrant
    kept = _survivors(standings, leader, entrant.algorithm.simpler_is_faster)
    fits = best_fits(entrant, standings, kept, is_first=len(entrant.rounds) > 1)
    kept = {position for position in kept if fit_of(entrant, position) in fits}
    return keeping(entrant, kept, f"behind after {len(done)} of the folds")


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
