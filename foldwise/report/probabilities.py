"""Whether the version's probabilities can be believed, and what its threshold trades."""

from collections.abc import Iterator

import numpy as np

from foldwise.report.blocks import Block, Subject
from foldwise.report.charts import BLUE, GREY, INK, ORANGE, axes, chart
from foldwise.scoring.metrics import Counts

_ROWS_FOR_A_DOT = 25
_MOST_DOTS = 10
_STANDARD_ERRORS = 2


def _stated(subject: Subject) -> tuple[np.ndarray, np.ndarray, str] | None:
    """For each held-out row a probability and whether it came true; and what it is of."""
    honest = subject.served.honest
    scores = honest.predicted.scores
    if scores is None or subject.is_small:
        return None
    if (positive := subject.served.metric.positive) is None:
        return scores.max(axis=1), scores.argmax(axis=1) == honest.y, "the likeliest class"
    return scores[:, positive], honest.y == positive, subject.class_name(positive)


def calibration(subject: Subject) -> Iterator[Block]:
    if (stated := _stated(subject)) is None:
        return
    probabilities, came_true, event = stated
    count = min(len(came_true) // _ROWS_FOR_A_DOT, _MOST_DOTS)
    groups = np.array_split(np.argsort(probabilities, kind="stable"), count)
    said = np.array([probabilities[rows].mean() for rows in groups])
    seen = np.array([came_true[rows].mean() for rows in groups])
    doubts = _STANDARD_ERRORS * np.sqrt(said * (1 - said) / len(groups[-1]))
    plot = axes(f"stated probability of {event}", "how often it was true")
    plot.plot([0, 1], [0, 1], "--", color=GREY, lw=1)
    plot.vlines(said, (seen - doubts).clip(0), (seen + doubts).clip(max=1), color=BLUE, lw=1)
    plot.plot(said, seen, "o", color=BLUE, ms=5)
    caption = (
        f"Each dot is about {len(groups[-1]):,} rows, judged by fits that hadn't seen them. On the "
        "dashed line, a stated 70% comes true 7 times in 10. Thin lines are what chance allows."
    )
    yield chart("Can its probabilities be believed?", plot, caption)


def misses_and_false_alarms(subject: Subject) -> Iterator[Block]:
    stated = _stated(subject)
    chosen = subject.served.threshold
    if stated is None or chosen is None:
        return
    probabilities, came_true, event = stated
    thresholds = np.append(np.linspace(0, 1, 101), chosen)
    misses = np.searchsorted(np.sort(probabilities[came_true]), thresholds, side="right")
    passed = np.searchsorted(np.sort(probabilities[~came_true]), thresholds, side="right")
    alarms = (~came_true).sum() - passed
    plot = axes("threshold", "rows")
    plot.plot(thresholds[:-1], misses[:-1], color=ORANGE)
    plot.plot(thresholds[:-1], alarms[:-1], color=BLUE)
    plot.axvline(chosen, color=INK, lw=1)
    plot.set_ylim(0, 1.1 * max(min(2 * came_true.sum(), len(came_true)), alarms[-1], 1))
    caption = (
        f"The version predicts {event} where its probability is above the threshold, which is "
        f"{chosen:.3g}. That missed {misses[-1]:,} of the {came_true.sum():,} rows with {event}, "
        f"and wrongly flagged {alarms[-1]:,} others. {_judged(subject)}"
    )
    if subject.served.metric.miss_cost is None:
        caption += " If a miss costs more than a false alarm, say how much more with --miss-cost."
    legend = [(ORANGE, "misses"), (BLUE, "false alarms"), (INK, "the chosen threshold")]
    yield chart("Misses against false alarms", plot, caption, legend)


def in_practice(subject: Subject) -> str:
    """For two classes, what the version's answers come to. Otherwise nothing."""
    honest = subject.served.honest
    positive = subject.served.metric.positive
    if positive is None or subject.is_small or not subject.outcome.ranking.beats_baseline:
        return ""
    counts = Counts.of(honest.y, honest.predicted.values, len(subject.outcome.data.labels))
    found, right = (counts.rates(kind)[positive] for kind in ("recall", "precision"))
    return (
        f"In practice, {subject.outcome.ranking.winner.name} finds {found:.0%} of the rows with "
        f"{subject.class_name(positive)}, and {right:.0%} of the rows that it flags are right. "
        f"{_judged(subject)}"
    )


def _judged(subject: Subject) -> str:
    """Why these figures differ from those of the test rows alone."""
    rows = len(subject.served.honest.y)
    if rows == len(subject.outcome.split.test):
        return f"That counts the {rows:,} test rows."
    return f"That counts {rows:,} rows, the folds' too, each judged by a fit that hadn't seen it."
