"""What a batch says about the model, before any label has come."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from foldwise.champion.incumbent import metric_of_card
from foldwise.errors import counted, quoted
from foldwise.predicting.batch import Batch
from foldwise.predictor.model import Model, quietly
from foldwise.predictor.predictions import Predictions
from foldwise.result import format_score
from foldwise.schema.new_rows import NewRows
from foldwise.scoring.metrics import Metric
from foldwise.validation.batches import drifted_columns

_ROWS = 5000
_DRAWN_ROWS = 100_000


@dataclass(frozen=True)
class Watched:
    """The keys of `foldwise predict JOB.toml --json`."""

    rows: int
    version: int
    mix: dict[str, float]  # each class's share of the predictions, or their "mean"
    drifted: list[str]
    metric: str
    expected_score: float | None
    notes: list[str]
    out: str = ""
    run_id: str = ""

    def sentence(self) -> str:
        text = f"Wrote {counted(self.rows, 'row')} to {self.out}, with version {self.version}."
        if self.expected_score is not None:
            text += f" Expect {self.metric} {format_score(self.expected_score)}."
        return f"{text} Drifted: {quoted(self.drifted)}." if self.drifted else text


def watch(batch: Batch) -> Watched:
    card = batch.version.card
    names = list(map(str, batch.model.labels)) or ["mean"]
    mix = {}
    drifted = []
    expected = None
    if batch.rows:
        mix = dict(zip(names, (batch.totals / batch.rows).tolist(), strict=True))
        drifted = drifted_columns(batch.suite, batch.schema, batch.sample)
        values = NewRows(batch.model, batch.schema).read(batch.sample)
        values = values.iloc[:: len(values) // _ROWS + 1]
        expected = expected_score(batch.model, values, metric_of_card(card, batch.model.labels))
    notes = [note.text for note in batch.notes]
    return Watched(batch.rows, batch.version.number, mix, drifted, card.metric, expected, notes)


def expected_score(model: Model, values: pd.DataFrame, metric: Metric) -> float | None:
    """The score against truths that are drawn from the model's own probabilities or intervals.

    It follows a change in the mix of rows, but can't see a change in what the columns mean.
    """
    if not (model.spread or (model.labels and model.finish)):
        return None  # format 1 calibrated nothing
    random = np.random.default_rng(0)
    predicted = model.predictions(values)
    rows = np.resize(np.arange(len(values)), max(_DRAWN_ROWS // len(values), 1) * len(values))
    if model.spread:
        with quietly():
            sizes = model.spread.sizes(model.normalizer.transform(values), predicted.values)
        errors = random.choice(model.spread.ratios, len(rows)) * random.choice([-1, 1], len(rows))
        y = np.maximum(predicted.values[rows] + errors * sizes[rows], model.spread.lowest)
    else:
        ends = np.asarray(predicted.scores).cumsum(axis=1)[:, :-1]
        draws = random.random((len(rows) // len(values), len(values), 1))
        y = np.concatenate([(one > ends).sum(axis=1) for one in draws])
    score = metric(
        y, predicted[rows] if metric.needs_scores else Predictions(predicted.values[rows])
    )
    return score if np.isfinite(score) else None
