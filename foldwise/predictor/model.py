"""A fitted model, from raw cells to the user's own labels."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import ThreadpoolController

from .cells import CellParser
from .normalizer import Normalizer
from .own import label_array
from .predictions import Predictions, predictions_of
from .schema import Schema

_CHUNK_ROWS = 50_000
Readings = Mapping[str, Mapping[str, Any]]  # by column, fields of its `Column` to override
_thread_pools = cache(ThreadpoolController)


@contextmanager
def quietly() -> Iterator[None]:
    """Silences libraries: a fit that stops at its iteration limit is judged by its score."""
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        yield


@dataclass(frozen=True)
class Member:
    """One fitted estimator, with the preprocessing that feeds it."""

    name: str
    features: Any  # its `transform` turns parsed columns into what the estimator takes
    estimator: Any  # classes are positions in the schema's labels

    def predictions(self, values: pd.DataFrame, n_classes: int) -> Predictions:
        return predictions_of(self.estimator, self.features.transform(values), n_classes)


class Model:
    """Answers for raw rows. The command, Python, the contest and MLflow all predict through it.

    Later releases of foldwise call a stored model's `read`, `predictions` and `answers`, and look
    at its `labels`, `levels` and `ranges`. Those names are part of the storage format.
    """

    def __init__(
        self, schema: Schema, normalizer: Normalizer, member: Member, parser: Any = None
    ) -> None:
        self.schema = schema
        self.member = member
        self.parser = parser or CellParser(schema.inputs)
        self.labels = schema.labels
        self.levels: dict[str, pd.Index] = normalizer.levels_
        self.ranges: dict[str, tuple[float, float]] = normalizer.ranges_

    @property
    def has_probabilities(self) -> bool:
        return bool(self.labels) and hasattr(self.member.estimator, "predict_proba")

    def predict(self, rows: pd.DataFrame) -> np.ndarray:
        """A label or a number for each row of raw cells."""
        return self._outcomes(self.predictions(self.read(rows)))

    def predict_proba(self, rows: pd.DataFrame) -> np.ndarray:
        """For each row of raw cells, the probability of each of `labels`."""
        scores = self.predictions(self.read(rows)).scores
        if scores is None or not self.has_probabilities:
            raise ValueError(f"{self.member.name} gives no probabilities.")
        return scores

    def read(self, rows: pd.DataFrame, readings: Readings | None = None) -> pd.DataFrame:
        """The parsed columns. `readings` settle the spellings that training left open."""
        readings = readings or {}
        columns = [replace(one, **readings.get(one.name, {})) for one in self.parser.columns]
        return type(self.parser)(tuple(columns)).transform(rows)

    def predictions(self, values: pd.DataFrame) -> Predictions:
        """The answers for parsed columns, with classes as positions in `labels`."""
        n_classes = len(self.labels)
        if values.empty:
            return Predictions(np.empty(0, dtype=int), np.empty((0, n_classes)))
        # One thread, as in training: equally near neighbours then come in the same order.
        with quietly(), _thread_pools().limit(limits=1, user_api="openmp"):
            parts = [
                self.member.predictions(values.iloc[start : start + _CHUNK_ROWS], n_classes)
                for start in range(0, len(values), _CHUNK_ROWS)
            ]
        return Predictions.joined(parts)

    def answers(self, values: pd.DataFrame) -> pd.DataFrame:
        """The columns that `foldwise predict` adds, for parsed columns."""
        predicted = self.predictions(values)
        columns: dict[str, Any] = {"prediction": self._outcomes(predicted)}
        if categories := self.schema.categories:
            kind = pd.CategoricalDtype(list(categories), self.schema.ordered)
            columns["prediction"] = pd.Categorical(columns["prediction"], dtype=kind)
        if self.has_probabilities and predicted.scores is not None:
            for position, label in enumerate(self.labels):
                columns[f"probability_{label}"] = predicted.scores[:, position]
        return pd.DataFrame(columns)

    def _outcomes(self, predicted: Predictions) -> np.ndarray:
        if self.labels:
            return np.asarray(label_array(self.labels)[predicted.values])
        return predicted.values
