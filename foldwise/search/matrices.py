"""Preprocessing, fitted once for each fold and shared by every algorithm and setting."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from foldwise.estimators.features import View, joined
from foldwise.estimators.normalizer import Normalizer
from foldwise.estimators.words import BagOfWords, Tally
from foldwise.schema.dataset import Dataset
from foldwise.splitting.split import Fold

SINGLE_PRECISION_ROWS = 100_000
Words = dict[str, tuple[Any, Any]]  # for each view, the text of the fitted and the scored rows


@dataclass(frozen=True)
class Block:
    """One fold's numbers and levels."""

    fitted: np.ndarray
    scored: np.ndarray
    y_fitted: np.ndarray
    y_scored: np.ndarray
    n_numbers: int

    def view(self, words: Words | None, view: View, rows: Any = slice(None)) -> tuple[Any, Any]:
        """What an algorithm fits on (`rows` of it), and what it is scored on."""
        fitted, scored = words[view] if words else (None, None)
        fitted = None if fitted is None else fitted[rows]
        return joined(self.fitted[rows], fitted), joined(self.scored, scored)


def normalize(data: Dataset, fold: Fold, scaling: str) -> tuple[Normalizer, Block]:
    fitted, scored = fold
    dtype = "float32" if len(data.y) > SINGLE_PRECISION_ROWS and scaling != "none" else "float64"
    normalizer = Normalizer(data.columns, scaling, bool(data.labels), dtype)
    matrix = normalizer.fit_transform(data.values.take(fitted), data.y[fitted])
    held_out = np.empty((0, matrix.shape[1]), dtype)
    if len(scored):
        held_out = normalizer.transform(data.values.take(scored))
    return normalizer, Block(matrix, held_out, data.y[fitted], data.y[scored], normalizer.n_scaled_)


def count_words(
    data: Dataset, tally: Tally, fold: Fold, views: set[View]
) -> tuple[BagOfWords, Words]:
    fitted, scored = fold
    bag = BagOfWords(data.texts, topics="dense" in views).fit(tally.rows(fitted))
    blocks: dict[str, Any] = bag.blocks(tally.rows(np.concatenate([fitted, scored])))
    return bag, {view: (blocks[view][: len(fitted)], blocks[view][len(fitted) :]) for view in views}
