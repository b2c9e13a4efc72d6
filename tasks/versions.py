"""The stages that put models into MLflow, and into service."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from foldwise.champion import contest
from foldwise.champion.card import Card, purpose_of
from foldwise.champion.contest import Challenge, Champion
from foldwise.champion.decision import Decision
from foldwise.champion.memory import Memory
from foldwise.evaluation.entries import Entry
from foldwise.evaluation.outcome import Outcome
from foldwise.job import Job
from foldwise.notes import Note, info, progress, warning
from foldwise.splitting.split import Split
from foldwise.tasks.stage import stage
from foldwise.tracking.entries import Recorded, log_entry
from foldwise.tracking.models import log_model
from foldwise.tracking.recording import Run
from foldwise.tracking.registry import Registry, log_what_it_knows


@dataclass(frozen=True)
class Registered:
    """A new version, and what became of the champion."""

    version: int
    champion: int | None
    decision: Decision
    service: list[Note]


@stage("record", "entry")
def record(run: Run, parts: Split, entry: Entry, keys: Collection[str]) -> Recorded:
    """Logs an entry as a child of `run`. `keys` are those of all algorithms' grids."""
    recorded = log_entry(run, parts, entry, keys)
    progress.debug(f"Recorded {entry.name}")
    return recorded


@stage("challenge")
def challenge(outcome: Outcome, champion: Champion | None, job: Job) -> Challenge:
    """Decides whether the winner replaces the champion."""
    return contest.challenge(outcome, champion, job)


@stage("register")
def register(
    run: Run, job: Job, outcome: Outcome, recorded: Sequence[Recorded], challenged: Challenge
) -> Registered:
    """Registers the winner as a version, and makes it the champion if that was decided."""
    progress.debug("Registering the winner")
    registry = Registry(run.store, job.name)
    decision = challenged.decision
    run.log(metrics=challenged.metrics)
    log_what_it_knows(run, outcome.data.schema, Memory.of(outcome.split))
    card = _card(run, job, outcome, recorded)
    number = registry.register(card).number
    # Somebody may have rolled back while this run was under way.
    decision = decision.unless_held(registry.held_version())
    if decision.promoted:
        registry.crown(number)
    noting = info if decision.promoted else warning
    service = [noting("decision", decision.sentence(number)), *challenged.notes]
    if card.refitted:
        text = f"Version {number} is refitted on all rows; its scores are the held-out fit's."
        service.append(info("refitted", text))
    return Registered(number, number if decision.promoted else decision.champion, decision, service)


def _card(run: Run, job: Job, outcome: Outcome, recorded: Sequence[Recorded]) -> Card:
    ranking = outcome.ranking
    winner = ranking.winner
    metric = outcome.metric.name
    (scored,) = [one.model_id for one in recorded if one.name == winner.name and one.model_id]
    served = scored
    refitted = outcome.split.forward and len(outcome.split.test) > 0
    if refitted:
        name = f"{winner.name}_refitted"
        served = log_model(
            run.store, run.stored, name, outcome.refitted(), winner.algorithm.packages
        )
    return Card(
        run_id=run.id,
        algorithm=winner.name,
        metric=metric,
        cv_mean=winner.cv[metric],
        test_score=winner.test.get(metric),
        test_interval=list(ranking.interval) if ranking.interval else None,
        beats_baseline=ranking.beats_baseline,
        rows=len(outcome.data.y),
        task=outcome.data.task,
        explicit_task=job.task,
        purpose=purpose_of(job, outcome.data),
        model_id=served,
        scored_model_id=scored,
        refitted=refitted,
    )
