"""Preprocessing, fitted once for each fold and shared by every algorithm and setting."""

from copy import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from foldwise.predictor.features import View, joined
from foldwise.predictor.frame import TypedFrame
from foldwise.predictor.normalizer import Normalizer
from foldwise.predictor.words import BagOfWords, Tally
from foldwise.schema.dataset import Dataset
from foldwise.splitting.split import Fold

SINGLE_PRECISION_ROWS = 100_000
# What a view holds beside the `Block`, for the fitted rows and for the scored rows: its text, or
# for "frame", the whole DataFrame.
Extras = dict[str, tuple[Any, Any]]


@dataclass(frozen=True)
class Block:
    """One fold's numbers and levels."""

    fitted: np.ndarray
    scored: np.ndarray
    y_fitted: np.ndarray
    y_scored: np.ndarray
    n_numbers: int

    def view(self, extras: Extras | None, view: View, rows: Any = slice(None)) -> tuple[Any, Any]:
        """What an algorithm fits on (`rows` of it), and what it is scored on."""
        if extras is None:
            return _read_only(self.fitted[rows]), _read_only(self.scored)
        fitted, scored = extras[view]
        if view == "frame":
            return take_rows(fitted, rows), scored
        # Joining makes new matrices, so the shared ones are safe.
        return joined(self.fitted[rows], fitted[rows]), joined(self.scored, scored)


def _read_only(matrix: np.ndarray) -> np.ndarray:
    """All algorithms share it. scikit-learn copies such a matrix before it writes."""
    view = np.asarray(matrix).view()
    view.flags.writeable = False
    return view


def take_rows(X: Any, rows: Any) -> Any:
    """Some rows of a matrix or a DataFrame, by position."""
    return X.iloc[rows].reset_index(drop=True) if isinstance(X, pd.DataFrame) else X[rows]


def fit_block(data: Dataset, fold: Fold, scaling: str) -> tuple[Normalizer, Block]:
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
) -> tuple[BagOfWords, Extras]:
    fitted, scored = fold
    bag = BagOfWords(data.texts, topics="dense" in views).fit(tally.rows(fitted))
    blocks: dict[str, Any] = bag.blocks(tally.rows(np.concatenate([fitted, scored])))
    return bag, {view: (blocks[view][: len(fitted)], blocks[view][len(fitted) :]) for view in views}


def fit_frame(data: Dataset, frame: TypedFrame, fold: Fold) -> tuple[TypedFrame, Extras]:
    fitted, scored = (data.values.take(rows) for rows in fold)
    frame = copy(frame).fit(fitted)
    return frame, {"frame": (frame.transform(fitted), frame.transform(scored))}
