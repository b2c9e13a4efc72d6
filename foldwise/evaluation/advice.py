"""What might improve a model, in two sentences that claim no more than the rows can show."""

import numpy as np

from foldwise.evaluation.diagnostics import BiasVariance, Curve
from foldwise.evaluation.entries import Entry
from foldwise.scoring.metrics import Metric

_NEARLY_PERFECT = 0.985
_WIDE_GAP = 0.7  # the training error over the validation error
_HIGH_VARIANCE = 0.7  # over the bias
_WORTHWHILE = 0.05  # of the error
_NOTICEABLE = 0.02
_STANDARD_ERRORS = 2


def advice(entry: Entry, curve: Curve | None, parts: BiasVariance | None) -> str:
    """From the gap to the training score, the variance, and the learning curve's last step."""
    if entry.cv.get("r2", entry.cv.get("balanced_accuracy", 0)) > _NEARLY_PERFECT:
        return "Little error is left: check that every column is known at the time you predict."
    sentences = [_on_the_fit(entry, parts)]
    if curve:
        sentences.append(_on_more_rows(entry.tuning.metric, curve))
    return " ".join(sentences)


def _on_the_fit(entry: Entry, parts: BiasVariance | None) -> str:
    assert entry.evaluated
    metric = entry.tuning.metric
    training = metric.error(entry.evaluated.train.get(metric.name, np.nan))
    has_gap = training < _WIDE_GAP * metric.error(entry.cv[metric.name])
    varies = parts.variance > _HIGH_VARIANCE * parts.bias if parts else has_gap
    if has_gap and varies:
        return f"{entry.name} overfits: it follows its training rows too closely."
    if varies:
        return f"{entry.name} changes much with the rows that it is given."
    if has_gap:
        return f"{entry.name} fits its training rows closely, but is stable."
    return f"{entry.name} doesn't overfit. Either it underfits, or the columns tell no more."


def _on_more_rows(metric: Metric, curve: Curve) -> str:
    before, after = (metric.error(score) for score in curve.validation[-2:])
    gain = before - after
    doubt = _STANDARD_ERRORS * curve.last_step_error
    step = f"as a fold's training rows went from {curve.rows[-2]:,} to {curve.rows[-1]:,}"
    if gain + doubt < _WORTHWHILE * before:
        return (
            f"It gained little or nothing {step}, so new columns are a better bet than more rows."
        )
    if gain > max(doubt, _NOTICEABLE * before):
        return f"Its error fell by {gain / before:.0%} {step}, so more rows should help."
    return f"Whether more rows would help can't be told: the change {step} may be chance."
