"""What a run's winner will store as a version."""

from dataclasses import asdict

from foldwise.champion.card import Card, purpose_of
from foldwise.champion.memory import Memory
from foldwise.evaluation.outcome import Outcome
from foldwise.finishing.serving import Served
from foldwise.job import Job


def describe(job: Job, outcome: Outcome, served: Served) -> tuple[Card, Memory]:
    """Its card, as yet without MLflow's ids, and the rows that it has met."""
    ranking = outcome.ranking
    winner = ranking.winner
    metric = outcome.metric
    labels = outcome.data.labels
    card = Card(
        run_id="",
        algorithm=winner.name,
        metric=metric.name,
        cv_mean=winner.cv[metric.name],
        test_score=winner.test.get(metric.name),
        test_interval=ranking.interval_ends,
        beats_baseline=ranking.beats_baseline,
        rows=len(outcome.data.y),
        task=outcome.data.task,
        explicit_task=job.task,
        purpose=purpose_of(job, outcome.data),
        model_id="",
        scored_model_id="",
        refitted=served.is_refitted,
        parts=list(map(asdict, served.parts)),
        threshold=served.threshold,
        positive=str(labels[metric.positive]) if labels and metric.positive is not None else None,
        miss_cost=metric.miss_cost,
        promise=served.promise(),
    )
    return card, Memory.of(outcome.split).with_answers(served.rows, served.honest.predicted)
