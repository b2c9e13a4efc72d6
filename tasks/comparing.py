"""The stages that tune, train and rank algorithms.

Each takes the result of `split`, `normalize` or `bag_of_words`, and does whatever preprocessing is
still missing. An algorithm is a name, NAME=MODULE:ATTRIBUTE, an estimator, or a (name, estimator).
"""

from collections.abc import Mapping, Sequence
from typing import Any

from foldwise.algorithms import named, position_of, with_grid, with_names
from foldwise.algorithms.declaration import Algorithm
from foldwise.evaluation import entries
from foldwise.evaluation.entries import Entry
from foldwise.evaluation.objective import metric_of
from foldwise.evaluation.outcome import Outcome, conclude
from foldwise.finishing import blending
from foldwise.job import Job, Search, checked
from foldwise.notes import progress
from foldwise.result import format_score
from foldwise.scoring.metrics import Metric
from foldwise.search import preprocessing
from foldwise.search import race as racing
from foldwise.search.folds import Folds
from foldwise.search.trials import Entrant
from foldwise.search.tuning import Tuning, tune
from foldwise.splitting.split import Split
from foldwise.tasks.stage import stage
from foldwise.workers.inline import Inline

Grids = Mapping[str, Mapping[str, Any]]


@stage("race")
def race(
    folds: Folds | Split,
    algorithms: Sequence[Any],
    metric: str | Metric | None = None,
    grid: Grids | None = None,
) -> list[Entrant]:
    """Scores every setting on the first folds, and drops those that are clearly behind.

    It returns what is left of each algorithm, for `cross_validate` to finish. `grid` is as for
    `foldwise.run`: by algorithm, the values of each key.
    """
    progress.debug("Trying the settings on the first folds")
    declared = [_declared(algorithm, folds, grid or {}) for algorithm in algorithms]
    ready = _ready(folds, declared)
    judged_by = _metric(metric, ready)
    return racing.race(ready, [racing.enter(ready, one, judged_by, "race") for one in declared])


@stage("cross-validate", "algorithm")
def cross_validate(
    folds: Folds | Split,
    algorithm: Any,
    grid: Mapping[str, Any] | None = None,
    metric: str | Metric | None = None,
    search: Search = "exhaustive",
) -> Tuning:
    """Scores an algorithm's settings on the folds, and picks the best.

    The result has the best `setting`, its `score` and its `out_of_fold` predictions.

    Parameters
    ----------
    algorithm : an algorithm, or one of the results of `race`.
    grid : the values to try for each key, in place of the default ones.
    metric : default: f1_macro for classes, rmse for numbers.
    search : "race" drops settings that are clearly behind the algorithm's best.
    """
    if isinstance(algorithm, Entrant):
        tuning = tune(_ready(folds, [algorithm.algorithm]), algorithm)
    else:
        declared = _declared(algorithm, folds, {})
        declared = _declared(declared, folds, {declared.name: grid or {}})
        ready = _ready(folds, [declared])
        tuning = tune(ready, racing.enter(ready, declared, _metric(metric, ready), search))
    if tuning.best:
        score = f"{tuning.metric.name} {format_score(tuning.score)}"
        if tuning.metric.stands_for:
            score += f" (its {tuning.metric.stands_for} is worked out afterwards)"
        progress.info(f"Tuned {tuning.name}: {score}", extra={"passing": True})
    return tuning


@stage("train", "tuning")
def train(folds: Folds | Split, tuning: Tuning) -> Entry:
    """Fits the best setting on all training rows. The result's `model` predicts from raw rows."""
    return entries.train(_ready(folds, [tuning.algorithm]), tuning)


@stage("evaluate", "entry")
def evaluate(folds: Folds | Split, entry: Entry) -> Entry:
    """Adds the scores on the training rows, and in `test`, those on the test rows."""
    ready = _ready(folds, [entry.algorithm])
    entry = entries.evaluate(ready, entry)
    metric = entry.tuning.metric
    return (
        blending.finished(ready, entry, metric.named(metric.stands_for))
        if metric.stands_for
        else entry
    )


@stage("variants")
def variants(
    folds: Folds | Split, algorithms: Sequence[Any], metric: str | Metric | None = None
) -> list[Tuning]:
    """Tunes the further settings that the algorithms offer a blend, such as a log scale."""
    declared = [_declared(algorithm, folds, {}) for algorithm in algorithms]
    ready = _ready(folds, declared)
    return blending.tune_variants(ready, declared, _metric(metric, ready))


@stage("blend")
def blend(
    folds: Folds | Split, evaluated: Sequence[Entry], variants: Sequence[Tuning] = ()
) -> Entry:
    """Blends evaluated entries, and any results of `variants`, into one more entry."""
    progress.debug("Blending")
    ready = _ready(
        folds, [one.algorithm for one in evaluated] + [one.algorithm for one in variants]
    )
    metric = evaluated[0].tuning.metric
    return blending.blend(
        ready, evaluated, variants, metric.named(metric.stands_for or metric.name)
    )


@stage("rank")
def rank(folds: Folds | Split, evaluated: Sequence[Entry]) -> Outcome:
    """Finds the winner, its ties and the verdict. One of the entries must be the baseline's."""
    progress.debug("Ranking")
    simplest_first = sorted(evaluated, key=lambda entry: position_of(entry.algorithm))
    return conclude(_ready(folds, [entry.algorithm for entry in evaluated]), simplest_first)


def _declared(algorithm: Any, folds: Folds | Split, grids: Grids) -> Algorithm:
    if not isinstance(algorithm, Algorithm):
        ((text, own),) = with_names([algorithm]).items()
        algorithm = own or named(text)
    grid = checked(Job, {"data": "", "grid": grids}).grid.get(algorithm.name, {})
    return with_grid(algorithm, grid, folds.data.task)


def _ready(folds: Folds | Split, algorithms: Sequence[Algorithm]) -> Folds:
    if isinstance(folds, Split):
        folds = preprocessing.normalize(folds, "standard", Inline())
    return preprocessing.ready_for(folds, algorithms)


def _metric(metric: str | Metric | None, folds: Folds) -> Metric:
    return metric if isinstance(metric, Metric) else metric_of(folds.data, metric)
