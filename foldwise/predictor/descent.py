"""Linear regression by gradient descent, with the loss of every epoch."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import SGDRegressor
from sklearn.utils import check_random_state
from sklearn.utils.extmath import row_norms
from sklearn.utils.validation import check_is_fitted, validate_data

_PATIENCE = 10


def _curvature(X: Any) -> float:
    """The top eigenvalue of X'X/n with a column of ones, by power iteration."""
    vector = np.random.default_rng(0).normal(size=X.shape[1] + 1)
    for _ in range(20):
        vector /= np.linalg.norm(vector)
        image = X @ vector[:-1] + vector[-1]
        vector = np.append(X.T @ image, image.sum()) / X.shape[0]
    return float(np.linalg.norm(vector))


class GradientDescentRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """`method` is "batch", "minibatch" or "stochastic"; the last is scikit-learn's `SGDRegressor`.

    `eta0=None` takes the largest rate that is safe for the data. Descent stops after `max_iter`
    epochs, or when ten in a row improve the loss by less than the share `tol`.
    """

    def __init__(
        self,
        method: str = "batch",
        loss: str = "squared_error",
        eta0: float | None = None,
        max_iter: int = 1000,
        batch_size: int = 32,
        tol: float = 1e-6,
        random_state: int | None = None,
    ) -> None:
        self.method = method
        self.loss = loss
        self.eta0 = eta0
        self.max_iter = max_iter
        self.batch_size = batch_size
        self.tol = tol
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        if self.loss not in ("squared_error", "absolute_error"):
            raise ValueError(f'loss must be "squared_error" or "absolute_error", not {self.loss!r}')
        if min(self.max_iter, self.batch_size) < 1 or (self.eta0 is not None and self.eta0 <= 0):
            raise ValueError("max_iter, batch_size and eta0 must be positive")
        X, y = validate_data(
            self, X, y, accept_sparse="csr", accept_large_sparse=False, dtype="float64"
        )
        y = y.astype("float64")
        epochs = self._stochastic(X, y) if self.method == "stochastic" else self._batches(X, y)
        start = best = self._loss(y)
        stalled = 0
        self.loss_curve_: list[float] = []
        with np.errstate(over="ignore", invalid="ignore"):
            for self.coef_, self.intercept_ in epochs:
                loss = self._loss(X @ self.coef_ + self.intercept_ - y)
                self.loss_curve_.append(loss)
                stalled = 0 if loss < best * (1 - self.tol) else stalled + 1
                best = min(best, loss)
                if stalled == _PATIENCE or not np.isfinite(loss):
                    break
        if not self.loss_curve_[-1] <= 2 * start + 1e-12:
            raise ValueError("the descent diverged: lower eta0, or scale the features")
        self.n_iter_ = len(self.loss_curve_)
        return self

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        X = validate_data(self, X, accept_sparse="csr", reset=False)
        return np.asarray(X @ self.coef_ + self.intercept_)

    def _loss(self, errors: np.ndarray) -> float:
        return float(np.mean(errors**2 if self.loss == "squared_error" else np.abs(errors)))

    def _batches(self, X: Any, y: np.ndarray) -> Iterator[tuple[np.ndarray, float]]:
        rows = len(y)
        size = rows if self.method == "batch" else min(self.batch_size, rows)
        curvature = _curvature(X)
        if size < rows:
            # One far-out row can dominate a small batch.
            curvature += float(row_norms(X, squared=True).max()) / size
        random = check_random_state(self.random_state)
        weights = np.zeros(X.shape[1])
        bias = 0.0
        rate = self.eta0 or 1 / curvature
        losses = self.loss_curve_
        # Batches are noisy and absolute error never flattens, so there the steps must shrink.
        jitters = size < rows or self.loss == "absolute_error"
        for epoch in range(self.max_iter):
            if jitters and epoch > 1 and losses[-1] >= min(losses[:-1]):
                rate *= 0.7
            if size < rows:
                order = random.permutation(rows)
                X = X[order]
                y = y[order]
            for start in range(0, rows, size):
                batch = X[start : start + size] if size < rows else X
                slope = batch @ weights + bias - y[start : start + size]
                if self.loss == "absolute_error":
                    slope = np.sign(slope)
                weights = weights - rate / size * (batch.T @ slope)
                bias -= rate / size * slope.sum()
            yield weights, bias

    def _stochastic(self, X: Any, y: np.ndarray) -> Iterator[tuple[np.ndarray, float]]:
        model = SGDRegressor(
            loss="squared_error" if self.loss == "squared_error" else "epsilon_insensitive",
            epsilon=0,
            penalty=None,
            eta0=self.eta0 or min(0.02, 2 / (1 + float(row_norms(X, squared=True).max()))),
            learning_rate="invscaling",
            random_state=check_random_state(self.random_state),
        )
        for _ in range(self.max_iter):
            model.partial_fit(X, y)
            yield model.coef_, float(model.intercept_[0])
