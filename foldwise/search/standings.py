"""How the settings in a race stand, and which of them go on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from foldwise.scoring.metrics import Metric
from foldwise.scoring.statistics import jackknife, jackknife_error
from foldwise.search.trials import Entrant, Trial
from foldwise.splitting.split import Split

_BLOCKS = 16  # of rows, for the jackknife
_FEWEST_BLOCKS = 4
_CLEARLY = 1.645  # standard errors: one-sided 95%


@dataclass(frozen=True)
class Standing:
    """A setting's score so far (higher is better), and that score without each block of rows."""

    score: float
    leave_outs: np.ndarray
    area: float  # under the ROC curve, or NaN

    def is_behind(self, leader: "Standing", errors: float = _CLEARLY) -> bool:
        error = jackknife_error(leader.leave_outs - self.leave_outs)
        return leader.score - self.score > errors * error


def standings_of(split: Split, entrant: Entrant) -> dict[int, Standing]:
    return {
        position: _standing(split, entrant.trials[position], entrant.metric)
        for position in entrant.having("complete")
    }


def _standing(split: Split, trial: Trial, metric: Metric) -> Standing:
    rows, predicted = trial.out_of_fold(split)
    y = split.data.y[rows]
    score = metric.sign * metric(y, predicted)
    blocks = np.unique(split.units[rows], return_inverse=True)[1] % _BLOCKS
    leave_outs = np.full(_BLOCKS, np.nan)
    if blocks.max() + 1 >= _FEWEST_BLOCKS:
        leave_outs = metric.sign * jackknife(metric, y, predicted, blocks)
    area = trial.cv.get("roc_auc", np.nan)
    return Standing(score if np.isfinite(score) else -np.inf, leave_outs, area)


def leaders_of(
    entrants: Sequence[Entrant], standings: Sequence[dict[int, Standing]]
) -> dict[Metric, Standing]:
    leaders: dict[Metric, Standing] = {}
    for entrant, own in zip(entrants, standings, strict=True):
        for standing in own.values():
            if standing.score > leaders.setdefault(entrant.metric, standing).score:
                leaders[entrant.metric] = standing
    return leaders


def fit_of(entrant: Entrant, position: int) -> str:
    """Equal for the settings that one fit answers."""
    algorithm = entrant.algorithm
    setting = entrant.trials[position].setting
    return algorithm.path_of(setting) if algorithm.has_free_path else repr(setting)


def best_fits(
    entrant: Entrant, standings: dict[int, Standing], among: set[int], is_first: bool
) -> list[str]:
    """The fits of the best of these settings, as many as the algorithm may go on with."""
    best_first = sorted(among, key=lambda position: (-standings[position].score, position))
    fits = list(dict.fromkeys(fit_of(entrant, position) for position in best_first))
    limits = entrant.algorithm.most_survivors
    return fits[: limits[0 if is_first else 1]] if limits else fits


def keeping(entrant: Entrant, kept: set[int], reason: str) -> Entrant:
    dropped = {
        position: replace(entrant.trials[position], status="dropped", reason=reason)
        for position in set(entrant.having("complete")) - kept
    }
    return entrant.with_trials(dropped)
