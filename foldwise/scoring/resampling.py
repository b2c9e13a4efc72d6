"""Draws and shuffles rows by whole units: groups, sets of copies, or stretches of time."""

from collections.abc import Iterator

import numpy as np
from scipy import stats

_RESAMPLES = 1000
_FEWEST_RESAMPLES = 100
_RESAMPLED_ROWS = 3_000_000  # over all resamples


class Units:
    """Rows by the unit that they belong to."""

    def __init__(self, units: np.ndarray) -> None:
        self.order = np.argsort(units, kind="stable")
        _, self.starts, self.sizes = np.unique(
            units[self.order], return_index=True, return_counts=True
        )

    def __len__(self) -> int:
        return len(self.sizes)

    def rows(self, chosen: np.ndarray) -> np.ndarray:
        """The rows of the chosen units, in their order."""
        if len(self) == len(self.order):
            return np.asarray(self.order[chosen])
        sizes = self.sizes[chosen]
        shifts = np.repeat(self.starts[chosen] - (sizes.cumsum() - sizes), sizes)
        return np.asarray(self.order[shifts + np.arange(sizes.sum())])

    def resamples(self, seed: int, size: int | None = None) -> Iterator[np.ndarray]:
        """The rows of `size` units, drawn with replacement, again and again."""
        size = size or len(self)
        random = np.random.default_rng(seed)
        rows = size * len(self.order) // len(self)
        for _ in range(np.clip(_RESAMPLED_ROWS // rows, _FEWEST_RESAMPLES, _RESAMPLES)):
            yield self.rows(random.integers(len(self), size=size))

    def widening(self, tail: float) -> float:
        """Few units make percentiles too narrow, by this factor (Hesterberg, 2015)."""
        n = max(len(self), 2)
        return float(np.sqrt(n / (n - 1)) * stats.t.isf(tail, n - 1) / stats.norm.isf(tail))
