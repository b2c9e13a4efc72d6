"""Scores settings on folds, a round at a time."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, Self

import numpy as np

from foldwise.algorithms.declaration import Algorithm, Setting
from foldwise.predictor.predictions import Predictions
from foldwise.scoring.metrics import Metric, all_scores
from foldwise.search.fitting import Scored, score_path
from foldwise.search.folds import Folds
from foldwise.splitting.split import Split
from foldwise.workers.work import Call, Failure

Status = Literal["complete", "dropped", "failed", "stopped"]


@dataclass(frozen=True)
class Trial:
    """One setting, as far as it has been scored."""

    setting: Setting
    status: Status = "complete"
    reason: str | None = None
    scores: dict[int, dict[str, float]] = field(default_factory=dict)  # on each fold it reached
    predicted: dict[int, Predictions] = field(default_factory=dict, repr=False)  # likewise
    cv: dict[str, float] = field(default_factory=dict)  # over those folds
    seconds: float = 0.0

    def out_of_fold(self, split: Split) -> tuple[np.ndarray, Predictions]:
        """The rows that were scored so far, and their predictions."""
        numbers = sorted(self.predicted)
        rows = np.concatenate([split.folds[number][1] for number in numbers])
        return rows, Predictions.joined([self.predicted[number] for number in numbers])


@dataclass(frozen=True, repr=False)
class Entrant:
    """An algorithm whose settings are being scored."""

    algorithm: Algorithm
    metric: Metric
    trials: tuple[Trial, ...]
    rounds: tuple[tuple[int, ...], ...]  # the folds of each round that is still to come
    keeps_scores: bool = True  # whether its predictions hold a score for each class

    @property
    def name(self) -> str:
        return self.algorithm.name

    def having(self, status: Status) -> list[int]:
        """The positions of the trials with that status."""
        return [position for position, trial in enumerate(self.trials) if trial.status == status]

    def with_trials(self, changed: dict[int, Trial]) -> Self:
        trials = tuple(changed.get(position, trial) for position, trial in enumerate(self.trials))
        return replace(self, trials=trials)


def score_round(folds: Folds, entrants: Sequence[Entrant]) -> list[Entrant]:
    """The entrants after their next round. All of its units go to the workers at once."""
    units = [_units(folds, entrant) for entrant in entrants]
    calls = [
        _call(folds, entrant, path, fold)
        for entrant, own in zip(entrants, units, strict=True)
        for path, fold in own
    ]
    # The baseline must always finish.
    is_free = not any(entrant.algorithm.cost for entrant in entrants)
    results = iter(folds.workers.run(calls, None if is_free else folds.deadline()))
    scored = []
    for entrant, own in zip(entrants, units, strict=True):
        outcomes: dict[int, dict[int, Scored | Failure]] = {}
        for path, fold in own:
            result = next(results)
            each = [result] * len(path) if isinstance(result, Failure) else result
            for position, outcome in zip(path, each, strict=True):
                outcomes.setdefault(position, {})[fold] = outcome
        changed = {
            position: summarised(_extended(entrant.trials[position], found), folds, entrant.metric)
            for position, found in outcomes.items()
        }
        scored.append(replace(entrant.with_trials(changed), rounds=entrant.rounds[1:]))
    return scored


def _units(folds: Folds, entrant: Entrant) -> list[tuple[list[int], int]]:
    """Each path of trials that share their work, with each fold of the round."""
    paths: dict[str, list[int]] = {}
    for position in entrant.having("complete"):
        path = entrant.algorithm.path_of(entrant.trials[position].setting)
        paths.setdefault(path, []).append(position)
    ordered = list(paths.values())
    if folds.budget is None:
        ordered.reverse()  # the most complex settings take longest, so they start first
    return [(path, fold) for path in ordered for fold in entrant.rounds[0]]


def _call(folds: Folds, entrant: Entrant, path: list[int], fold: int) -> Call:
    settings = [entrant.trials[position].setting for position in path]
    is_first = fold == entrant.rounds[0][0] and not entrant.trials[path[0]].scores
    is_pilot = is_first and len(entrant.rounds) > 1
    detail = (settings, entrant.metric, entrant.keeps_scores, is_pilot)
    arguments = (settings, folds.problem, entrant.metric, entrant.keeps_scores, is_pilot)
    return folds.call(score_path, fold, entrant.algorithm, detail, *arguments)


def _extended(trial: Trial, outcomes: dict[int, Scored | Failure]) -> Trial:
    scored = {fold: one for fold, one in outcomes.items() if isinstance(one, Scored)}
    trial = replace(
        trial,
        scores=trial.scores | {fold: one.scores for fold, one in scored.items()},
        predicted=trial.predicted | {fold: one.predicted for fold, one in scored.items()},
        seconds=trial.seconds + sum(one.seconds for one in scored.values()),
    )
    for outcome in outcomes.values():
        if isinstance(outcome, Failure) and outcome.is_pointless:
            return Trial(trial.setting, "dropped", outcome.reason)
        if isinstance(outcome, Failure):
            status: Status = "stopped" if outcome.out_of_time else "failed"
            return replace(trial, status=status, reason=outcome.reason)
    return trial


def summarised(trial: Trial, folds: Folds, metric: Metric) -> Trial:
    """The trial with its `cv`, from the folds that it has reached."""
    split = folds.split
    if trial.status == "failed" or not trial.scores:
        return replace(trial, cv={})
    each = [trial.scores[fold] for fold in sorted(trial.scores)]
    names = [name for name in each[0] if all(name in scores for scores in each)]
    cv = {name: float(np.mean([scores[name] for scores in each])) for name in names}
    if split.pooled:
        rows, predicted = trial.out_of_fold(split)
        pooled = all_scores(split.data.y[rows], predicted, folds.problem.n_classes, metric)
        # Different folds' scores don't rank against each other, so an area stays the folds' mean.
        cv = pooled | {name: cv[name] for name in ("roc_auc",) if name in cv}
    is_whole = len(trial.scores) == len(split.folds)
    if is_whole and trial.status == "complete" and metric.name not in cv:
        reason = f"its {metric.name} is not a finite number"
        return replace(trial, cv=cv, status="failed", reason=reason)
    return replace(trial, cv=cv)
