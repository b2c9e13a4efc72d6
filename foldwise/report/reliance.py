"""What the models rely on: columns, coefficients and words."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from foldwise.evaluation.details import feature_names, own_units
from foldwise.predictor.words import CAPITALS, Tally
from foldwise.report.blocks import Block, Subject, bars

_MOST_BARS = 15
_MOST_WORDS = 12
_MOST_CLASSES = 4
_ROWS = 10_000


def _figure(value: float, digits: int) -> str:
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e12 else f"{value:.{digits}g}"


def importance(subject: Subject, found: pd.DataFrame) -> Iterator[Block]:
    folds = subject.outcome.folds
    which = "test rows" if len(folds.split.test) else "training rows, since none were held out"
    rows = [
        (str(name), max(loss, 0), _figure(loss, 3))
        for name, loss in found["loss"].head(_MOST_BARS).items()
    ]
    metric = subject.outcome.metric.name
    caption = (
        f"What the winner's {metric} loses when a column is shuffled, on {which}. "
        "Columns that say the same thing share the credit."
    )
    yield bars("Permutation importance", rows, caption)


def coefficients(subject: Subject) -> Iterator[Block]:
    folds = subject.outcome.folds
    names = feature_names(folds.normalizer)
    labels = folds.data.labels
    ranking = subject.outcome.ranking
    metric = subject.outcome.metric.name
    scores = ranking.winner.cv[metric], ranking.baseline.cv[metric]
    if not names:
        return
    for entry in ranking.entries:
        if entry.model is None or entry.name == "blend":
            continue
        if (linear := own_units(entry.model.member)) is None:
            continue
        if abs(scores[0] - entry.cv[metric]) > 2 / 3 * abs(scores[0] - scores[1]):
            return  # no straight line comes near the winner, so its weights would mislead
        # A training row's target mean holds its own target, which would overstate its spread.
        rows = folds.split.test if len(folds.split.test) >= 30 else folds.split.train
        sample = folds.normalizer.transform(folds.data.values.take(rows[:2000]))
        spread = sample.std(axis=0, dtype="float64")
        if (scaler := folds.normalizer.scaler_) is not None:
            unscaled = scaler.inverse_transform(sample[:, : folds.normalizer.n_scaled_])
            spread[: folds.normalizer.n_scaled_] = unscaled.std(axis=0)
        for position, (weights, intercept) in enumerate(list(zip(*linear, strict=True))[:3]):
            effects = weights[: len(names)] * spread
            top = np.argsort(-np.abs(effects), kind="stable")[:_MOST_BARS]
            towards = ""
            if labels:
                classes = entry.model.member.estimator.classes_
                label = labels[classes[1 if len(classes) == 2 else position]]
                towards = f", towards {folds.data.target.name} = {label}"
            caption = (
                f"Figures are per unit of the column; the intercept is {_figure(intercept, 6)}. "
                "Bars show the effect of a typical change."
            )
            if entry is not ranking.winner:
                caption += " This is the best linear model, not the winner."
            if len(linear[1]) > 3:
                caption += " Only the first three classes are shown."
            lines = [(names[n], effects[n], _figure(weights[n], 4)) for n in top]
            yield bars(f"Coefficients of {entry.name}{towards}", lines, caption)
        return


def marking_words(subject: Subject) -> Iterator[Block]:
    """Log odds over their standard error (Monroe, Colaresi and Quinn, 2008)."""
    data = subject.outcome.data
    rows = subject.outcome.split.train[:_ROWS]
    if not (data.texts and data.labels):
        return
    tally = Tally.of(data.values.take(rows), data.texts)
    y = data.y[rows]
    present = tally.counts > 0
    everywhere = np.asarray(present.sum(axis=0)).ravel()
    for chosen in np.argsort(-np.bincount(y), kind="stable")[
        : min(_MOST_CLASSES, len(np.unique(y)))
    ]:
        own = np.asarray(present[y == chosen].sum(axis=0)).ravel()
        size = int((y == chosen).sum())
        # Against all words, not all rows, or a class that writes more would own every word.
        others = everywhere - own
        cells = np.array([own, own.sum() - own, others, others.sum() - others]) + 0.5
        odds = np.log(cells[0] / cells[1]) - np.log(cells[2] / cells[3])
        strength = odds / np.sqrt((1 / cells).sum(axis=0))
        strength[own / size <= 1.2 * others / max(len(y) - size, 1)] = 0
        lines = []
        for n in np.argsort(-strength, kind="stable")[:_MOST_WORDS]:
            word = tally.terms[n][1].replace(CAPITALS, "(a word in capitals)")
            shares = f"{own[n] / size:.0%} / {others[n] / max(len(y) - size, 1):.0%}"
            lines += [(word, strength[n], shares)] if strength[n] > 0 else []
        caption = (
            "Figures: the share of this class's rows that hold the word, and of all other rows. "
            "Bars: how sure it is that the word belongs here."
        )
        yield bars(f"Words that mark {data.target.name} = {data.labels[chosen]}", lines, caption)
