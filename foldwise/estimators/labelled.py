"""A classifier that answers in the user's own labels."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.metaestimators import available_if


class Labelled(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Wraps an estimator that was fitted on positions in `labels`."""

    def __init__(self, estimator: Any, labels: tuple[Any, ...]) -> None:
        self.estimator = estimator
        self.labels = labels

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self.estimator, "classes_")

    @property
    def classes_(self) -> np.ndarray:
        kind = object if isinstance(self.labels[0], str) else None
        return np.asarray(np.array(self.labels, dtype=kind)[self.estimator.classes_])

    def fit(self, X: Any, y: Any) -> Self:
        position = {label: number for number, label in enumerate(self.labels)}
        self.estimator.fit(X, np.array([position[label] for label in y]))
        return self

    def predict(self, X: Any) -> np.ndarray:
        positions = np.searchsorted(self.estimator.classes_, self.estimator.predict(X))
        return np.asarray(self.classes_[positions])

    @available_if(lambda self: hasattr(self.estimator, "predict_proba"))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> np.ndarray:
        return np.asarray(self.estimator.predict_proba(X))
