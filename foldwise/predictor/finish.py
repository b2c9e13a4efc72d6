"""From the members' raw answers to the model's own: calibration, blending, the decision."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from .predictions import IMPOSSIBLE, Predictions

ScoreKind = Literal["probabilities", "margins", "votes"]
_FLOOR = 1e-4  # keeps the logarithm of a tree's certain "never" finite


def evidence_of(scores: np.ndarray, kind: ScoreKind) -> np.ndarray:
    """The features that a calibration weighs, indexed by feature, class and row."""
    scores = np.ascontiguousarray(scores.T, dtype="float64")
    if kind == "probabilities":
        return np.stack([np.log(scores + _FLOOR), scores])
    unseen = scores <= IMPOSSIBLE
    if unseen.any():
        scores = np.where(unseen, np.where(unseen, np.inf, scores).min(axis=0), scores)
    if kind == "votes":
        # scikit-learn adds a confidence of at most a third to each class's votes.
        return np.stack([scores, scores - np.round(scores)])
    return np.asarray(scores[None])


def softmax(logits: np.ndarray) -> np.ndarray:
    """Probabilities from logits that are indexed by class and row."""
    odds = np.exp(logits - logits.max(axis=0))
    return np.asarray(odds / odds.sum(axis=0))


@dataclass(frozen=True)
class Calibration:
    """Turns any classifier's scores into probabilities. For two margins, it is Platt's scaling."""

    kind: ScoreKind
    slopes: np.ndarray  # one for each feature of `evidence_of`; never negative
    shifts: np.ndarray  # one for each class

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        logits = np.tensordot(self.slopes, evidence_of(scores, self.kind), 1)
        return softmax(logits + self.shifts[:, None]).T


@dataclass(frozen=True)
class ClassFinish:
    """Calibrates each member, averages them, calibrates the average, and picks a class."""

    weights: tuple[float, ...]
    calibrations: tuple[Calibration, ...]
    overall: Calibration | None  # a single member needs none
    leanings: np.ndarray  # the class with the largest probability times its leaning is chosen

    def __call__(self, parts: Sequence[Predictions]) -> Predictions:
        total = np.zeros((len(parts[0].values), len(self.leanings)))
        for weight, calibration, part in zip(self.weights, self.calibrations, parts, strict=True):
            assert part.scores is not None
            total += weight * calibration(part.scores)
        if self.overall:
            total = self.overall(total)
        return Predictions((total * self.leanings).argmax(axis=1), total)

    def threshold(self, positive: int) -> float | None:
        """Of two classes, the probability above which the positive one is chosen."""
        if len(self.leanings) != 2:
            return None
        return float(self.leanings[1 - positive] / self.leanings.sum())


@dataclass(frozen=True)
class NumberFinish:
    """A weighted mean, in which one far-out row can't carry a member away."""

    weights: tuple[float, ...]
    factors: tuple[float, ...]  # a fit on a log scale finds the median, which lies below the mean
    bounds: tuple[tuple[float, float], ...]
    # The members that never leave the training range, and how far each may differ from their mean.
    anchors: tuple[int, ...] = ()
    tethers: tuple[float, ...] = ()

    def __call__(self, parts: Sequence[Predictions]) -> Predictions:
        answers = self.answers(parts)
        if self.anchors:
            anchor = answers[list(self.anchors)].mean(axis=0)
            tethers = np.array(self.tethers)[:, None]
            answers = np.clip(answers, anchor - tethers, anchor + tethers)
        return Predictions((np.array(self.weights)[:, None] * answers).sum(axis=0))

    def answers(self, parts: Sequence[Predictions]) -> np.ndarray:
        """A row for each member."""
        members = zip(self.factors, self.bounds, parts, strict=True)
        return np.array([factor * np.clip(part.values, *ends) for factor, ends, part in members])


Finish = ClassFinish | NumberFinish
