"""A finished comparison."""

from dataclasses import dataclass
from typing import Any

from foldwise.errors import counted
from foldwise.evaluation.entries import Entry
from foldwise.evaluation.ranking import Ranking, rank
from foldwise.evaluation.rechecks import Recheck, recheck
from foldwise.evaluation.verdict import verdict
from foldwise.notes import Note, info, warning
from foldwise.schema.dataset import Dataset
from foldwise.scoring.metrics import Metric
from foldwise.search.folds import Folds
from foldwise.splitting.split import Split


@dataclass(frozen=True, repr=False)
class Outcome:
    """The leaderboard, and what it means."""

    folds: Folds
    ranking: Ranking
    rechecks: list[Recheck]
    verdict: list[Note]

    def __repr__(self) -> str:
        return f"<{' '.join(map(str, self.verdict))}>"

    @property
    def data(self) -> Dataset:
        return self.folds.data

    @property
    def split(self) -> Split:
        return self.folds.split

    @property
    def metric(self) -> Metric:
        return self.ranking.metric

    @property
    def notes(self) -> list[Note]:
        notes = list(self.data.notes)
        for entry in self.ranking.entries:
            failed = [trial for trial in entry.tuning.trials if trial.status == "failed"]
            if failed and entry.status == "ok":
                count = counted(len(failed), "setting")
                text = f"{count} of {entry.name} failed: {failed[0].reason}"
                notes.append(warning("settings_failed", text))
        if behind := [entry.name for entry in self.ranking.entries if entry.algorithm.sample]:
            text = (
                f"Behind on a sample, and so trained only on that: {', '.join(behind)}. Their "
                "scores may be well below their best; --search exhaustive trains them in full."
            )
            notes.append(info("left_on_a_sample", text))
        if self.metric.is_of_positive and self.metric.positive is not None:
            label = self.data.labels[self.metric.positive]
            text = f'For the metric {self.metric.name}, the class to find is "{label}".'
            text += " --positive names another."
            notes.append(info("positive_class", text, self.data.target.name))
        return notes

    def line(self, entry: Entry) -> dict[str, Any]:
        """The entry as `--json` gives it."""
        metric = self.metric.name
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
            "test": entry.test or None,
            "fit_seconds": entry.fitted and entry.fitted.seconds,
            "predict_seconds": scores and scores.seconds,
            "details": {key: value for key, value in entry.details.items() if key != "loss"},
        }


def conclude(folds: Folds, entries: list[Entry]) -> Outcome:
    """Ranks the entries, which come simplest first, and puts the result in words."""
    ranking = rank(folds.split, entries)
    rechecks = recheck(folds, ranking)
    return Outcome(folds, ranking, rechecks, verdict(folds.split, ranking, rechecks))
