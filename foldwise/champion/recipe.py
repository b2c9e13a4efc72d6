"""Fits the champion's algorithms and settings again, on today's folds."""

from dataclasses import replace
from typing import Any

from foldwise.algorithms import ALGORITHMS, HELPERS
from foldwise.algorithms.declaration import Algorithm
from foldwise.algorithms.own import own_algorithm
from foldwise.champion.incumbent import Champion
from foldwise.finishing.blending import candidates_of
from foldwise.finishing.learning import honest_predictions
from foldwise.predictor.model import Model, quietly
from foldwise.predictor.predictions import Predictions
from foldwise.scoring.metrics import Metric
from foldwise.search.folds import Folds
from foldwise.search.preprocessing import ready_for
from foldwise.search.race import enter
from foldwise.search.tuning import fixed, tune_all


def recipe_predictions(folds: Folds, champion: Champion, metric: Metric) -> Predictions | None:
    """The recipe's predictions for the split's validated rows; None if it can't be fitted."""
    found = [
        algorithm_of(part["algorithm"], part["setting"], champion.model)
        for part in champion.card.parts
    ]
    algorithms = list(filter(None, found))
    if not algorithms or len(algorithms) < len(found):
        return None
    folds = replace(ready_for(folds, algorithms), budget=None)
    tunings = tune_all(folds, [enter(folds, one, metric, "exhaustive") for one in algorithms])
    if not (candidates := candidates_of(tunings, folds.split.forward)):
        return None
    split = folds.split
    y = split.data.y[split.validated]
    with quietly():
        return honest_predictions(candidates, y, split.fold_of_validated, metric)


def algorithm_of(name: str, setting: dict[str, Any], model: Model | None) -> Algorithm | None:
    """A stored algorithm with its one setting. A user's estimator comes out of the model."""
    algorithm = (ALGORITHMS | HELPERS).get(name)
    if algorithm is None and model:
        member = next(member for member in model.members if member.name == name)
        algorithm = own_algorithm(name, member.estimator.estimator)
    # JSON has turned tuples into lists.
    values = {key: tuple(one) if isinstance(one, list) else one for key, one in setting.items()}
    return algorithm and fixed(algorithm, values)
