"""The stages that put models into MLflow, and into service."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from foldwise.champion import contest
from foldwise.champion.contest import Challenge
from foldwise.champion.decision import Decision
from foldwise.champion.describing import describe
from foldwise.champion.incumbent import Champion
from foldwise.evaluation.entries import Entry
from foldwise.evaluation.outcome import Outcome
from foldwise.finishing.serving import Served, serve
from foldwise.job import Job
from foldwise.notes import Note, info, progress, warning
from foldwise.splitting.split import Split
from foldwise.tasks.stage import stage
from foldwise.tracking import registering
from foldwise.tracking.entries import Recorded, log_entry
from foldwise.tracking.models import log_model
from foldwise.tracking.recording import Run
from foldwise.tracking.registry import Registry


@dataclass(frozen=True)
class Registered:
    """A new version, and what became of the champion."""

    version: int
    champion: int | None
    decision: Decision
    service: list[Note]
    served: Served


@stage("record", "entry")
def record(
    run: Run, parts: Split, entry: Entry, keys: Collection[str], names: Collection[str]
) -> Recorded:
    """Logs an entry as a child of `run`. `keys` and `names` are those of all algorithms."""
    recorded = log_entry(run, parts, entry, keys, names)
    progress.debug(f"Recorded {entry.name}")
    return recorded


@stage("finish")
def finish(outcome: Outcome) -> Served:
    """Calibrates the winner, sets its threshold or its intervals, and fits it on all rows.

    The result's `model` predicts from raw rows.
    """
    progress.debug("Fitting the winner on all rows")
    return serve(outcome.folds, outcome.ranking.winner, outcome.metric)


@stage("challenge")
def challenge(outcome: Outcome, served: Served, champion: Champion | None, job: Job) -> Challenge:
    """Decides whether the winner replaces the champion."""
    return contest.challenge(outcome, served, champion, job)


@stage("register")
def register(
    run: Run,
    job: Job,
    fingerprint: str,
    outcome: Outcome,
    served: Served,
    recorded: Sequence[Recorded],
    challenged: Challenge,
) -> Registered:
    """Registers the winner as a version, and makes it the champion if that was decided."""
    progress.debug("Registering the winner")
    registry = Registry(run.store, job.name)
    winner = outcome.ranking.winner
    decision = challenged.decision
    # Under a budget, the same fingerprint may have given another model.
    version = None if job.budget else registry.left_unfinished(fingerprint)
    if version is None:
        card, memory = describe(job, outcome, served)
        (scored,) = [
            one.model_id for one in recorded if one.name == card.algorithm and one.model_id
        ]
        name = f"{card.algorithm}_served"
        model_id = log_model(run, name, served.model, served.packages, winner.setting)
        card = replace(
            card, run_id=run.id, model_id=model_id, scored_model_id=scored, fingerprint=fingerprint
        )
        version = registering.register(run, job.name, card, outcome.data.schema, memory)
    run.log(metrics=challenged.metrics)
    tested = {f"test_{metric}": score for metric, score in winner.test.items()}
    run.log(metrics={"cv_mean": winner.tuning.score, **tested}, model_id=version.card.model_id)
    number = version.number
    # Somebody may have rolled back while this run was under way.
    decision = decision.unless_held(registry.held_version())
    if decision.promoted:
        registering.crown(run.store, job.name, number)
    noting = info if decision.promoted else warning
    service = [noting("decision", decision.sentence(number)), *challenged.notes]
    fit = version.card.fit_in_words()
    scores = "; its scores come from before it saw the test rows" if served.is_refitted else ""
    service.append(info("fit", f"Version {number} is {fit}{scores}."))
    service += _threshold_note(outcome, served)
    champion = number if decision.promoted else decision.champion
    return Registered(number, champion, decision, service, served)


def _threshold_note(outcome: Outcome, served: Served) -> list[Note]:
    metric = served.metric
    if served.threshold in (None, 0.5) or metric.positive is None:
        return []
    label = outcome.data.labels[metric.positive]
    text = f'It predicts "{label}" from a probability of {served.threshold:.3g}.'
    return [info("threshold", text)]
