"""Underfitting or overfitting."""

from collections.abc import Iterator

import numpy as np

from foldwise.algorithms.declaration import without
from foldwise.evaluation.diagnostics import BiasVariance, Curve
from foldwise.evaluation.entries import Entry
from foldwise.report.blocks import Block, Subject, bars
from foldwise.report.charts import BLUE, INK, ORANGE, at_least, axes, chart, colour, tick
from foldwise.result import format_score
from foldwise.search.folds import Folds
from foldwise.search.trials import Trial

_TAUGHT = ("knn", "decision_tree", "polynomial", "ridge")
_MOST_CHARTS = 4


def learning_curve(subject: Subject, curve: Curve) -> Iterator[Block]:
    metric = subject.single.tuning.metric
    plot = axes("training rows", metric.name)
    plot.plot(curve.rows, curve.train, "o-", color=ORANGE)
    plot.plot(curve.rows, curve.validation, "D-", color=BLUE)
    worst = 2 * subject.outcome.ranking.baseline.unfinished.cv[metric.name]
    if metric.sign < 0 and max(curve.validation) > worst > curve.validation[-1]:
        plot.set_ylim(0, worst)
    if curve.rows[-1] > 40 * curve.rows[0]:
        plot.set_xscale("log")
        plot.set_xticks(curve.rows, [tick(float(f"{rows:.2g}")) for rows in curve.rows])
        plot.minorticks_off()
    caption = (
        f"The score as training gets more rows, over {curve.folds} folds. A gap that stays wide is "
        "overfitting. Lines that meet at a poor score are underfitting."
    )
    yield chart(
        f"Learning curve of {subject.single.name}",
        plot,
        caption,
        [(ORANGE, "training"), (BLUE, "validation")],
    )


def bias_and_variance(subject: Subject, parts: BiasVariance) -> Iterator[Block]:
    classes = bool(subject.outcome.data.labels)
    rows = [
        (name, size, f"{size:.1%}" if classes else format_score(size))
        for name, size in (("bias and noise", parts.bias), ("variance", parts.variance))
    ]
    meaning = (
        "Bias is the share of rows that most fits get wrong; a simple model has more. Variance is "
        "how often a fit answers otherwise than most; a model that overfits has more."
        if classes
        else "Bias: the squared error of their average. Variance: how far each strays from it."
    )
    fits = f"{parts.fits} fits of {subject.single.name}"
    caption = f"From {fits} on {parts.rows:,} resampled rows. {meaning}"
    yield bars("Bias and variance", rows, caption)


def complexity(subject: Subject) -> Iterator[Block]:
    folds = subject.outcome.folds
    entries = subject.outcome.ranking.entries
    tuned = [one.unfinished for one in entries if one.status == "ok" and _varied(folds, one)]
    tuned.sort(key=lambda entry: (entry is not subject.single, entry.name not in _TAUGHT))
    for entry in tuned[:_MOST_CHARTS]:
        yield _against_complexity(folds, entry)


def _varied(folds: Folds, entry: Entry) -> list[str]:
    """The keys with several values, the one that measures complexity first."""
    grid = entry.algorithm.grid(folds.problem)
    keys = [key for key in grid if len(grid[key]) > 1]
    return sorted(keys, key=lambda key: (key != entry.algorithm.complexity, -len(grid[key])))


def _against_complexity(folds: Folds, entry: Entry) -> Block:
    metric = entry.tuning.metric.name
    (key, *others) = _varied(folds, entry)
    grid = entry.algorithm.grid(folds.problem)
    second = others[:1]
    rest = without(entry.setting, key, *second)
    trials = [t for t in entry.tuning.trials if t.cv and without(t.setting, key, *second) == rest]
    # Settings that the race dropped are only comparable on the folds that all of them reached.
    reached = set.intersection(*(set(trial.scores) for trial in trials))
    whole = len(reached) == len(folds.split.folds)

    def score(trial: Trial) -> float:
        if whole or len(folds.split.folds) > 20:
            return trial.cv.get(metric, np.nan)
        return float(np.mean([trial.scores[fold].get(metric, np.nan) for fold in reached]))

    plot = axes(f"{key} (simpler on the left)", metric)
    legend = []
    values = grid[key]
    for position, level in enumerate(grid[second[0]][:8] if second else [None]):
        line = [trial for trial in trials if not second or trial.setting[second[0]] == level]
        places = [values.index(trial.setting[key]) for trial in line]
        plot.plot(
            places, list(map(score, line)), "o--" if position % 2 else "o-", color=colour(position)
        )
        legend += [(colour(position), f"{second[0]} {level}")] if second else []
    assert entry.tuning.best
    plot.plot(
        values.index(entry.setting[key]),
        score(entry.tuning.best),
        "o",
        ms=10,
        mfc="none",
        color=INK,
    )
    step = len(values) // 10 + 1
    plot.set_xticks(range(0, len(values), step), list(map(str, values[::step])))
    scores = np.array(list(map(score, trials)))
    if entry.tuning.metric.sign < 0 and np.nanmax(scores) > 30 * np.nanmin(scores) > 0:
        plot.set_yscale("log")
        plot.yaxis.set_major_formatter(tick)
        plot.minorticks_off()
    else:
        plot.set_ylim(at_least(plot.get_ylim(), 2 * (entry.spread(metric) or 0)))
    caption = "The validation score of each setting. The ring is the one that was chosen."
    if not whole:
        caption += (
            f" Poor settings were dropped early, so all are shown on {len(reached)} of the "
            f"{len(folds.split.folds)} folds."
        )
    return chart(f"Complexity of {entry.name}", plot, caption, legend)
