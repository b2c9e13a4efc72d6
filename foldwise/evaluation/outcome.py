"""A finished comparison."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from foldwise.errors import RunError, counted
from foldwise.evaluation.entries import Entry, train
from foldwise.evaluation.ranking import Ranking, rank
from foldwise.evaluation.rechecks import Recheck, recheck
from foldwise.evaluation.verdict import verdict
from foldwise.search.folds import Study


@dataclass(frozen=True)
class Outcome:
    study: Study
    ranking: Ranking
    rechecks: list[Recheck]
    verdict: list[str]

    @property
    def notes(self) -> list[str]:
        notes = list(self.study.data.notes)
        for entry in self.ranking.entries:
            failed = [trial for trial in entry.tuning.trials if trial.status == "failed"]
            if failed and entry.status == "ok":
                count = counted(len(failed), "setting")
                notes.append(f"{count} of {entry.name} failed: {failed[0].reason}")
        metric = self.study.metric.name
        labels = self.study.data.labels
        if metric in ("f1", "precision", "recall"):
            notes.append(f'The metric {metric} is that of the class "{labels[1]}".')
        return notes

    def line(self, entry: Entry) -> dict[str, Any]:
        """The entry as `--json` gives it."""
        metric = self.study.metric.name
        scores = entry.evaluated
        return {
            "algorithm": entry.name,
            "status": entry.status,
            "reason": entry.reason,
            "params": entry.setting if scores else None,
            "cv_mean": entry.cv.get(metric),
            "cv_std": entry.spread(metric),
            "tied": entry.name in self.ranking.tied,
            "cv": entry.cv or None,
            "train": scores and scores.train,
            "test": (scores and scores.test) or None,
            "fit_seconds": entry.fitted and entry.fitted.seconds,
            "predict_seconds": scores and scores.seconds,
            "details": {key: value for key, value in entry.details.items() if key != "loss"},
        }

    def refitted(self) -> Pipeline:
        """The winner on all rows: for service, where the latest rows matter most."""
        study = self.study
        winner = self.ranking.winner
        rows = np.concatenate([study.split.train, study.split.test])
        rows = np.random.default_rng(study.job.seed).permutation(rows)
        # Units stay together, so that the target encoder's own folds don't split them.
        places = np.random.default_rng(study.job.seed).permutation(study.split.units.max() + 1)
        rows = rows[np.argsort(places[study.split.units[rows]], kind="stable")]
        split = replace(study.split, train=rows, test=rows[:0], folds=())
        whole = replace(
            study, name="refit", split=split, algorithms=(winner.algorithm,), deadline=None
        )
        entry = train(whole.normalized().with_words(), winner.tuning)
        if entry.pipeline is None:
            raise RunError(f"Refitting {winner.name} on all rows failed: {entry.reason}")
        return entry.pipeline


def conclude(study: Study, entries: list[Entry]) -> Outcome:
    ranking = rank(study, entries)
    rechecks = recheck(study, ranking)
    return Outcome(study, ranking, rechecks, verdict(study, ranking, rechecks))
