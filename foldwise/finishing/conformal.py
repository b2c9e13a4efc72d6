"""Fits a `Spread` to held-out errors (Papadopoulos, Gammerman and Vovk, 2008)."""

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor

from foldwise.predictor.spread import Spread

MOST_ROWS = 6000
_FEWEST_ROWS = 80  # for a forest; with fewer, all intervals are equally wide
_TREES = 80
_FEWEST_IN_LEAF = 12
_MOST_LEAVES = 60
_MOST_TRIED_COLUMNS = 40
_FLOOR_SHARE = 0.1  # of the mean error


def fit_spread(matrix: np.ndarray, predictions: np.ndarray, y: np.ndarray, seed: int) -> Spread:
    """`predictions` come from fits that didn't see these rows."""
    errors = np.abs(y - predictions)
    floor = max(_FLOOR_SHARE * float(errors.mean()), 1e-300)
    lowest = 0.0 if y.min() >= 0 else -np.inf
    if len(y) < _FEWEST_ROWS:
        return Spread(None, floor, np.sort(errors / floor), lowest)
    inputs = Spread.inputs(matrix, predictions)
    forest = ExtraTreesRegressor(
        _TREES,
        min_samples_leaf=max(_FEWEST_IN_LEAF, len(y) // (2 * _MOST_LEAVES)),
        max_features=min(inputs.shape[1], _MOST_TRIED_COLUMNS),
        bootstrap=True,
        max_samples=len(y) // 2,  # most trees then leave a row out
        oob_score=True,
        random_state=seed,
    ).fit(inputs, errors)
    # Each row is sized by the trees that didn't see it, as a new row will be.
    sizes = forest.oob_prediction_ + floor
    del forest.oob_prediction_
    return Spread(forest, floor, np.sort(errors / sizes), lowest)
