"""An algorithm's line on the leaderboard: trained with its best setting, then evaluated."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from foldwise.algorithms.declaration import Algorithm, Setting
from foldwise.evaluation.details import details_of
from foldwise.predictor.model import Model
from foldwise.search.fitting import Evaluated, Fitted, evaluate_model, fit_model
from foldwise.search.folds import FINAL, Folds
from foldwise.search.tuning import Tuning
from foldwise.workers.work import Failure

# Past the budget, an algorithm that is already tuned may take this long to become a model.
_GRACE_SECONDS = {"fit_model": 4, "evaluate_model": 8}


@dataclass(frozen=True, repr=False)
class Entry:
    """A tuned algorithm with its model and scores, or the reason that it has none."""

    tuning: Tuning
    status: Literal["ok", "failed", "skipped"] = "ok"
    reason: str | None = None
    out_of_time: bool = False
    fitted: Fitted | None = None
    evaluated: Evaluated | None = None
    model: Model | None = None
    details: dict[str, Any] = field(default_factory=dict)
    members: tuple[tuple[float, "Entry"], ...] = ()  # with their weights, once it is finished
    is_variant: bool = False  # a setting that is tried for the blend alone

    def __repr__(self) -> str:
        return repr(self.tuning) if self.status == "ok" else f"<{self.name}: {self.reason}>"

    @property
    def algorithm(self) -> Algorithm:
        return self.tuning.algorithm

    @property
    def name(self) -> str:
        return self.algorithm.name

    @property
    def setting(self) -> Setting:
        return self.tuning.setting

    @property
    def cv(self) -> dict[str, float]:
        """Every metric in cross-validation."""
        return self.tuning.best.cv if self.tuning.best and self.status == "ok" else {}

    @property
    def test(self) -> dict[str, float]:
        """Every metric on the test rows."""
        return self.evaluated.test if self.evaluated else {}

    @property
    def is_one_algorithm(self) -> bool:
        """Whether its members are just one line of the leaderboard."""
        return len(self.members) == 1 and not self.members[0][1].is_variant

    @property
    def unfinished(self) -> "Entry":
        """A single algorithm's entry as it was before any calibration."""
        return self.members[0][1] if self.members else self

    @property
    def packages(self) -> list[str]:
        """The installed packages that its model needs."""
        parts = [entry for _, entry in self.members] or [self]
        return sorted({name for entry in parts for name in entry.algorithm.packages})

    def spread(self, metric: str) -> float | None:
        """The standard deviation over the folds that define the metric."""
        scores = self.fold_scores(metric)
        scores = scores[np.isfinite(scores)]
        return float(np.std(scores - scores[0])) if self.cv and len(scores) else None

    def fold_scores(self, metric: str) -> np.ndarray:
        """NaN where a fold doesn't define the metric."""
        scores = self.tuning.best.scores if self.tuning.best else {}
        return np.array([scores[fold].get(metric, np.nan) for fold in sorted(scores)])


def train(folds: Folds, tuning: Tuning) -> Entry:
    """Fits the best setting on all training rows."""
    if tuning.failure:
        return _without_model(tuning, tuning.failure)
    fitted = _run(folds, tuning, fit_model, tuning.setting, folds.problem, _threads(folds, tuning))
    if isinstance(fitted, Failure):
        return _without_model(tuning, fitted)
    reason = None
    if fitted.rows < len(folds.split.train):
        reason = f"trained on a sample of {fitted.rows:,} rows"
    model = folds.model([(tuning.algorithm, fitted.estimator)])
    return Entry(tuning, "ok", reason, fitted=fitted, model=model)


def _threads(folds: Folds, tuning: Tuning) -> int:
    """On a large table, the other cores would stand idle while one long fit ends."""
    takes_threads = tuning.algorithm.takes_threads
    if folds.problem.is_large and takes_threads and takes_threads(tuning.setting):
        return folds.workers.threads
    return 1


def evaluate(folds: Folds, entry: Entry) -> Entry:
    """Scores the model on its training rows and on the test rows."""
    if entry.fitted is None or entry.model is None:
        return entry
    arguments = (entry.fitted.estimator, folds.problem, entry.tuning.metric)
    evaluated = _run(folds, entry.tuning, evaluate_model, *arguments)
    if isinstance(evaluated, Failure):
        return _without_model(entry.tuning, evaluated)
    return replace(entry, evaluated=evaluated, details=details_of(entry.model.member))


def _without_model(tuning: Tuning, failure: Failure) -> Entry:
    is_skipped = tuning.skipped or failure.out_of_time
    return Entry(tuning, "skipped" if is_skipped else "failed", failure.reason, failure.out_of_time)


def _run(folds: Folds, tuning: Tuning, function: Any, *arguments: Any) -> Any:
    algorithm = tuning.algorithm
    deadline = folds.deadline(_GRACE_SECONDS[function.__name__]) if algorithm.cost else None
    call = folds.call(function, FINAL, algorithm, tuning.setting, *arguments)
    return folds.workers.run([call], deadline)[0]
