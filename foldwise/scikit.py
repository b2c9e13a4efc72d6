"""A version as a fitted scikit-learn estimator."""

from typing import Any, NoReturn, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.metaestimators import available_if

from foldwise.errors import InputError
from foldwise.job import ReadOptions
from foldwise.keywords import errors_with_keywords
from foldwise.predictor.model import Model
from foldwise.predictor.own import label_array
from foldwise.predictor.predictions import Predictions
from foldwise.predictor.schema import Schema
from foldwise.python_jobs import frame_of
from foldwise.schema.batch import read_batch
from foldwise.schema.new_rows import NewRows


class Trained(BaseEstimator):  # type: ignore[misc]
    """Takes raw rows: a DataFrame with the columns' names, or an array in training's order."""

    def __init__(self, name: str, version: int, schema: Schema, model: Model) -> None:
        self.name = name
        self.version = version
        self.schema = schema
        self.model = model

    def __repr__(self, N_CHAR_MAX: int = 0) -> str:
        return f"<foldwise model {self.name}, version {self.version}>"

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        return {"text/plain": repr(self)}

    def __sklearn_clone__(self) -> Self:
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def fit(self, X: Any, y: Any = None) -> NoReturn:
        """Refuses, since cross-validating a model that has seen the rows would flatter it."""
        raise InputError(
            f"Version {self.version} of {self.name} is trained already. Train with foldwise.run, "
            "or wrap it in scikit-learn's FrozenEstimator."
        )

    @errors_with_keywords()
    def _predictions(self, X: Any) -> Predictions:
        table = read_batch(frame_of(X), self.schema, ReadOptions())
        return self.model.predictions(NewRows(self.model, self.schema).read(table))


class TrainedRegressor(RegressorMixin, Trained):  # type: ignore[misc]
    def predict(self, X: Any) -> np.ndarray:
        return self._predictions(X).values


class TrainedClassifier(ClassifierMixin, Trained):  # type: ignore[misc]
    @property
    def classes_(self) -> np.ndarray:
        """Sorted, as scikit-learn's metrics expect."""
        return np.sort(label_array(self.model.labels))

    def predict(self, X: Any) -> np.ndarray:
        return np.asarray(label_array(self.model.labels)[self._predictions(X).values])

    @available_if(lambda self: self.model.has_probabilities)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> np.ndarray:
        """A column for each of `classes_`."""
        scores = np.asarray(self._predictions(X).scores)
        return scores[:, np.argsort(label_array(self.model.labels))]
