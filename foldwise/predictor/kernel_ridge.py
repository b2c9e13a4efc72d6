"""Kernel ridge regression, with distances in which the columns that matter count most."""

from typing import Any, Self

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from sklearn.base import BaseEstimator
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor
from sklearn.metrics.pairwise import euclidean_distances

_CHUNK_ROWS = 500
_FAR = 5  # standard deviations, beyond which a cell counts as that far
_WEIGHING_ROWS = 1000
_WEIGHING_COLUMNS = 60
_WEIGHT_POWER = 0.35  # a forest's importances are noisy, and this evens them out
_RARE_FLAG = 0.25  # a smaller standard deviation would let a rare level dominate


class WeightedKernelRidge(BaseEstimator):  # type: ignore[misc]
    """With `smooth`, the kernel is Matérn's of order 3/2, and otherwise the exponential one.

    To `classify`, it fits a column of zeros and ones for each class.
    """

    def __init__(
        self, classify: bool, smooth: bool = True, alpha: float = 0.1, random_state: int = 0
    ) -> None:
        self.classify = classify
        self.smooth = smooth
        self.alpha = alpha
        self.random_state = random_state

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        return self.place(X, y).solve(self.kernel(self.distances(X)), y)

    def place(self, X: np.ndarray, y: np.ndarray) -> Self:
        """The first half of `fit`: weighs the columns, and keeps the rows."""
        kind = ExtraTreesClassifier if self.classify else ExtraTreesRegressor
        tried = int(np.clip(X.shape[1] // 2, 1, _WEIGHING_COLUMNS))
        forest = kind(20, max_features=tried, min_samples_leaf=3, random_state=self.random_state)
        importances = forest.fit(X[:_WEIGHING_ROWS], y[:_WEIGHING_ROWS]).feature_importances_
        spreads = X.std(axis=0, dtype="float64")
        is_flag = ((X == 0) | (X == 1)).all(axis=0)
        self.spreads_ = np.where(is_flag, np.maximum(spreads, _RARE_FLAG), spreads + 1e-12)
        self.middles_ = X.mean(axis=0, dtype="float64")
        self.weights_ = (importances + 1e-12) ** _WEIGHT_POWER
        # The typical distance between two rows becomes one.
        self.weights_ /= np.sqrt(2 * self._placed(X).var(axis=0).sum()) or 1
        self.rows_ = self._placed(X)
        return self

    def solve(self, kernel: np.ndarray, y: np.ndarray) -> Self:
        """The second half of `fit`, given the kernel among the training rows."""
        targets = y[:, None]
        if self.classify:
            self.classes_ = np.unique(y)
            targets = (targets == self.classes_).astype("float64")
        self.means_ = targets.mean(axis=0)
        system = kernel.copy()
        system.flat[:: len(system) + 1] += self.alpha
        factor = cho_factor(system.T, overwrite_a=True, check_finite=False)
        self.duals_ = cho_solve(factor, targets - self.means_, check_finite=False)
        return self

    def distances(self, X: np.ndarray) -> np.ndarray:
        """From each of these rows to each training row."""
        return np.asarray(euclidean_distances(self._placed(X), self.rows_))

    def kernel(self, distances: np.ndarray) -> np.ndarray:
        if not self.smooth:
            return np.asarray(np.exp(-0.5 * distances))
        scaled = 1.5 * distances
        return np.asarray((1 + scaled) * np.exp(-scaled))

    def scores(self, kernel: np.ndarray) -> np.ndarray:
        """A column for each class, or one for the number."""
        return np.asarray(kernel @ self.duals_ + self.means_)

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        """For classes, margins around zero, which nothing can mistake for probabilities."""
        chunks = (X[start : start + _CHUNK_ROWS] for start in range(0, len(X), _CHUNK_ROWS))
        found = np.vstack([self.scores(self.kernel(self.distances(rows))) for rows in chunks])
        return as_margins(found) if self.classify else found[:, 0]

    def predict(self, X: np.ndarray) -> Any:
        found = self.decision_function(X)
        return self.classes_[found.argmax(axis=1)] if self.classify else found

    def _placed(self, X: np.ndarray) -> np.ndarray:
        return np.asarray(np.clip((X - self.middles_) / self.spreads_, -_FAR, _FAR) * self.weights_)


def as_margins(scores: np.ndarray) -> np.ndarray:
    return np.asarray(scores - scores.mean(axis=1, keepdims=True))
