"""Measures a run's winner against the champion. `decision.py` judges the figures."""

from dataclasses import dataclass, field, replace

import numpy as np

from foldwise.champion import watch
from foldwise.champion.card import purpose_of
from foldwise.champion.decision import Case, Contest, Decision, decide
from foldwise.champion.incumbent import Answers, Champion, answers_of, metric_of_card
from foldwise.champion.recipe import recipe_predictions
from foldwise.errors import counted
from foldwise.evaluation.outcome import Outcome
from foldwise.finishing.serving import Served
from foldwise.job import Job
from foldwise.notes import Note, info, warning
from foldwise.predictor.columns import name_key
from foldwise.predictor.predictions import Predictions
from foldwise.result import format_score
from foldwise.scoring import statistics
from foldwise.scoring.intervals import Scored
from foldwise.scoring.metrics import Metric
from foldwise.splitting.split import Split

_FEWEST_ROWS = 20
_FEWEST_UNITS = 4
_FEWEST_SHARE = 0.25  # of the challenger's rows, or else the champion's recipe stands in for it
_AMPLE_ROWS = 2000
_MOST_ROWS = 100_000


@dataclass(frozen=True)
class Challenge:
    """The decision, and how the champion did on the rows that came after it."""

    decision: Decision
    notes: list[Note] = field(default_factory=list)
    metrics: dict[str, float] = field(default_factory=dict)


def challenge(outcome: Outcome, served: Served, champion: Champion | None, job: Job) -> Challenge:
    """Gathers the facts of the case, and has it decided."""
    if champion is None:
        return Challenge(decide(Case(None, job.no_promote)))
    card = champion.card
    data = outcome.data
    is_new_task = card.task != data.task
    is_new_target = bool(
        champion.schema and name_key(champion.schema.target.name) != name_key(data.target.name)
    )
    case = Case(
        champion.version,
        job.no_promote,
        champion.is_held,
        target_changed=is_new_target or (is_new_task and card.explicit_task != job.task),
        unasked_task=data.task if is_new_task else None,
        columns_changed=card.purpose != purpose_of(job, data) or _lacks_inputs(champion, outcome),
        is_forward=outcome.split.forward,
        champion_is_usable=champion.model is not None,
        champion_beats_baseline=card.beats_baseline,
        challenger_beats_baseline=outcome.ranking.beats_baseline,
    )
    notes = []
    if champion.fault:
        text = f"Version {champion.version} can't be loaded, so it can't predict. {champion.fault}"
        notes.append(warning("champion_broken", text))
    if is_new_target or is_new_task:
        return Challenge(decide(case), notes)
    answers = answers_of(champion, data)
    case = replace(case, contest=_contest(outcome, served, champion, answers, case))
    if answers is None:
        return Challenge(decide(case), notes)
    rows = Scored(data.y[answers.rows], answers.predicted, outcome.split.units[answers.rows])
    # Labels may be swapped in the whole table, or only in tonight's rows.
    parts = (rows, rows[answers.is_new])
    is_contradicted = any(watch.is_contradicted(part, len(data.labels)) for part in parts)
    watched, metrics = _on_added_rows(champion, rows[answers.is_new], answers.new_rows, outcome)
    case = replace(case, champion_is_contradicted=is_contradicted)
    # One scrambled table in twenty seems to hold a pattern, and on it anything beats the champion.
    if not (outcome.ranking.is_beyond_doubt or watch.shows_skill(rows, len(data.labels))):
        case = replace(case, challenger_beats_baseline=False)
    decision = decide(case)
    return Challenge(decision, notes + watched, metrics)


def _lacks_inputs(champion: Champion, outcome: Outcome) -> bool:
    """Whether one of the champion's columns is gone, or has turned out to be a leak."""
    data = outcome.data
    names = [column.name for column in champion.schema.inputs] if champion.schema else []
    return any(data.roles.get(data.table.lookup(name) or "", "leak") == "leak" for name in names)


def _contest(
    outcome: Outcome, served: Served, champion: Champion, answers: Answers | None, case: Case
) -> Contest | None:
    """The champion's own answers where those are a fair rival, and else its recipe's.

    They are not where it may have learned from a leak, or where it is simply older.
    """
    direct = _against_answers(outcome.split, served, answers) if answers else None
    is_fair = not (case.columns_changed or case.is_forward)
    if direct and is_fair and direct.rows >= min(_FEWEST_SHARE * len(served.rows), _AMPLE_ROWS):
        return direct
    rival = recipe_predictions(outcome.folds, champion, served.metric)
    if rival is None:
        return None if case.columns_changed else direct
    contest = _compared(served.metric, served.folded, rival, outcome.split.seed)
    return contest and replace(contest, by_recipe=True)


def _against_answers(split: Split, served: Served, answers: Answers) -> Contest | None:
    position = np.full(len(split.units), -1)
    position[served.rows] = np.arange(len(served.rows))
    shared = answers.is_fair & (position[answers.rows] >= 0)
    positions = position[answers.rows[shared]]
    if (
        len(np.unique(served.honest.units[positions])) < _FEWEST_UNITS
        or shared.sum() < _FEWEST_ROWS
    ):
        return None
    return _compared(served.metric, served.honest[positions], answers.predicted[shared], split.seed)


def _compared(metric: Metric, honest: Scored, rival: Predictions, seed: int) -> Contest | None:
    """The challenger's honest answers against the rival's for the same rows."""
    step = (len(honest.y) - 1) // _MOST_ROWS + 1
    rows = honest[::step]
    pair = (rows.predicted, rival[::step])
    new, old = (metric(rows.y, predicted) for predicted in pair)
    if not np.isfinite([new, old]).all():
        return None
    new_error, old_error = metric.error(new), metric.error(old)
    return Contest(
        metric.name,
        len(rows.y),
        challenger_score=new,
        champion_score=old,
        error_ratio=new_error / old_error if old_error else 1 + new_error * 1e9,
        is_significantly_worse=statistics.is_worse(metric, rows.y, pair, rows.units, seed),
    )


def _on_added_rows(
    champion: Champion, rows: Scored, count: int, outcome: Outcome
) -> tuple[list[Note], dict[str, float]]:
    """The champion's score on the rows added since it was trained, as a note and as metrics."""
    metric = metric_of_card(champion.card, outcome.data.labels)
    if metric.is_of_positive and metric.positive is None:
        return [], {}
    score = metric(rows.y, rows.predicted) if len(rows.y) else np.nan
    if not np.isfinite(score):
        return [], {}
    text = (
        f"On the {counted(count, 'row')} added since it was trained, version "
        f"{champion.version} scores {metric.name} {format_score(score)}"
    )
    note = info("champion_watched", f"{text}.")
    expected = champion.card.expected
    if expected and watch.is_as_expected(champion.card, metric, rows) is False:
        span = " to ".join(map(format_score, expected[1:]))
        text += f", which is worse than its interval of {span} by more than chance."
        note = warning("champion_slipped", text)
    return [note], {"champion_added_rows": count, "champion_added_score": score}
