"""Conformal prediction intervals, which are wider where the model's errors are larger."""

from dataclasses import dataclass
from math import ceil
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Spread:
    """How large a row's error is likely to be, and how far held-out errors exceeded that."""

    forest: Any  # from `inputs` to the absolute error; None where rows were too few
    floor: float  # added to it, so that no interval has no width
    ratios: np.ndarray  # held-out errors over their likely size, sorted
    lowest: float  # no interval reaches below it

    @staticmethod
    def inputs(matrix: np.ndarray, predictions: np.ndarray) -> np.ndarray:
        return np.asarray(np.clip(np.column_stack([matrix, predictions]), -1e30, 1e30))

    @property
    def highest_level(self) -> float:
        """The most that this many held-out rows can promise."""
        return len(self.ratios) / (len(self.ratios) + 1)

    def sizes(self, matrix: np.ndarray, predictions: np.ndarray) -> np.ndarray:
        """The likely size of each row's error."""
        if self.forest is None or not len(predictions):
            return np.full(len(predictions), self.floor)
        width = self.forest.n_features_in_ - 1  # it may have been fitted on predictions alone
        inputs = self.inputs(matrix[:, :width], predictions)
        return np.asarray(self.forest.predict(inputs) + self.floor)

    def bounds(
        self, matrix: np.ndarray, predictions: np.ndarray, level: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """The ends of intervals that hold the truth for the share `level` of rows."""
        rank = min(ceil(round((len(self.ratios) + 1) * level, 9)), len(self.ratios))
        reach = self.ratios[rank - 1] * self.sizes(matrix, predictions)
        low = np.maximum(predictions - reach, np.minimum(self.lowest, predictions))
        return low, predictions + reach
