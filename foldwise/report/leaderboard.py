"""The algorithms side by side."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from foldwise.evaluation.entries import Entry
from foldwise.report.blocks import Block, Subject
from foldwise.report.charts import BLUE, GREY, INK, ORANGE, at_least, axes, chart


def _rows(subject: Subject) -> tuple[list[Entry], Any, str]:
    """Algorithms that are far behind would squeeze the others together, so they are left out."""
    ranking = subject.outcome.ranking
    metric = subject.outcome.metric
    entries = [entry for entry in ranking.entries if entry.status == "ok"]
    gaps = np.abs([entry.cv[metric.name] - entries[0].cv[metric.name] for entry in entries])
    usual = max(np.quantile(gaps, 0.75, method="lower"), entries[0].spread(metric.name) or 0)
    near = int((gaps <= 2.5 * usual).sum())
    far = ", ".join(entry.name for entry in entries[near:])
    entries = entries[:near]
    left_out = f" Off the scale: {far}." if far else ""
    label = f"{metric.name} ({'higher' if metric.sign > 0 else 'lower'} is better)"
    plot = axes(label, height=0.9 + 0.21 * len(entries), left=1.35)
    plot.set_yticks(range(len(entries)), [entry.name for entry in entries])
    plot.set_ylim(len(entries) - 0.5, -0.5)
    plot.tick_params(axis="y", length=0, labelcolor=INK)
    return entries, plot, left_out


def fold_scores(subject: Subject) -> Iterator[Block]:
    folds = subject.outcome.folds
    if len(folds.split.folds) > 20:
        return
    entries, plot, left_out = _rows(subject)
    scores = np.array([entry.fold_scores(subject.outcome.metric.name) for entry in entries])
    plot.plot(
        scores.ravel(),
        np.repeat(range(len(entries)), scores.shape[1]),
        "o",
        color=GREY,
        mew=0,
        alpha=0.7,
    )
    means = [entry.cv[subject.outcome.metric.name] for entry in entries]
    plot.plot(means, range(len(entries)), "D", color=BLUE, ms=5)
    overall = "all folds together" if folds.split.pooled else "their mean"
    caption = f"Where the dots of two algorithms overlap, their order may be luck.{left_out}"
    yield chart("Score on each fold", plot, caption, [(GREY, "one fold"), (BLUE, overall)])


def training_against_validation(subject: Subject) -> Iterator[Block]:
    metric = subject.outcome.metric.name
    entries, plot, left_out = _rows(subject)
    train = [entry.evaluated.train.get(metric, np.nan) for entry in entries if entry.evaluated]
    validation = [entry.cv[metric] for entry in entries]
    rows = range(len(entries))
    plot.hlines(rows, train, validation, color=GREY, lw=1.5)
    plot.plot(train, rows, "o", color=ORANGE, ms=5)
    plot.plot(validation, rows, "D", color=BLUE, ms=5)
    plot.set_xlim(at_least(plot.get_xlim(), 6 * (entries[0].spread(metric) or 0)))
    caption = f"Far better on training rows means remembering, not generalising.{left_out}"
    yield chart(
        "Training against validation", plot, caption, [(ORANGE, "training"), (BLUE, "validation")]
    )
