"""Finishes one algorithm's cross-validation, and picks its best setting."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from foldwise.algorithms.declaration import Algorithm, Setting
from foldwise.predictor.predictions import Predictions
from foldwise.scoring.metrics import Metric
from foldwise.search.folds import Folds
from foldwise.search.race import race
from foldwise.search.trials import Entrant, Trial, score_round
from foldwise.workers.work import Failure

_ROUNDING = 1e-12


@dataclass(frozen=True, repr=False)
class Tuning:
    """How each of an algorithm's settings did, and the best one's out-of-fold predictions."""

    algorithm: Algorithm
    metric: Metric
    trials: tuple[Trial, ...]
    best: Trial | None = None
    out_of_fold: Predictions | None = None  # for the rows of `split.validated`
    failure: Failure | None = None  # why there is no best
    skipped: bool = False

    def __repr__(self) -> str:
        if self.failure:
            return f"<{self.name} has no score: {self.failure.reason}>"
        return f"<{self.name} {self.setting}: {self.metric.name} {self.score:.4g}>"

    @property
    def name(self) -> str:
        return self.algorithm.name

    @property
    def setting(self) -> Setting:
        """The best setting."""
        return self.best.setting if self.best else {}

    @property
    def score(self) -> float:
        """The best setting's cross-validation score; NaN if there is none."""
        return self.best.cv[self.metric.name] if self.best else np.nan


def tune(folds: Folds, entrant: Entrant) -> Tuning:
    """Runs the rounds that are left. In any before the last, it races only against itself."""
    return tune_all(folds, [entrant])[0]


def tune_all(folds: Folds, entrants: Sequence[Entrant]) -> list[Tuning]:
    """The same for several, whose units go to the workers together."""
    return [_concluded(folds, entrant) for entrant in score_round(folds, race(folds, entrants))]


def fixed(algorithm: Algorithm, setting: Setting) -> Algorithm:
    """The algorithm with just that setting."""
    return replace(algorithm, default_grid=None, asked={k: [v] for k, v in setting.items()})


def _concluded(folds: Folds, entrant: Entrant) -> Tuning:
    algorithm = entrant.algorithm
    if reason := algorithm.reason_to_skip(folds.problem):
        return Tuning(algorithm, entrant.metric, (), failure=Failure(reason), skipped=True)
    # If the survivors all failed on a later fold, the best of the dropped gets its chance.
    while not entrant.having("complete") and (dropped := entrant.having("dropped")):
        entrant = _revived(folds, entrant, _best_of(entrant, dropped))
    # Only the best setting's predictions are needed from here on.
    trials = tuple(replace(trial, predicted={}) for trial in entrant.trials)
    if complete := entrant.having("complete"):
        best = _best_of(entrant, complete)
        predicted = _out_of_fold(folds, entrant, best)
        return Tuning(algorithm, entrant.metric, trials, trials[best], predicted)
    stopped = entrant.having("stopped")
    first = trials[stopped[0] if stopped else 0]
    failure = Failure(first.reason or "", out_of_time=bool(stopped))
    return Tuning(algorithm, entrant.metric, trials, failure=failure, skipped=bool(stopped))


def _best_of(entrant: Entrant, positions: list[int]) -> int:
    metric = entrant.metric
    scores = [entrant.trials[position].cv.get(metric.name, np.nan) for position in positions]
    merits = np.nan_to_num(metric.sign * np.array(scores), nan=-np.inf, neginf=-np.inf)
    # Settings are listed simplest first, and rounding must not outrank that.
    return positions[np.argmax(merits >= merits.max() - _ROUNDING * abs(merits.max()))]


def _revived(folds: Folds, entrant: Entrant, position: int) -> Entrant:
    trial = replace(entrant.trials[position], status="complete", reason=None)
    left = tuple(fold for fold in range(len(folds.split.folds)) if fold not in trial.scores)
    return score_round(folds, [replace(entrant.with_trials({position: trial}), rounds=(left,))])[0]


def _out_of_fold(folds: Folds, entrant: Entrant, position: int) -> Predictions:
    """Where class scores for all settings would have filled the memory, the best is run again."""
    trial = entrant.trials[position]
    if not entrant.keeps_scores:
        rounds = (tuple(trial.scores),)
        alone = replace(entrant, trials=(Trial(trial.setting),), rounds=rounds, keeps_scores=True)
        (again,) = score_round(folds, [alone])[0].trials
        if again.status == "complete":
            trial = again
    return trial.out_of_fold(folds.split)[1]
