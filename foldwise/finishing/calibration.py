"""Fits a `Calibration` to scores for rows that the classifier didn't learn from."""

import numpy as np
from scipy.optimize import minimize

from foldwise.predictor.finish import Calibration, ScoreKind, evidence_of, softmax
from foldwise.predictor.predictions import IMPOSSIBLE, Predictions

# With few rows, the scores are left nearly as they are. Each pull is worth that many rows.
_SLOPE_PULL = 0.3
_SHIFT_PULL = 1.0
_STEEPEST_START = 4.0  # in logits for a standard deviation of the scores
_GENTLEST_SLOPE = 1e-3  # keeps the order of the rows


def kind_of(predicted: Predictions) -> ScoreKind:
    """What the scores are."""
    assert predicted.scores is not None
    if predicted.has_probabilities:
        return "probabilities"
    first = predicted.scores[0]
    seen = first[first > IMPOSSIBLE]
    pairs = len(seen) * (len(seen) - 1) / 2
    heads = np.round(np.maximum(predicted.scores[:20], 0)).sum(axis=1)
    return "votes" if len(seen) > 2 and (heads == pairs).all() else "margins"


def calibrate(predicted: Predictions, y: np.ndarray) -> Calibration:
    """The calibration under which `y` is likeliest."""
    assert predicted.scores is not None
    kind = kind_of(predicted)
    evidence = evidence_of(predicted.scores, kind)
    evidence -= evidence.mean(axis=1, keepdims=True)
    n_features, n_classes, n_rows = evidence.shape
    spreads = np.maximum(evidence.std(axis=(1, 2)), 1e-12)
    flat = (evidence / spreads[:, None, None]).reshape(n_features, -1)
    # As in Platt's scaling, no label is taken as certain, so that no probability becomes so.
    doubt = 1 / (n_rows + 2)
    targets = np.full((n_classes, n_rows), doubt / (n_classes - 1))
    targets[y, np.arange(n_rows)] = 1 - doubt
    start = np.zeros(n_features + n_classes)
    start[0] = min(spreads[0], _STEEPEST_START) if kind == "probabilities" else 1.0
    pulls = np.repeat([_SLOPE_PULL, _SHIFT_PULL], [n_features, n_classes])

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits = (weights[:n_features] @ flat).reshape(n_classes, n_rows)
        probabilities = softmax(logits + weights[n_features:, None])
        errors = probabilities - targets
        moved = weights - start
        value = pulls @ moved**2 / 2 - np.vdot(targets, np.log(probabilities + 1e-300))
        gradient = np.concatenate([flat @ errors.ravel(), errors.sum(axis=1)]) + pulls * moved
        return value / n_rows, gradient / n_rows

    lowest = [_GENTLEST_SLOPE, *[0.0] * (n_features - 1), *[None] * n_classes]
    bounds = [(low, None) for low in lowest]
    found = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-7).x
    return Calibration(kind, found[:n_features] / spreads, found[n_features:])
