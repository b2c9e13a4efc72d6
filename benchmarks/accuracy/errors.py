"""The error measures that both sides of the comparison use. Lower is better."""

import numpy as np
import pandas as pd
from sklearn.metrics import f1_score, root_mean_squared_error

SMALLEST_PROBABILITY = 1e-15


def error(task: str, truth: pd.Series, guess: pd.Series) -> float:
    """RMSE for regression; 1 - macro F1 for classes, whose labels are compared as text."""
    if task == "regression":
        return float(root_mean_squared_error(truth.astype(float), guess.astype(float)))
    return 1 - float(f1_score(truth.astype(str), guess.astype(str), average="macro"))


def log_loss(truth: pd.Series, probabilities: pd.DataFrame) -> float:
    """Log loss of probabilities that have one column a class, named by its label.

    The floor is fixed, so a sure mistake costs the same in single and double precision.
    """
    labels = [str(label) for label in probabilities.columns]
    columns = [labels.index(label) for label in truth.astype(str)]
    rows = np.arange(len(truth))
    of_truth = probabilities.to_numpy(dtype=float)[rows, columns]
    floored = np.maximum(of_truth, SMALLEST_PROBABILITY)
    return float(-np.log(floored).mean())
