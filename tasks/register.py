from dataclasses import dataclass

import numpy as np

from foldwise.evaluation.outcome import Outcome
from foldwise.io.table import Table
from foldwise.schema.batch import Schema
from foldwise.tasks.challenge import HELD, Challenge, purpose_of, row_keys
from foldwise.tasks.execution import Execution
from foldwise.tasks.stage import progress, stage
from foldwise.tasks.validate import Validated
from foldwise.tracking.registry import Card


@dataclass(frozen=True)
class Registered:
    version: int
    champion: int | None
    service: list[str]


@stage("register")
def register(
    execution: Execution, validated: Validated, outcome: Outcome, challenge: Challenge
) -> Registered:
    progress.debug("Registering the winner")
    job = execution.job
    registry = execution.registry
    old = challenge.champion
    _log_what_it_knows(execution, validated.table, outcome)
    card = _card(execution, validated.table, outcome)
    number = registry.register(card).number
    champion = old.number if old else None
    reason = challenge.decision.reason
    if job.no_promote:
        sentence = f"Version {number} is registered, and the champion is left as it was."
    elif registry.is_held():
        sentence = HELD.format(champion)
    elif challenge.decision.takes_over:
        registry.crown(champion := number)
        sentence = f"Version {number} is the champion now: {reason}."
    else:
        sentence = f"Version {number} does not replace version {champion}: {reason}."
    if old or job.no_promote:
        execution.notes.append(sentence)
    service = [sentence, *filter(None, [challenge.added_rows])]
    if card.refitted:
        service.append(
            f"Version {number} is refitted on all rows; its scores are the held-out fit's."
        )
        execution.notes.append(service[-1])
    return Registered(number, champion, service)


def _log_what_it_knows(execution: Execution, table: Table, outcome: Outcome) -> None:
    data = outcome.study.data
    split = outcome.study.split
    job = execution.job
    execution.recording.log_json("shape.json", Schema.of(data, table).to_json())
    identifiers = [name for name, role in data.roles.items() if role == "identifier"]
    group = [table.find(job.group)] if job.group else []
    keys = row_keys(table, outcome, data.values, identifiers + group)
    # A new row of a known group is unfair in a contest, but it is still a new row.
    seen = keys.remembered(np.arange(len(data.y)), split.copies)
    parts = {
        "trained": keys.remembered(split.train, split.copies),
        "seen": {key: seen[key] for key in seen if key.removeprefix("name ") not in group},
    }
    for part, arrays in parts.items():
        path = execution.scratch / f"{part}_rows.npz"
        np.savez(path, *arrays.values(), keys=np.array(list(arrays)))
        execution.recording.log_file(path)


def _card(execution: Execution, table: Table, outcome: Outcome) -> Card:
    study = outcome.study
    ranking = outcome.ranking
    recording = execution.recording
    winner = ranking.winner
    metric = study.metric.name
    served = scored = recording.model_ids[winner.name]
    refitted = study.split.forward and len(study.split.test) > 0
    if refitted:
        served = recording.log_model(
            f"{winner.name}_refitted", outcome.refitted(), recording.parent
        )
    return Card(
        run_id=recording.run_id,
        algorithm=winner.name,
        metric=metric,
        cv_mean=winner.cv[metric],
        test_score=winner.evaluated.test.get(metric) if winner.evaluated else None,
        test_interval=list(ranking.interval) if ranking.interval else None,
        beats_baseline=ranking.beats_baseline,
        rows=len(study.data.y),
        task=study.data.task,
        explicit_task=execution.job.task,
        purpose=purpose_of(execution.job, table, study.data.target.name),
        model_id=served,
        scored_model_id=scored,
        refitted=refitted,
    )
