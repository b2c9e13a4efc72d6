"""Fits a `Calibration` to scores for rows that the classifier didn't learn from."""

from dataclasses import dataclass

import numpy as np

from foldwise.predictor.finish import Calibration, ScoreKind, evidence_of
from foldwise.predictor.predictions import IMPOSSIBLE, Predictions

# With few rows, the scores are left nearly as they are. Each pull is worth that many rows.
_SLOPE_PULL = 0.3
_SHIFT_PULL = 1.0
_STEEPEST_START = 4.0  # in logits for a standard deviation of the scores
_GENTLEST_SLOPE = 1e-3  # keeps the order of the rows
_MOST_STEPS = 60
_ENOUGH = 1e-4  # of the summed loss: a step that promises less is not worth taking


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
    # As in Platt's scaling, no label is taken as certain, so that no probability becomes so.
    doubt = 1 / (n_rows + 2)
    targets = np.full((n_classes, n_rows), doubt / (n_classes - 1))
    targets[y, np.arange(n_rows)] = 1 - doubt
    start = np.zeros(n_features + n_classes)
    start[0] = min(spreads[0], _STEEPEST_START) if kind == "probabilities" else 1.0
    pulls = np.repeat([_SLOPE_PULL, _SHIFT_PULL], [n_features, n_classes])

    fit = _Fit(evidence / spreads[:, None, None], targets, start, pulls)
    lowest = np.r_[_GENTLEST_SLOPE, np.zeros(n_features - 1), np.full(n_classes, -np.inf)]
    found = _newton(fit, lowest)
    return Calibration(kind, found[:n_features] / spreads, found[n_features:])


@dataclass(frozen=True)
class _Fit:
    """A multinomial logistic loss, whose weights are the slopes and then the shifts."""

    evidence: np.ndarray  # by feature, class and row
    targets: np.ndarray  # by class and row
    usual: np.ndarray  # the weights that the `pulls` draw towards
    pulls: np.ndarray

    def loss(self, weights: np.ndarray) -> tuple[float, np.ndarray]:
        """The loss, and the probabilities."""
        slopes, shifts = np.split(weights, [len(self.evidence)])
        logits = np.tensordot(slopes, self.evidence, 1) + shifts[:, None]
        logits -= logits.max(axis=0)
        odds = np.exp(logits)
        totals = odds.sum(axis=0)
        likelihood = np.vdot(self.targets, logits) - np.log(totals).sum()
        return float(self.pulls @ (weights - self.usual) ** 2 / 2 - likelihood), odds / totals

    def derivatives(
        self, weights: np.ndarray, probabilities: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The gradient and the Hessian."""
        features = len(self.evidence)
        errors = probabilities - self.targets
        gradient = np.r_[self.evidence.reshape(features, -1) @ errors.ravel(), errors.sum(axis=1)]
        centred = self.evidence - (self.evidence * probabilities).sum(axis=1, keepdims=True)
        weighted = centred * probabilities
        of_slopes = weighted.reshape(features, -1) @ centred.reshape(features, -1).T
        mixed = weighted.sum(axis=2)
        of_shifts = np.diag(probabilities.sum(axis=1)) - probabilities @ probabilities.T
        hessian = np.block([[of_slopes, mixed], [mixed.T, of_shifts]]) + np.diag(self.pulls)
        return gradient + self.pulls * (weights - self.usual), hessian


def _newton(fit: _Fit, lowest: np.ndarray) -> np.ndarray:
    """Minimises within bounds. SciPy's L-BFGS-B can stop far short where the features are alike."""
    weights = np.maximum(np.minimum(fit.usual, 1), lowest)
    loss, probabilities = fit.loss(weights)
    for _ in range(_MOST_STEPS):
        gradient, hessian = fit.derivatives(weights, probabilities)
        step = _step(gradient, hessian, is_at_bound=weights <= lowest)
        if -gradient @ step < _ENOUGH:
            break
        falling = step < 0
        step *= ((lowest - weights)[falling] / step[falling] + 1e-12).min(initial=1)
        for _ in range(_MOST_STEPS):
            tried = np.maximum(weights + step, lowest)
            new_loss, probabilities = fit.loss(tried)
            if new_loss <= loss:
                break
            step /= 2
        weights = tried
        loss = new_loss
    return np.asarray(weights)


def _step(gradient: np.ndarray, hessian: np.ndarray, is_at_bound: np.ndarray) -> np.ndarray:
    """Newton's step, without the weights that it would push through their bound."""
    free = ~(is_at_bound & (gradient > 0))
    while True:
        step = np.zeros(len(gradient))
        step[free] = -np.linalg.solve(hessian[np.ix_(free, free)], gradient[free])
        if not (blocked := is_at_bound & (step < 0)).any():
            return step
        free &= ~blocked
