"""An algorithm's line on the leaderboard: trained with its best setting, then evaluated."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
from sklearn.pipeline import Pipeline

from foldwise.algorithms.declaration import Algorithm, Setting
from foldwise.evaluation.details import details_of
from foldwise.search.fitting import Evaluated, Fitted, evaluate_model, fit_model
from foldwise.search.folds import FINAL, Study
from foldwise.search.tuning import Tuning
from foldwise.workers.work import Failure

# Past the budget, an algorithm that is already tuned may take this long to become a model.
_GRACE_SECONDS = {"fit_model": 4, "evaluate_model": 8}


@dataclass(frozen=True)
class Entry:
    tuning: Tuning
    status: Literal["ok", "failed", "skipped"] = "ok"
    reason: str | None = None
    fitted: Fitted | None = None
    evaluated: Evaluated | None = None
    pipeline: Pipeline | None = None
    details: dict[str, Any] = field(default_factory=dict)

    @property
    def algorithm(self) -> Algorithm:
        return self.tuning.algorithm

    @property
    def name(self) -> str:
        return self.algorithm.name

    @property
    def setting(self) -> Setting:
        return self.tuning.best.setting if self.tuning.best else {}

    @property
    def label(self) -> str:
        """Tells its units of work from those of another setting, in the cache."""
        return f"{self.name} {self.setting}"

    @property
    def cv(self) -> dict[str, float]:
        return self.tuning.best.cv if self.tuning.best and self.status == "ok" else {}

    def spread(self, metric: str) -> float | None:
        """The standard deviation over the folds that define the metric."""
        scores = self.fold_scores(metric)
        scores = scores[np.isfinite(scores)]
        return float(np.std(scores - scores[0])) if self.cv and len(scores) else None

    def fold_scores(self, metric: str) -> np.ndarray:
        """NaN where a fold doesn't define the metric."""
        scores = self.tuning.best.scores if self.tuning.best else {}
        return np.array([scores[fold].get(metric, np.nan) for fold in sorted(scores)])


def _lost(tuning: Tuning, lost: Failure) -> Entry:
    return Entry(tuning, "skipped" if tuning.skipped or lost.out_of_time else "failed", lost.reason)


def _run(study: Study, entry: Entry, function: Any, subject: Any) -> Any:
    algorithm = entry.algorithm
    deadline = None
    if study.deadline and algorithm.cost:
        deadline = study.deadline + _GRACE_SECONDS[function.__name__]
    call = study.call(function, FINAL, entry.label, algorithm, subject, study.problem)
    return study.executor.run([call], study.rank(algorithm), deadline)[0]


def train(study: Study, tuning: Tuning) -> Entry:
    if tuning.best is None:
        return _lost(tuning, tuning.lost or Failure(""))
    fitted = _run(study, Entry(tuning), fit_model, tuning.best.setting)
    if isinstance(fitted, Failure):
        return _lost(tuning, fitted)
    reason = None
    if fitted.rows < len(study.split.train):
        reason = f"trained on a sample of {fitted.rows:,} rows"
    pipeline = study.pipeline(tuning.algorithm, fitted.estimator)
    return Entry(tuning, "ok", reason, fitted, pipeline=pipeline)


def evaluate(study: Study, entry: Entry) -> Entry:
    if entry.fitted is None or entry.pipeline is None:
        return entry
    evaluated = _run(study, entry, evaluate_model, entry.fitted.estimator)
    if isinstance(evaluated, Failure):
        return _lost(entry.tuning, evaluated)
    return replace(entry, evaluated=evaluated, details=details_of(entry.pipeline))
