"""The model that goes into service: finished, fitted on all rows, with its intervals."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from foldwise.evaluation.entries import Entry, train
from foldwise.evaluation.ranking import held_out
from foldwise.finishing import conformal
from foldwise.finishing.blending import finished, weights_by_algorithm
from foldwise.predictor.finish import ClassFinish, Finish
from foldwise.predictor.model import Model, quietly
from foldwise.scoring.intervals import Scored, interval
from foldwise.scoring.metrics import Metric
from foldwise.search.folds import Folds
from foldwise.search.preprocessing import refolded
from foldwise.search.tuning import Tuning
from foldwise.splitting.split import Split

_PROMISE_ROWS = 30_000


@dataclass(frozen=True)
class Part:
    """One member of a model: how to fit it again, and on how many rows it was."""

    algorithm: str
    setting: dict[str, object]
    weight: float
    rows: int


@dataclass(frozen=True, repr=False)
class Served:
    """A model for service, and how its held-out fit did."""

    model: Model
    parts: tuple[Part, ...]
    packages: Sequence[str]
    metric: Metric
    is_refitted: bool
    rows: np.ndarray  # the positions in the data of `honest`'s rows
    honest: Scored  # each row's answer by a fit that didn't see it: the folds', then the test's
    folded: Scored  # the folds' alone. Where they fit on a sample, `honest` lacks them.

    def __repr__(self) -> str:
        return f"<{', '.join(self.weights)}, fitted on {self.fitted_rows:,} rows>"

    @property
    def fitted_rows(self) -> int:
        return max(part.rows for part in self.parts)

    @property
    def weights(self) -> dict[str, float]:
        return weights_by_algorithm([(part.algorithm, part.weight) for part in self.parts])

    @property
    def threshold(self) -> float | None:
        """Of two classes, the probability above which the positive one is predicted."""
        finish = self.model.finish
        if not isinstance(finish, ClassFinish) or self.metric.positive is None:
            return None
        threshold = finish.threshold(self.metric.positive)
        return threshold and round(threshold, 9)

    def promise(self) -> list[float] | None:
        """The score on all held-out rows, and the ends of its interval."""
        rows = self.honest[:: len(self.honest.y) // _PROMISE_ROWS + 1]
        span = interval(self.metric, rows, seed=0)
        return [self.metric(rows.y, rows.predicted), span.low, span.high] if span else None


def serve(folds: Folds, entry: Entry, metric: Metric) -> Served:
    """Finishes the entry, and fits it on the test rows too if there is time."""
    entry = finished(folds, entry, metric)
    assert entry.model
    split = folds.split
    members = [member for _, member in entry.members]
    model = entry.model
    refitted = None
    if len(split.train) < len(split.data.y):
        refitted = fit_on_all_rows(folds, [member.tuning for member in members], model.finish)
    if refitted:
        model, members = refitted
    folded, tested = held_out(split, entry)
    honest = Scored.joined(folded, tested) if tested else folded
    rows = np.concatenate([split.validated, split.test])
    if split.has_small_folds and tested:
        honest = tested
        rows = split.test
    if not split.data.labels:
        model = with_spread(model, honest, split.data.values, rows, split.forward)
    parts = parts_of([weight for weight, _ in entry.members], members)
    return Served(model, parts, entry.packages, metric, bool(refitted), rows, honest, folded)


def parts_of(weights: Sequence[float], members: Sequence[Entry]) -> tuple[Part, ...]:
    return tuple(
        Part(member.name, member.setting, weight, member.fitted.rows)
        for weight, member in zip(weights, members, strict=True)
        if member.fitted
    )


def fit_on_all_rows(
    folds: Folds, tunings: Sequence[Tuning], finish: Finish | None
) -> tuple[Model, list[Entry]] | None:
    """The model and its members, with the best settings. None if a fit fails or time runs out."""
    algorithms = [tuning.algorithm for tuning in tunings]
    whole = refolded(folds, _without_test_rows(folds.split), "refit", algorithms)
    if folds.split.forward:
        whole = replace(whole, budget=None)  # the latest rows matter more than the time limit
    with ThreadPoolExecutor() as threads:
        members = list(threads.map(lambda tuning: train(whole, tuning), tunings))
    fits = [(one.algorithm, one.fitted.estimator) for one in members if one.fitted]
    return (whole.model(fits, finish), members) if len(fits) == len(members) else None


def with_spread(
    model: Model, honest: Scored, values: pd.DataFrame | None, rows: np.ndarray, forward: bool
) -> Model:
    """The model with its intervals. `rows` are where `values` holds the `honest` rows, if known."""
    # The earliest folds learned from few rows, and their errors overstate those to come.
    first = len(rows) // 2 if forward else 0
    chosen = slice(first, None, (len(rows) - first - 1) // conformal.MOST_ROWS + 1)
    honest = honest[chosen]
    matrix = np.empty((len(honest.y), 0))
    model = copy(model)
    with quietly():
        if values is not None:
            matrix = model.normalizer.transform(values.take(rows[chosen]))
        model.spread = conformal.fit_spread(matrix, honest.predicted.values, honest.y, seed=0)
    return model


def _without_test_rows(split: Split) -> Split:
    random = np.random.default_rng(split.seed)
    idle = np.setdiff1d(np.arange(len(split.units)), np.concatenate([split.train, split.test]))
    rows = random.permutation(np.concatenate([split.train, split.test, idle]))
    # Units stay together, so that the target encoder's own folds don't split them.
    places = random.permutation(split.units.max() + 1)
    rows = rows[np.argsort(places[split.units[rows]], kind="stable")]
    return replace(split, train=rows, test=rows[:0], folds=())
