"""Cross-validates one algorithm's settings and picks the best."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from foldwise.algorithms.declaration import Algorithm, Setting, without
from foldwise.scoring.metrics import Predictions, all_scores
from foldwise.search.fitting import Scored, score_path
from foldwise.search.folds import Study
from foldwise.search.race import FEWEST_ROWS, Race, Standing, rounds_of, standing, survivors
from foldwise.workers.work import Failure

_MOST_POOLED_SCORES = 2_000_000


@dataclass
class Trial:
    """One setting. `scores` are its metrics on each fold that it reached."""

    setting: Setting
    status: Literal["complete", "dropped", "failed", "stopped"] = "complete"
    reason: str | None = None
    scores: dict[int, dict[str, float]] = field(default_factory=dict)
    cv: dict[str, float] = field(default_factory=dict)  # over those folds
    seconds: float = 0.0


@dataclass(frozen=True)
class Tuning:
    algorithm: Algorithm
    trials: list[Trial]
    best: Trial | None = None
    held_out: Predictions | None = None  # the best's, for `split.validated`
    lost: Failure | None = None  # why there is no best
    skipped: bool = False


def tune(study: Study, algorithm: Algorithm, race: Race | None = None) -> Tuning:
    """With a `race`, settings are also measured against the other algorithms' leader."""
    try:
        reason = algorithm.skip(study.problem) if algorithm.skip else None
        if reason and not (algorithm.asked and algorithm.refuse):
            return Tuning(algorithm, [], lost=Failure(reason), skipped=True)
        return _Search(study, algorithm).run(race)
    finally:
        if race:
            race.leave(algorithm.name)


class _Search:
    def __init__(self, study: Study, algorithm: Algorithm) -> None:
        self.study = study
        self.algorithm = algorithm
        self.trials = [Trial(setting) for setting in algorithm.settings(study.problem)]
        self.predicted: list[dict[int, Predictions]] = [{} for _ in self.trials]
        size = len(study.split.train) * study.problem.n_classes
        self.keep_scores = study.metric.name == "roc_auc" or (
            study.split.pooled and size <= _MOST_POOLED_SCORES
        )

    def _with(self, status: str) -> list[int]:
        return [position for position, trial in enumerate(self.trials) if trial.status == status]

    def run(self, race: Race | None) -> Tuning:
        study = self.study
        done = list[int]()
        rounds = rounds_of(study.split, study.job.search == "race")
        for number, folds in enumerate(rounds):
            self._score(self._with("complete"), folds)
            done += folds
            if number < len(rounds) - 1 and self._with("complete"):
                self._drop(sorted(done), number, race)
        # If the survivors all failed on a later fold, the best of the dropped gets its chance.
        while not self._with("complete") and (dropped := self._with("dropped")):
            position = max(dropped, key=self._merit)
            self.trials[position].status = "complete"
            self.trials[position].reason = None
            self._score([position], [f for f in done if f not in self.trials[position].scores])
        return self._outcome()

    def _score(self, positions: list[int], folds: list[int]) -> None:
        study = self.study
        algorithm = self.algorithm
        paths: dict[str, list[int]] = {}
        for position in positions:
            fixed = without(self.trials[position].setting, *algorithm.shared)
            paths.setdefault(repr(fixed), []).append(position)
        # The most complex settings take longest, so they start first unless time is short.
        ordered = list(paths.values())[:: 1 if study.deadline else -1]
        units = [(path, fold) for path in ordered for fold in folds]
        calls = []
        for path, fold in units:
            settings = [self.trials[position].setting for position in path]
            arguments = (algorithm, settings, study.problem, self.keep_scores)
            calls.append(study.call(score_path, fold, (algorithm.name, settings), *arguments))
        deadline = study.deadline if algorithm.cost else None
        results = study.executor.run(calls, study.rank(algorithm), deadline)
        for (path, fold), result in zip(units, results, strict=True):
            outcomes = [result] * len(path) if isinstance(result, Failure) else result
            for position, outcome in zip(path, outcomes, strict=True):
                self._record(position, fold, outcome)
        for position in positions:
            self._summarise(position)

    def _record(self, position: int, fold: int, outcome: Scored | Failure) -> None:
        trial = self.trials[position]
        if isinstance(outcome, Failure):
            if trial.status == "complete":
                trial.status = "stopped" if outcome.out_of_time else "failed"
                trial.reason = outcome.reason
            return
        trial.scores[fold] = outcome.scores
        trial.seconds += outcome.seconds
        self.predicted[position][fold] = outcome.predicted

    def _joined(self, position: int) -> tuple[np.ndarray, Predictions]:
        """The rows scored so far, and their predictions."""
        folds = sorted(self.predicted[position])
        rows = np.concatenate([self.study.split.folds[fold][1] for fold in folds])
        return rows, Predictions.joined([self.predicted[position][fold] for fold in folds])

    def _summarise(self, position: int) -> None:
        study = self.study
        trial = self.trials[position]
        if trial.status == "failed" or not trial.scores:
            trial.cv = {}
        elif study.split.pooled:
            rows, predicted = self._joined(position)
            trial.cv = all_scores(study.data.y[rows], predicted, study.problem.n_classes)
        else:
            folds = [trial.scores[fold] for fold in sorted(trial.scores)]
            names = [name for name in folds[0] if all(name in scores for scores in folds)]
            trial.cv = {name: float(np.mean([scores[name] for scores in folds])) for name in names}
        whole = len(trial.scores) == len(study.split.folds)
        if whole and trial.status == "complete" and study.metric.name not in trial.cv:
            trial.status = "failed"
            trial.reason = f"its {study.metric.name} is not a finite number"

    def _merit(self, position: int) -> float:
        metric = self.study.metric
        return metric.sign * self.trials[position].cv.get(metric.name, -metric.sign * np.inf)

    def _drop(self, folds: list[int], number: int, race: Race | None) -> None:
        study = self.study
        standings = {}
        for position in self._with("complete"):
            rows, predicted = self._joined(position)
            own = standing(study.metric, study.data.y[rows], predicted, study.split.units[rows])
            standings[position] = (
                own if np.isfinite(own.score) else Standing(-np.inf, own.leave_outs)
            )
        leader = None
        if race:
            race.post(self.algorithm.name, number, max(standings.values(), key=lambda s: s.score))
            leader = race.leader(number) if len(standings) > 1 else None
        if len(rows) < FEWEST_ROWS or self.algorithm.erratic:
            return
        for position in standings.keys() - survivors(
            standings, leader, self.algorithm.simpler_is_faster
        ):
            self.trials[position].status = "dropped"
            self.trials[position].reason = f"clearly behind after {len(folds)} of the folds"

    def _outcome(self) -> Tuning:
        if complete := self._with("complete"):
            top = max(map(self._merit, complete))
            # Settings are listed simplest first, and rounding must not outrank that.
            best = next(one for one in complete if self._merit(one) >= top - 1e-12 * abs(top))
            return Tuning(self.algorithm, self.trials, self.trials[best], self._joined(best)[1])
        stopped = self._with("stopped")
        lost = Failure(self.trials[(stopped or [0])[0]].reason or "", out_of_time=bool(stopped))
        return Tuning(self.algorithm, self.trials, lost=lost, skipped=bool(stopped))
