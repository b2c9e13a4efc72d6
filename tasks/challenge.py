"""The rules by which a run's winner replaces the champion."""

import hashlib
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from foldwise.champion.contest import Decision, contest, predictions_in
from foldwise.champion.fingerprints import RowKeys
from foldwise.errors import InputError, counted, quoted
from foldwise.estimators.columns import Column, name_key, parse_column
from foldwise.evaluation.outcome import Outcome
from foldwise.io.table import Table
from foldwise.job import Job
from foldwise.result import format_score
from foldwise.schema.batch import parse_batch
from foldwise.scoring.metrics import Metric
from foldwise.tasks.execution import Execution
from foldwise.tasks.stage import stage
from foldwise.tasks.validate import Validated
from foldwise.tracking.models import load_model
from foldwise.tracking.registry import Version

HELD = "Version {} stays the champion: it was rolled back to, which holds until the next promote."
_MOST_SCORED_ROWS = 50_000


@dataclass(frozen=True)
class Challenge:
    decision: Decision
    champion: Version | None = None
    added_rows: str | None = None  # how the champion did on rows that came after it


def purpose_of(job: Job, table: Table, target: str) -> str:
    """A digest of what is predicted from what. The task is compared apart."""

    def keys(names: tuple[str | None, ...]) -> list[str]:
        return sorted({name_key(table.lookup(name) or name) for name in names if name})

    options = [(target,), job.ignore, job.use, (job.group,), (job.time,)]
    return hashlib.sha256(repr(list(map(keys, options))).encode()).hexdigest()[:16]


def row_keys(table: Table, outcome: Outcome, features: pd.DataFrame, names: list[str]) -> RowKeys:
    """For the rows that the run uses. `names` are the identifier and group columns."""
    data = outcome.study.data

    def cells(column: Column) -> np.ndarray | pd.Categorical:
        return parse_column(table.cells[table.find(column.name)].iloc[data.rows], column)

    named = {name: cells(Column(name, "category")) for name in names if table.lookup(name)}
    return RowKeys.of(features, pd.DataFrame({"target": cells(data.target)}), pd.DataFrame(named))


@stage("challenge")
def challenge(execution: Execution, validated: Validated, outcome: Outcome) -> Challenge:
    job = execution.job
    data = outcome.study.data
    champion = execution.registry.champion()
    if champion is None:
        return Challenge(Decision(True, "there was no champion yet"))
    card = champion.card
    new_task = card.task != data.task
    if card.purpose != purpose_of(job, validated.table, data.target.name) or (
        new_task and card.explicit_task != job.task
    ):
        return Challenge(Decision(True, "the job's target, task or columns were changed"), champion)
    if new_task:
        reason = f"the data now looks like {data.task}; set --task if that is meant"
        return Challenge(Decision(False, reason), champion)
    found = _measured(execution, validated.table, outcome, champion)
    if card.beats_baseline and not outcome.ranking.beats_baseline:
        reason = "it doesn't beat the baseline, and the champion did"
        return replace(found, decision=Decision(False, reason))
    return found


def _measured(execution: Execution, table: Table, outcome: Outcome, champion: Version) -> Challenge:
    registry = execution.registry
    study = outcome.study
    data = study.data
    split = study.split
    shape = registry.shape(champion)
    try:
        if absent := [column.name for column in shape.inputs if not table.lookup(column.name)]:
            raise InputError(f"the champion needs {quoted(absent)}")
        values = parse_batch(table, shape, execution.job).values.iloc[data.rows]
    except InputError as error:
        return Challenge(Decision(True, f"no contest was possible: {error}"), champion)
    trained, seen = (registry.remembered(champion, part) for part in ("trained", "seen"))
    keys = row_keys(
        table, outcome, values, [k.removeprefix("name ") for k in trained if k != "rows"]
    )
    model = load_model(execution.store, champion.card.scored_model_id)
    positions = np.flatnonzero(~keys.among(trained)[split.test])[:_MOST_SCORED_ROWS]
    fair = split.test[positions]
    scores = outcome.ranking.winner.evaluated
    pair = None
    if len(fair) and scores and scores.predicted:
        pair = scores.predicted[positions], predictions_in(data.labels, model, values.iloc[fair])
    decision = contest(study.metric, data.y[fair], pair, split.units[fair], execution.job.seed)
    added = np.flatnonzero(~keys.among(seen))[-_MOST_SCORED_ROWS:]
    if not len(added):
        return Challenge(decision, champion)
    if champion.card.refitted:
        model = load_model(execution.store, champion.card.model_id)
    metric = Metric(champion.card.metric)
    score = metric(data.y[added], predictions_in(data.labels, model, values.iloc[added]))
    return Challenge(decision, champion, _watch(execution, champion, len(added), score))


def _watch(execution: Execution, champion: Version, rows: int, score: float) -> str | None:
    if not np.isfinite(score):
        return None
    metric = Metric(champion.card.metric)
    interval = champion.card.test_interval
    execution.recording.log(metrics={"champion_added_rows": rows, "champion_added_score": score})
    sentence = (
        f"On the {counted(rows, 'row')} added since it was trained, version {champion.number} "
        f"scores {metric.name} {format_score(score)}"
    )
    if interval and metric.sign * score < min(metric.sign * end for end in interval):
        sentence += (
            f", which is worse than its interval of {' to '.join(map(format_score, interval))}"
        )
        execution.notes.append(f"{sentence}.")
    return f"{sentence}."
