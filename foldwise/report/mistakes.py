"""The winner's errors, on rows that it didn't learn from."""

from collections.abc import Iterator

import numpy as np
from sklearn import metrics

from foldwise.report.blocks import Block, Subject, commonest, shortened
from foldwise.report.charts import GREY, MOST_POINTS, axes, chart, colour, points
from foldwise.result import format_score

_MOST_CLASSES = 30
_MOST_CURVES = 10
_WORST_ROWS = 10
_SHOWN_COLUMNS = 6
_LONGEST_CELL = 160


def confusion(subject: Subject) -> Iterator[Block]:
    data = subject.outcome.data
    if not data.labels:
        return
    rows, predicted, which = subject.held_out
    y = data.y[rows]
    guess = predicted.values
    classes = np.sort(commonest(np.concatenate([y, guess]), _MOST_CLASSES))
    labels = [shortened(data.labels[position]) for position in classes]
    counts = metrics.confusion_matrix(y, guess, labels=classes)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    caption = f"{len(y):,} {which}. Each line is a true class, each column a predicted one."
    if len(data.labels) > _MOST_CLASSES:
        caption += f" Only the {_MOST_CLASSES} commonest classes are shown."
    content = {"labels": labels, "counts": counts.tolist(), "shares": shares.tolist()}
    yield Block("matrix", "Confusion matrix", content, caption, wide=len(labels) > 10)
    figures = metrics.precision_recall_fscore_support(y, guess, labels=classes, zero_division=0)
    lines = [
        [label, *(f"{rate:.3f}" for rate in rates), f"{int(count):,}"]
        for label, *rates, count in zip(labels, *figures, strict=True)
    ]
    heading = ["class", "precision", "recall", "F1", "rows"]
    caption = (
        "Precision: how often that prediction is right. Recall: how much of the class is found. "
        "F1 is high only if both are."
    )
    yield Block(
        "table", "Each class", {"heading": heading, "lines": lines, "numbers": range(1, 5)}, caption
    )


def curves(subject: Subject) -> Iterator[Block]:
    data = subject.outcome.data
    rows, predicted, _ = subject.held_out
    y = data.y[rows]
    if predicted.scores is None or len(np.unique(y)) < 2 or subject.is_small:
        return
    classes = (
        [subject.outcome.metric.positive or 0]
        if len(data.labels) == 2
        else sorted(commonest(y, _MOST_CURVES).tolist())
    )
    roc = axes("false positive rate", "true positive rate")
    precise = axes("recall", "precision")
    roc.plot([0, 1], [0, 1], "--", color=GREY, lw=1)
    areas = []
    averages = []
    for position, chosen in enumerate(classes):
        own = y == chosen
        scores = predicted.scores[:, chosen]
        tint = colour(position)
        false, true, _ = metrics.roc_curve(own, scores)
        precision, recall, _ = metrics.precision_recall_curve(own, scores)
        roc.plot(false, true, color=tint)
        precise.plot(recall, precision, color=tint, drawstyle="steps-post")
        label = data.labels[chosen]
        areas.append((tint, f"{label} (area {metrics.auc(false, true):.3f})"))
        averages.append(
            (tint, f"{label} (average {metrics.average_precision_score(own, scores):.3f})")
        )
    precise.set_ylim(-0.03, 1.03)
    caption = (
        "How much of a class is found (up), for a share of the other rows wrongly taken for it "
        "(across). The area under the curve is 0.5 for guessing, and 1 at best."
    )
    yield chart("ROC curve", roc, caption, areas)
    yield chart(
        "Precision and recall",
        precise,
        "What finding more of a class costs in false alarms.",
        averages,
    )


def residuals(subject: Subject) -> Iterator[Block]:
    data = subject.outcome.data
    if data.labels:
        return
    rows, predicted, which = subject.held_out
    y = data.y[rows][:MOST_POINTS]
    guess = predicted.values[:MOST_POINTS]
    plot = axes(f"actual {data.target.name}", "predicted")
    plot.plot([y.min(), y.max()], [y.min(), y.max()], "--", color=GREY, lw=1)
    points(plot, y, guess)
    yield chart("Predicted against actual", plot, f"{len(y):,} {which}. On the line, it is exact.")
    plot = axes("predicted", "actual − predicted")
    plot.axhline(0, ls="--", color=GREY, lw=1)
    points(plot, guess, y - guess)
    yield chart(
        "Residuals",
        plot,
        "Each row's error. A bend or a funnel is a pattern that the model misses.",
    )


def worst_rows(subject: Subject, leading: list[str]) -> Iterator[Block]:
    """`leading` are the columns that matter most."""
    data = subject.outcome.data
    rows, predicted, which = subject.held_out
    y = data.y[rows]
    guess = predicted.values
    places = np.arange(len(rows))
    wrongness = np.abs(y - guess) if not data.labels else 1.0 * (y != guess)
    if data.labels and predicted.scores is not None:
        wrongness *= 1e-9 + predicted.scores[places, guess] - predicted.scores[places, y]
    worst = [n for n in np.argsort(-wrongness, kind="stable")[:_WORST_ROWS] if wrongness[n] > 0]
    if not worst:
        return
    names = [name for name in dict.fromkeys([*leading, *data.values]) if name in data.values]
    cells = subject.table.cells.iloc[data.rows[rows[worst]]][names[:_SHOWN_COLUMNS]]

    def answer(value: float) -> str:
        return str(data.labels[int(value)]) if data.labels else format_score(value)

    lines = [
        [
            str(line),
            answer(y[n]),
            answer(guess[n]),
            *(shortened(cell, _LONGEST_CELL) for cell in values),
        ]
        for n, (line, *values) in zip(worst, cells.itertuples(), strict=True)
    ]
    content = {"heading": ["line", "actual", "predicted", *cells], "lines": lines, "numbers": ()}
    caption = f"Among the {which}. Some may be errors in the data."
    yield Block("table", "The rows it got most wrong", content, caption, wide=True)
