"""Measures a run's winner against the champion. `decision.py` judges the figures."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from foldwise.champion.card import Card, purpose_of
from foldwise.champion.decision import Case, Contest, Decision, decide
from foldwise.champion.memory import Memory
from foldwise.errors import InputError, counted, quoted
from foldwise.evaluation.outcome import Outcome
from foldwise.job import Job
from foldwise.notes import Note, info, warning
from foldwise.predictor.columns import level_keys, tidy
from foldwise.predictor.model import Model
from foldwise.predictor.predictions import Predictions
from foldwise.predictor.schema import Schema
from foldwise.result import format_score
from foldwise.schema.new_rows import read_for
from foldwise.scoring import statistics
from foldwise.scoring.metrics import Metric

_FEWEST_FAIR_ROWS = 20
_FEWEST_FAIR_UNITS = 4
_MOST_SCORED_ROWS = 50_000


@dataclass(frozen=True)
class Champion:
    """The version in service, loaded."""

    version: int
    card: Card
    is_held: bool
    schema: Schema
    memory: Memory
    model: Model
    scored_model: Model  # the held-out fit


@dataclass(frozen=True)
class Challenge:
    """The decision, and how the champion did on the rows that came after it."""

    decision: Decision
    notes: list[Note] = field(default_factory=list)
    metrics: dict[str, float] = field(default_factory=dict)


def challenge(outcome: Outcome, champion: Champion | None, job: Job) -> Challenge:
    """Gathers the facts of the case, and has it decided."""
    if champion is None:
        return Challenge(decide(Case(None, job.no_promote)))
    card = champion.card
    data = outcome.data
    is_new_task = card.task != data.task
    is_asked = card.explicit_task != job.task
    case = Case(
        champion.version,
        job.no_promote,
        champion.is_held,
        purpose_changed=card.purpose != purpose_of(job, data) or (is_new_task and is_asked),
        unasked_task=data.task if is_new_task else None,
        champion_beats_baseline=card.beats_baseline,
        challenger_beats_baseline=outcome.ranking.beats_baseline,
    )
    if case.purpose_changed or is_new_task:
        return Challenge(decide(case))
    try:
        values = _as_champion_reads(outcome, champion)
    except InputError as error:
        return Challenge(decide(replace(case, contest=Contest(card.metric, 0, str(error)))))
    trained, seen = champion.memory.recognise(data, values)
    contest = _contest(outcome, champion.scored_model, values, trained)
    return Challenge(
        decide(replace(case, contest=contest)), *_watch(outcome, champion, values, seen)
    )


def _as_champion_reads(outcome: Outcome, champion: Champion) -> pd.DataFrame:
    table = outcome.data.table
    if absent := [one.name for one in champion.schema.inputs if not table.lookup(one.name)]:
        raise InputError(f"the champion needs {quoted(absent)}")
    values, _ = read_for(champion.model, champion.schema, table)
    return values.iloc[outcome.data.rows]


def _contest(outcome: Outcome, rival: Model, values: pd.DataFrame, trained: np.ndarray) -> Contest:
    split = outcome.split
    metric = outcome.metric
    positions = np.flatnonzero(~trained[split.test])[:_MOST_SCORED_ROWS]
    fair = split.test[positions]
    y = outcome.data.y[fair]
    units = split.units[fair]
    evaluated = outcome.ranking.winner.evaluated
    too_few = Contest(metric.name, len(fair), f"{len(fair):,} rows are new to both")
    if len(fair) < _FEWEST_FAIR_ROWS or len(np.unique(units)) < _FEWEST_FAIR_UNITS:
        return too_few
    assert evaluated and evaluated.predicted
    pair = (
        evaluated.predicted[positions],
        _predictions(rival, values.iloc[fair], outcome.data.labels),
    )
    new, old = (metric(y, predicted) for predicted in pair)
    if not np.isfinite(new):
        return too_few
    return Contest(
        metric.name,
        len(fair),
        challenger_score=new,
        champion_score=old,
        is_better=metric.sign * (new - old) > 0,
        is_significantly_worse=statistics.is_worse(metric, y, pair, units, split.seed),
    )


def _watch(
    outcome: Outcome, champion: Champion, values: pd.DataFrame, seen: np.ndarray
) -> tuple[list[Note], dict[str, float]]:
    """The champion's score on the rows added since it was trained, as a note and as metrics."""
    data = outcome.data
    added = np.flatnonzero(~seen)[-_MOST_SCORED_ROWS:]
    if not len(added):
        return [], {}
    metric = Metric(champion.card.metric)
    score = metric(data.y[added], _predictions(champion.model, values.iloc[added], data.labels))
    if not np.isfinite(score):
        return [], {}
    text = (
        f"On the {counted(len(added), 'row')} added since it was trained, version "
        f"{champion.version} scores {metric.name} {format_score(score)}"
    )
    note = info("champion_watched", f"{text}.")
    interval = champion.card.test_interval
    if interval and metric.sign * score < min(metric.sign * end for end in interval):
        span = " to ".join(map(format_score, interval))
        note = warning("champion_slipped", f"{text}, which is worse than its interval of {span}.")
    return [note], {"champion_added_rows": len(added), "champion_added_score": score}


def _predictions(model: Model, values: pd.DataFrame, labels: tuple[Any, ...]) -> Predictions:
    """An earlier model's predictions, with classes numbered as in today's `labels`."""
    predicted = model.predictions(values)
    if predicted.scores is None:
        return Predictions(predicted.values)
    today, then = (level_keys(tidy(pd.Series(map(str, one)))) for one in (labels, model.labels))
    position = pd.Index(today).get_indexer(then)
    scores = np.full((len(values), len(labels)), predicted.scores.min())
    scores[:, position[position >= 0]] = predicted.scores[:, position >= 0]
    # A class that no longer exists is simply wrong.
    return Predictions(np.where(position < 0, len(labels), position)[predicted.values], scores)
