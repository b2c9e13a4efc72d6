"""Principal components by gradient ascent."""

from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

_MOST_STEPS = 2000


def _climb(covariance: np.ndarray, start: np.ndarray, found: np.ndarray) -> np.ndarray:
    """The unit vector of most variance, at right angles to those `found`."""
    direction = start - found.T @ (found @ start)
    direction /= np.linalg.norm(direction)
    spread = np.trace(covariance)
    if spread <= 0:
        return np.asarray(direction)
    # Each step ends on the unit sphere, so even a long one can't overshoot.
    rate = 100 / spread
    for _ in range(_MOST_STEPS):
        moved = direction + rate * 2 * covariance @ direction
        moved -= found.T @ (found @ moved)
        moved /= np.linalg.norm(moved)
        direction, step = moved, np.linalg.norm(moved - direction)
        if step < 1e-9:
            break
    return np.asarray(direction * np.sign(direction[np.abs(direction).argmax()]))


class GradientAscentPCA(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """`n_components` is a count, or the share of the variance to keep."""

    def __init__(self, n_components: float | None = None, random_state: int | None = None) -> None:
        self.n_components = n_components
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        X = validate_data(self, X, dtype="float64", ensure_min_samples=2)
        wanted = min(X.shape) if self.n_components is None else self.n_components
        is_count = isinstance(wanted, Integral)
        if not (1 <= wanted <= min(X.shape) if is_count else 0 < wanted < 1):
            raise ValueError(f"n_components must be a share, or from 1 to {min(X.shape)}")
        self.mean_ = X.mean(axis=0)
        covariance = np.atleast_2d(np.cov(X, rowvar=False))
        total = np.trace(covariance) or 1.0
        random = check_random_state(self.random_state)
        found = np.empty((0, X.shape[1]))
        variances = []
        while len(found) < (wanted if is_count else min(X.shape)):
            direction = _climb(covariance, random.uniform(0.1, 1, X.shape[1]), found)
            variances.append(direction @ covariance @ direction)
            found = np.vstack([found, direction])
            # The same as removing the component from every row.
            remover = np.eye(len(direction)) - np.outer(direction, direction)
            covariance = remover @ covariance @ remover
            if not is_count and sum(variances) / total > wanted:
                break
        self.components_ = found
        self.n_components_ = len(found)
        self.explained_variance_ratio_ = np.array(variances) / total
        return self

    def transform(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        X = validate_data(self, X, dtype="float64", reset=False)
        return np.asarray((X - self.mean_) @ self.components_.T)

    def inverse_transform(self, X: np.ndarray) -> np.ndarray:
        return np.asarray(X @ self.components_ + self.mean_)
