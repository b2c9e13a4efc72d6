"""What the winner relies on: its members, the columns that matter, and a line's coefficients."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from foldwise.algorithms import HELPERS
from foldwise.evaluation.details import feature_names, own_units
from foldwise.evaluation.importance import MOST_COLUMNS
from foldwise.report.blocks import Block, Subject, bars

_MOST_BARS = 12
_NEGLIGIBLE = 0.01  # of the largest importance
_ROWS = 2000
_MOST_INFLATION = 2  # of a coefficient's variance: the other columns explain half of its own


def _figure(value: float, digits: int) -> str:
    return (
        f"{value:,.0f}" if 10 ** min(digits, 3) - 1 <= abs(value) < 1e12 else f"{value:.{digits}g}"
    )


def members(subject: Subject) -> Iterator[Block]:
    if subject.outcome.ranking.winner.name == "blend":
        rows = [(name, share, f"{share:.0%}") for name, share in subject.served.weights.items()]
        caption = "The blend averages these algorithms' answers, with these weights."
        if set(subject.served.weights) & set(HELPERS):
            caption += f" {', '.join(HELPERS)} is tried for the blend alone."
        yield bars("The blend's members", rows, caption)


def leading(found: pd.DataFrame) -> pd.DataFrame:
    """The largest importances. To leave out the unsure ones would hide large effects first."""
    return found[found["loss"] > _NEGLIGIBLE * max(found["loss"].max(), 0)].head(_MOST_BARS)


def importance(subject: Subject, found: pd.DataFrame) -> Iterator[Block]:
    data = subject.outcome.data
    shown = leading(found)
    measure = "its average error grows, in the target's units,"
    if data.labels:
        shown = 100 * shown
        measure = "its probabilities get worse"
    rows = [
        (str(name), loss, f"{_figure(loss, 3)} ± {_figure(doubt, 2)}{'' if loss > doubt else ' ?'}")
        for name, loss, doubt in shown.itertuples()
    ]
    which = "test rows" if len(subject.outcome.split.test) else "training rows"
    caption = (
        f"How much {measure} when a column is shuffled among the {which}: a longer bar matters "
        "more. Its true end may be anywhere on the thin line. Columns that say the same thing "
        "share the credit, and none need be a cause."
    )
    if (shown["loss"] <= shown["doubt"]).any():
        caption += " A ? marks an effect that these rows are too few to prove."
    if len(data.columns) > MOST_COLUMNS:
        caption += f" Only the {MOST_COLUMNS} that go most with the target were tried."
    yield bars("The columns that matter", rows, caption, shown["doubt"].tolist())


def coefficients(subject: Subject) -> Iterator[Block]:
    """Only for numbers that hardly go together: otherwise even their signs can mislead."""
    folds = subject.outcome.folds
    data = folds.data
    entry = subject.single
    names = feature_names(folds.normalizer)
    linear = own_units(entry.model.member) if entry.model else None
    if (
        linear is None
        or len(linear[1]) > 1
        or names != list(data.values)
        or len(names) > _MOST_BARS
    ):
        return
    values = data.values.take(folds.split.train[:_ROWS])
    if not _are_unrelated(values):
        return
    (weights,), (intercept,) = linear
    effects = weights[: len(names)] * values.std().to_numpy()
    rows = [(names[n], effects[n], _figure(weights[n], 4)) for n in np.argsort(-np.abs(effects))]
    answer = f"its leaning towards {subject.class_name(1)}" if data.labels else "its answer"
    caption = (
        f"What one more unit of a column adds to {answer}, which starts from "
        f"{_figure(intercept, 6)}. Bars show the effect of a typical change."
    )
    yield bars(f"Coefficients of {entry.name}", rows, caption)


def _are_unrelated(values: pd.DataFrame) -> bool:
    correlations = values.corr().to_numpy()
    if not np.isfinite(correlations).all() or np.linalg.matrix_rank(correlations) < values.shape[1]:
        return False
    return bool(np.linalg.inv(correlations).diagonal().max() < _MOST_INFLATION)
