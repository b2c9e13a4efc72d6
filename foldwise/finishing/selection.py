"""Weights for a blend: greedy selection with replacement (Caruana et al., 2004)."""

from collections.abc import Callable

import numpy as np

_PICKS = 10
_FIRST_PICKS = 3
_NEAR_THE_BEST = 1.2  # times its loss
_MOST_MEMBERS = 6  # keeps a blend small enough to serve


def greedy_weights(answers: np.ndarray, losses: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """A weight for each row of `answers`, which holds one candidate's answer for every table row.

    `losses` gives the loss of each row of such a matrix. Among equals, the first is taken.
    """
    alone = np.nan_to_num(losses(answers), nan=np.inf)
    # Which of several good candidates is ahead is mostly luck, so they all start with a pick.
    leaders = np.argsort(alone, kind="stable")[:_FIRST_PICKS]
    picks = np.zeros(len(answers))
    picks[leaders[alone[leaders] <= _NEAR_THE_BEST * alone[leaders[0]]]] = 1
    best_loss = losses((picks @ answers)[None] / picks.sum())[0]
    best_picks = picks.copy()
    while picks.sum() < _PICKS:
        found = np.nan_to_num(losses((picks @ answers + answers) / (picks.sum() + 1)), nan=np.inf)
        if np.count_nonzero(picks) == _MOST_MEMBERS:
            found[picks == 0] = np.inf
        picks[found.argmin()] += 1
        if found.min() < best_loss * (1 - 1e-9):
            best_loss = found.min()
            best_picks = picks.copy()
    return np.asarray(best_picks / best_picks.sum())
