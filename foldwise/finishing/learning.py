"""Learns a `Finish` from candidates' out-of-fold predictions, and scores it honestly."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from foldwise.algorithms.declaration import MANY_CLASSES, Beyond
from foldwise.finishing.calibration import calibrate
from foldwise.finishing.selection import greedy_weights
from foldwise.finishing.threshold import leanings_for
from foldwise.predictor.finish import ClassFinish, Finish, NumberFinish
from foldwise.predictor.predictions import Predictions
from foldwise.scoring.metrics import Metric

_MOST_CELLS = 100_000  # of rows times classes; more would change nothing but the time
_FEWEST_SAMPLED_ROWS = 5000
_OUTLYING = 3  # times the best candidate's RMSE
_REACH = 0.1  # of the target's range: how far past it a curve may go
_ANCHOR_WEIGHT = 0.2  # with less, the blend is in effect linear, and may extrapolate
_USUAL_ROWS = 0.99
_MOST_CALIBRATED = 3  # where classes are many, and each calibration takes long
_MOST_PARTS = 5  # more folds than this are scored a few at a time


@dataclass(frozen=True)
class Candidate:
    """One model's predictions for rows that it didn't learn from."""

    predicted: Predictions
    is_on_log_scale: bool = False
    beyond: Beyond = "straight"


@dataclass(frozen=True)
class Learned:
    """A finish, and the candidates that it takes, by their positions."""

    chosen: tuple[int, ...]
    finish: Finish

    def __call__(self, everyone: Sequence[Predictions]) -> Predictions:
        return self.finish([everyone[position] for position in self.chosen])


def learn(candidates: Sequence[Candidate], y: np.ndarray, metric: Metric) -> Learned:
    """The weights, calibrations and threshold that suit these rows best."""
    scores = candidates[0].predicted.scores
    most = max(_MOST_CELLS // (1 if scores is None else scores.shape[1]), _FEWEST_SAMPLED_ROWS)
    rows = slice(None, None, (len(y) - 1) // most + 1)
    candidates = _taking(candidates, rows)
    if scores is None:
        return _for_numbers(candidates, y[rows], metric)
    tried = list(range(len(candidates)))
    if scores.shape[1] > MANY_CLASSES:
        tried.sort(key=lambda position: np.mean(candidates[position].predicted.values != y[rows]))
        tried = sorted(tried[:_MOST_CALIBRATED])
    learned = _for_classes([candidates[position].predicted for position in tried], y[rows], metric)
    return replace(learned, chosen=tuple(tried[position] for position in learned.chosen))


def honest_predictions(
    candidates: Sequence[Candidate], y: np.ndarray, fold_of_row: np.ndarray, metric: Metric
) -> Predictions:
    """Each row's answer by a finish that was learned without the row's fold."""
    parts = fold_of_row % _MOST_PARTS
    answers = []
    for part in np.unique(parts):
        learned = learn(_taking(candidates, parts != part), y[parts != part], metric)
        answers.append(learned([one.predicted[parts == part] for one in candidates]))
    places = np.argsort(np.argsort(parts, kind="stable"))
    return Predictions.joined(answers)[places]


def _taking(candidates: Sequence[Candidate], rows: slice | np.ndarray) -> list[Candidate]:
    return [replace(one, predicted=one.predicted[rows]) for one in candidates]


def _for_classes(predictions: list[Predictions], y: np.ndarray, metric: Metric) -> Learned:
    calibrations = [calibrate(predicted, y) for predicted in predictions]
    of_truth = [
        calibration(np.asarray(predicted.scores))[np.arange(len(y)), y]
        for calibration, predicted in zip(calibrations, predictions, strict=True)
    ]
    weights = greedy_weights(np.array(of_truth), _log_losses)
    chosen = tuple(np.flatnonzero(weights).tolist())
    finish = ClassFinish(
        weights=tuple(weights[weights > 0].tolist()),
        calibrations=tuple(calibrations[position] for position in chosen),
        overall=None,
        leanings=np.ones(len(calibrations[0].shifts)),
    )
    if len(chosen) > 1:
        # An average of calibrated probabilities is too cautious.
        finish = replace(finish, overall=calibrate(Learned(chosen, finish)(predictions), y))
    probabilities = np.asarray(Learned(chosen, finish)(predictions).scores)
    return Learned(chosen, replace(finish, leanings=leanings_for(probabilities, metric)))


def _log_losses(of_truth: np.ndarray) -> np.ndarray:
    return np.asarray(-np.log(of_truth + 1e-300).mean(axis=1))


def _for_numbers(candidates: Sequence[Candidate], y: np.ndarray, metric: Metric) -> Learned:
    bounds = [_bounds(candidate, y) for candidate in candidates]
    plain = NumberFinish((), (1.0,) * len(candidates), tuple(bounds))
    answers = plain.answers([one.predicted for one in candidates])
    factors = np.ones(len(candidates))
    if metric.name not in ("mae", "rmsle"):
        for position, candidate in enumerate(candidates):
            if candidate.is_on_log_scale and answers[position].any():
                factors[position] = y.sum() / answers[position].sum()
    answers *= factors[:, None]
    weights = greedy_weights(answers, _number_losses(answers, y, metric))
    chosen = np.flatnonzero(weights).tolist()
    finish = NumberFinish(
        tuple(weights[chosen].tolist()),
        tuple(factors[chosen].tolist()),
        tuple(bounds[position] for position in chosen),
    )
    is_flat = np.array([candidates[position].beyond == "flat" for position in chosen])
    if weights[chosen][is_flat].sum() >= _ANCHOR_WEIGHT - 1e-9:
        gaps = np.abs(answers[chosen] - answers[chosen][is_flat].mean(axis=0))
        tethers = np.where(is_flat, np.inf, np.quantile(gaps, _USUAL_ROWS, axis=1))
        anchors = tuple(np.flatnonzero(is_flat).tolist())
        finish = replace(finish, anchors=anchors, tethers=tuple(tethers.tolist()))
    return Learned(tuple(chosen), finish)


def _bounds(candidate: Candidate, y: np.ndarray) -> tuple[float, float]:
    reach = _REACH * float(np.ptp(y)) if candidate.beyond == "curved" else np.inf
    lowest = float(y.min()) - reach
    return max(lowest, 0.0) if y.min() >= 0 else lowest, float(y.max()) + reach


def _number_losses(
    candidates: np.ndarray, y: np.ndarray, metric: Metric
) -> Callable[[np.ndarray], np.ndarray]:
    if metric.name == "mae":
        return lambda answers: np.abs(answers - y).mean(axis=1)
    if metric.name == "rmsle":
        logs = np.log1p(y)
        return lambda answers: ((np.log1p(answers) - logs) ** 2).mean(axis=1)
    # Huber's loss: under squared error, one or two freak rows would choose the whole blend.
    bend = _OUTLYING * np.sqrt(((candidates - y) ** 2).mean(axis=1).min())

    def losses(answers: np.ndarray) -> np.ndarray:
        errors = np.abs(answers - y)
        near = np.minimum(errors, bend)
        return np.asarray((near * (2 * errors - near)).mean(axis=1))

    return losses if bend else lambda answers: np.abs(answers - y).mean(axis=1)
