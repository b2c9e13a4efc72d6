"""A fitted model, from raw cells to the user's own labels."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import ThreadpoolController

from .cells import CellParser
from .finish import Finish
from .normalizer import Normalizer
from .own import label_array
from .predictions import Predictions, predictions_of
from .schema import Schema
from .spread import Spread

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


class Model:
    """Answers for raw rows. The command, Python, the contest and MLflow all predict through it.

    Without a `finish`, it has one member and gives that member's answers as they are.

    Later releases of foldwise call a stored model's `read`, `predictions` and `answers`, and look
    at its `labels`, `levels`, `ranges`, `normalizer`, `finish` and `spread`. Those names are part
    of the storage format.
    """

    def __init__(
        self,
        schema: Schema,
        normalizer: Normalizer,
        members: Sequence[Member],
        finish: Finish | None = None,
        spread: Spread | None = None,
        parser: Any = None,
    ) -> None:
        self.schema = schema
        self.normalizer = normalizer
        self.members = tuple(members)
        self.finish = finish
        self.spread = spread
        self.parser = parser or CellParser(schema.inputs)
        self.labels = schema.labels
        self.levels: dict[str, pd.Index] = normalizer.levels_
        self.ranges: dict[str, tuple[float, float]] = normalizer.ranges_

    @property
    def member(self) -> Member:
        """The first member, which outside a blend is the only one."""
        return self.members[0]

    @property
    def has_probabilities(self) -> bool:
        is_able = self.finish is not None or hasattr(self.member.estimator, "predict_proba")
        return bool(self.labels) and is_able

    def predict(self, rows: pd.DataFrame, params: Mapping[str, Any] | None = None) -> Any:
        """A label or a number for each row of raw cells.

        With MLflow's `params={"probabilities": True}`, the columns that `foldwise predict` adds.
        """
        values = self.read(rows)
        if params and params.get("probabilities"):
            return self.answers(values).set_axis(rows.index)
        return self._outcomes(self.predictions(values))

    def predict_proba(self, rows: pd.DataFrame) -> np.ndarray:
        """For each row of raw cells, the probability of each of `labels`."""
        scores = self.predictions(self.read(rows)).scores
        if scores is None or not self.has_probabilities:
            raise ValueError(f"{self.member.name} gives no probabilities.")
        return scores

    def read(self, rows: pd.DataFrame, readings: Readings | None = None) -> pd.DataFrame:
        """The parsed columns. `readings` settle the spellings that training left open."""
        if not readings:
            return self.parser.transform(rows)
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
                self._of_chunk(values.iloc[start : start + _CHUNK_ROWS])
                for start in range(0, len(values), _CHUNK_ROWS)
            ]
        return Predictions.joined(parts)

    def _of_chunk(self, values: pd.DataFrame) -> Predictions:
        inputs: dict[int, Any] = {}  # members share their preprocessing
        parts = []
        for member in self.members:
            if id(member.features) not in inputs:
                inputs[id(member.features)] = member.features.transform(values)
            matrix = inputs[id(member.features)]
            parts.append(predictions_of(member.estimator, matrix, len(self.labels)))
        return self.finish(parts) if self.finish else parts[0]

    def answers(self, values: pd.DataFrame, interval: float | None = None) -> pd.DataFrame:
        """The columns that `foldwise predict` adds, for parsed columns."""
        predicted = self.predictions(values)
        columns: dict[str, Any] = {"prediction": self._outcomes(predicted)}
        if categories := self.schema.categories:
            kind = pd.CategoricalDtype(list(categories), self.schema.ordered)
            columns["prediction"] = pd.Categorical(columns["prediction"], dtype=kind)
        if self.has_probabilities and predicted.scores is not None:
            for position, label in enumerate(self.labels):
                columns[f"probability_{label}"] = predicted.scores[:, position]
        if interval and self.spread:
            matrix = self.normalizer.transform(values) if len(values) else np.empty((0, 0))
            ends = self.spread.bounds(matrix, predicted.values, interval)
            columns["prediction_low"], columns["prediction_high"] = ends
        return pd.DataFrame(columns)

    def _outcomes(self, predicted: Predictions) -> np.ndarray:
        if self.labels:
            return np.asarray(label_array(self.labels)[predicted.values])
        return predicted.values
