"""A user's own estimator, made to behave like those of foldwise."""

import pickle
from copy import deepcopy
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.metaestimators import available_if

from .packing import pack


def label_array(labels: tuple[Any, ...]) -> np.ndarray:
    """The labels, each keeping its type."""
    return np.array(labels, dtype=object if isinstance(labels[0], str) else None)


class OwnEstimator:
    """Takes and gives classes as positions in `labels`, while the estimator sees the labels.

    The estimator gets a copy of every input, and so may write to it.
    """

    def __init__(self, estimator: Any, labels: tuple[Any, ...]) -> None:
        self.estimator = estimator
        self.labels = labels

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"estimator": pack(self.estimator).pickled}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state, estimator=pickle.loads(state["estimator"]))

    def fit(self, X: Any, y: np.ndarray) -> Self:
        if not self.labels:
            self.estimator.fit(deepcopy(X), y.copy())
            return self
        labels = label_array(self.labels)[y]
        self.estimator.fit(deepcopy(X), labels)
        self.classes_ = self._positions(getattr(self.estimator, "classes_", np.unique(labels)))
        return self

    def predict(self, X: Any) -> np.ndarray:
        answers = np.asarray(self.estimator.predict(deepcopy(X))).reshape(X.shape[0])
        return self._positions(answers) if self.labels else answers.astype("float64")

    @available_if(lambda self: hasattr(self.estimator, "predict_proba"))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> np.ndarray:
        return np.asarray(self.estimator.predict_proba(deepcopy(X)))

    def decision_function(self, X: Any) -> np.ndarray:
        """Without scores of its own, the estimator's choice scores 1 and the rest 0."""
        if hasattr(self.estimator, "decision_function"):
            return np.asarray(self.estimator.decision_function(deepcopy(X)))
        return np.asarray(self.predict(X)[:, None] == self.classes_, dtype="float64")

    def _positions(self, labels: Any) -> np.ndarray:
        positions = pd.Index(label_array(self.labels)).get_indexer(labels)
        if (positions < 0).any():
            raise ValueError(f"it answers {labels[positions.argmin()]!r}, which is not a class")
        return np.asarray(positions)
