"""Naive Bayes for tables that hold numbers, levels and words at once."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data


class MixedNaiveBayes(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Gaussian on the first `n_numbers` columns (default all); multinomial on the next
    `n_flags`, and again on the rest. The parts' evidence adds up, and the prior counts once."""

    def __init__(
        self,
        alpha: float = 1.0,
        var_smoothing: float = 1e-9,
        n_numbers: int | None = None,
        n_flags: int = 0,
    ) -> None:
        self.alpha = alpha
        self.var_smoothing = var_smoothing
        self.n_numbers = n_numbers
        self.n_flags = n_flags

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _blocks(self, X: Any) -> list[Any]:
        numbers = X.shape[1] if self.n_numbers is None else self.n_numbers
        flags = numbers + self.n_flags
        gaussian = X[:, :numbers].toarray() if sparse.issparse(X) else X[:, :numbers]
        return [gaussian, X[:, numbers:flags], X[:, flags:]]

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, accept_sparse="csr")
        check_classification_targets(y)
        self.classes_, counts = np.unique(y, return_counts=True)
        self.log_prior_ = np.log(counts / counts.sum())
        numbers, *tallies = self._blocks(X)
        varies = numbers.size and np.ptp(numbers, axis=0).any()
        self.parts_ = [
            GaussianNB(var_smoothing=self.var_smoothing).fit(numbers, y) if varies else None,
            *(MultinomialNB(alpha=self.alpha).fit(b, y) if b.shape[1] else None for b in tallies),
        ]
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        X = validate_data(self, X, accept_sparse="csr", reset=False)
        joint = np.tile(self.log_prior_, (X.shape[0], 1))
        for part, block in zip(self.parts_, self._blocks(X), strict=True):
            if part is not None:
                joint += part.predict_joint_log_proba(block) - self.log_prior_
        return np.asarray(softmax(joint, axis=1))

    def predict(self, X: Any) -> np.ndarray:
        best = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[best])
