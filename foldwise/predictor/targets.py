"""Other views of a numeric target: on a log scale, and without its trend."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin, TransformerMixin, clone
from sklearn.linear_model import Ridge

_REACH = 3  # times the largest target in training
_TREND_PENALTY = 10.0


class LogScale(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """The logarithm of a positive target, or of one more than a target with zeros."""

    def fit(self, y: np.ndarray, _: Any = None) -> Self:
        if y.min() < 0:
            raise ValueError("log_target needs a target that is never negative")
        self.shift_ = float(y.min() == 0)
        self.highest_ = float(np.log(_REACH * y.max() + self.shift_))
        return self

    def transform(self, y: np.ndarray) -> np.ndarray:
        return np.asarray(np.log(np.maximum(y + self.shift_, np.finfo("float64").tiny)))

    def inverse_transform(self, logs: np.ndarray) -> np.ndarray:
        # One far-out row would otherwise grow without bound.
        return np.asarray(np.maximum(np.exp(np.minimum(logs, self.highest_)) - self.shift_, 0))


class Detrended(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """A linear model, and an estimator for what it leaves. Trees alone can't follow a trend."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, X: Any, y: np.ndarray) -> Self:
        self.line_ = fit_line(X, y)
        self.estimator_ = clone(self.estimator).fit(X, y - self.line_.predict(X))
        return self

    def predict(self, X: Any) -> np.ndarray:
        return np.asarray(self.line_.predict(X) + self.estimator_.predict(X))


def fit_line(X: Any, y: np.ndarray) -> Any:
    """The linear part of `Detrended`."""
    return Ridge(alpha=_TREND_PENALTY).fit(X, y)
