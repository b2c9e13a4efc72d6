"""Pictures for tables with one or two number columns, where a model can be seen whole."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import ListedColormap
from sklearn.base import clone

from foldwise.evaluation.details import inner_estimator, own_units
from foldwise.evaluation.entries import Entry
from foldwise.predictor.model import Model
from foldwise.report import charts
from foldwise.report.blocks import Block, Subject
from foldwise.report.charts import GREY, INK, axes, canvas, chart, class_legend, colour, points, svg
from foldwise.result import format_score

_SIDE = 100
_MOST_POINTS = 400
_MOST_EPOCHS = 25
_CURVES = ("linear_regression", "polynomial", "ridge")


def _sample(subject: Subject, width: int) -> tuple[pd.DataFrame, np.ndarray] | None:
    folds = subject.outcome.folds
    if [column.role for column in folds.data.columns] != ["number"] * width:
        return None
    values = folds.data.values.take(folds.split.train[:_MOST_POINTS]).dropna()
    return (values, folds.data.y[values.index]) if len(values) > 1 else None


def _scored(subject: Subject) -> list[Entry]:
    return [entry for entry in subject.outcome.ranking.entries if entry.model is not None]


def _span(cells: pd.Series, steps: int, margin: float = 0.06) -> np.ndarray:
    room = margin * (np.ptp(cells) or 1)
    return np.linspace(cells.min() - room, cells.max() + room, steps)


def _plane(values: pd.DataFrame) -> tuple[np.ndarray, np.ndarray, pd.DataFrame]:
    across, up = (_span(cells, _SIDE) for _, cells in values.items())
    mesh = np.column_stack([part.ravel() for part in np.meshgrid(across, up)])
    return across, up, pd.DataFrame(mesh, columns=values.columns)


def _model(entry: Entry) -> Model:
    assert entry.model is not None
    return entry.model


def regions(subject: Subject) -> Iterator[Block]:
    if (sample := _sample(subject, 2)) is None:
        return
    (values, y) = sample
    folds = subject.outcome.folds
    tiles = []
    labels = folds.data.labels
    (across, up, mesh) = _plane(values)
    tints = ListedColormap([colour(n) for n in range(len(labels))]) if labels else "viridis"
    scale = {
        "cmap": tints,
        "vmin": 0 if labels else y.min(),
        "vmax": len(labels) - 1 if labels else y.max(),
    }
    for entry in _scored(subject):
        if entry.name == "baseline" or entry.fitted is None:
            continue
        guess = _model(entry).predictions(mesh).values
        plot = canvas()
        extent = (across[0], across[-1], up[0], up[-1])
        look = {
            "origin": "lower",
            "aspect": "auto",
            "interpolation": "bilinear",
            "interpolation_stage": "rgba",
        }
        plot.imshow(
            guess.reshape(_SIDE, _SIDE),
            extent=extent,
            alpha=0.25 if labels else 0.6,
            **look,
            **scale,
        )
        if labels:
            points(plot, values.to_numpy()[:, 0], values.to_numpy()[:, 1], y, size=3.5)
        else:
            plot.scatter(
                *values.to_numpy().T, c=y, s=10, edgecolors="white", linewidths=0.3, **scale
            )
        tiles.append(
            (svg(plot), f"{entry.name} · {format_score(entry.cv[subject.outcome.metric.name])}")
        )
    first, second = values.columns
    caption = f"Across: {first}. Up: {second}. Dots are training rows, figures are cv scores."
    title = "Decision regions" if labels else "Predictions over the plane"
    yield Block("tiles", title, tiles, caption, class_legend(labels), wide=True)


def _two_class_plot(subject: Subject, name: str) -> tuple[Entry, Any, pd.DataFrame] | None:
    entry = next((entry for entry in _scored(subject) if entry.name == name), None)
    sample = _sample(subject, 2)
    if entry is None or sample is None or len(subject.outcome.data.labels) != 2:
        return None
    plot = axes(*sample[0].columns)
    points(plot, sample[0].to_numpy()[:, 0], sample[0].to_numpy()[:, 1], sample[1])
    return entry, plot, sample[0]


def perceptron_steps(subject: Subject) -> Iterator[Block]:
    if (found := _two_class_plot(subject, "perceptron")) is None:
        return
    (entry, plot, values) = found
    folds = subject.outcome.folds
    across, up, mesh = _plane(values)
    features = _model(entry).member.features
    model = inner_estimator(_model(entry).member)
    rows = folds.split.train[:20_000]
    grid = features.transform(mesh)
    X = features.transform(folds.data.values.take(rows))
    y = folds.data.y[rows]
    epochs = np.unique(np.linspace(1, model.n_iter_, min(model.n_iter_, _MOST_EPOCHS), dtype=int))
    for epoch in epochs:
        # With the same seed, a shorter fit is the beginning of the longer one.
        side = clone(model).set_params(max_iter=epoch).fit(X, y).decision_function(grid)
        look = (
            {"colors": INK, "linewidths": 2}
            if epoch == epochs[-1]
            else {"colors": GREY, "linewidths": 0.7}
        )
        plot.contour(across, up, side.reshape(_SIDE, _SIDE), [0], **look)
    legend = [
        *class_legend(folds.data.labels),
        (GREY, "earlier epochs"),
        (INK, f"epoch {epochs[-1]}"),
    ]
    caption = "Each misclassified row pulls the line towards itself."
    yield chart("The perceptron's line, epoch by epoch", plot, caption, legend)


def margin(subject: Subject) -> Iterator[Block]:
    if (found := _two_class_plot(subject, "svm_linear")) is None:
        return
    entry, plot, values = found
    linear = own_units(_model(entry).member)
    assert linear is not None
    across, up, mesh = _plane(values)
    side = (mesh.to_numpy() @ linear[0][0, :2] + linear[1][0]).reshape(_SIDE, _SIDE)
    plot.contourf(across, up, side, [-1, 1], colors=GREY, alpha=0.15)
    plot.contour(
        across, up, side, [-1, 0, 1], colors=INK, linestyles=["--", "-", "--"], linewidths=1.2
    )
    caption = (
        f"The band is 2/‖w‖ = {format_score(entry.details.get('margin'))} wide, in scaled units."
    )
    yield chart("The linear SVM's margin", plot, caption, class_legend(subject.outcome.data.labels))


def fitted_curves(subject: Subject) -> Iterator[Block]:
    data = subject.outcome.data
    if data.labels or (sample := _sample(subject, 1)) is None:
        return
    (values, y) = sample
    legend = []
    entries = _scored(subject)
    name = values.columns[0]
    plot = axes(name, data.target.name)
    along = _span(values[name], 300, margin=0.01)
    plot.plot(values[name], y, "o", color=GREY, mew=0, ms=4.5)
    drawn = [entry for entry in entries if entry is entries[0] or entry.name in _CURVES]
    for position, entry in enumerate(drawn):
        curve = _model(entry).predictions(pd.DataFrame({name: along})).values
        width = 2.2 if position == 0 else 1.2
        plot.plot(along, curve, color=colour(position), lw=width)
        legend.append((colour(position), entry.name))
    plot.set_ylim(*_span(pd.Series(y), 2, margin=0.2))
    yield chart("The fitted curves", plot, "Dots are training rows.", legend)


def descents(subject: Subject) -> Iterator[Block]:
    entries = sorted((e for e in _scored(subject) if "loss" in e.details), key=lambda e: e.name)
    if not entries:
        return
    plot = axes("epoch (log scale)", "training loss")
    legend = []
    for position, entry in enumerate(entries):
        loss = entry.details["loss"]
        plot.plot(range(1, len(loss) + 1), loss, color=colour(position))
        legend.append((colour(position), f"{entry.name} ({entry.setting.get('loss')})"))
    plot.set_xscale("log")
    plot.xaxis.set_major_formatter(charts.tick)
    plot.minorticks_off()
    caption = "Batch descent takes one step an epoch; the others take many smaller, noisier ones."
    yield chart("Loss per epoch", plot, caption, legend)
