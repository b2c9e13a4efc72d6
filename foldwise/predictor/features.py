"""The matrix that one algorithm sees."""

from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin

from .normalizer import Normalizer
from .words import BagOfWords, Tally

# The matrices differ only in their text: sparse TF-IDF weights, sparse counts, or dense topics.
# "frame" is no matrix, but the `TypedFrame` for a user's own pipeline.
View = Literal["scaled", "counts", "dense", "frame"]


def joined(table: np.ndarray, text: Any) -> Any:
    """The table's block and the text's, side by side."""
    if text is None:
        return table
    if sparse.issparse(text):
        return sparse.hstack([sparse.csr_matrix(table), text], format="csr", dtype="float64")
    return np.hstack([table, text], dtype=table.dtype)


class Features(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Typed values to one view. Its parts may come fitted, since algorithms share them."""

    def __init__(self, normalizer: Normalizer, words: BagOfWords | None, view: View) -> None:
        self.normalizer = normalizer
        self.words = words
        self.view = view

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self.normalizer, "features_")

    def fit(self, X: pd.DataFrame, y: np.ndarray) -> Self:
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: pd.DataFrame, y: np.ndarray) -> Any:
        table = self.normalizer.fit_transform(X, y)
        if self.words is None:
            return table
        tally = Tally.of(X, self.words.names)
        return joined(table, self.words.fit(tally).blocks(tally)[self.view])

    def transform(self, X: pd.DataFrame) -> Any:
        table = self.normalizer.transform(X)
        if self.words is None:
            return table
        return joined(table, self.words.blocks(Tally.of(X, self.words.names))[self.view])
