"""The stages of a batch of predictions."""

from dataclasses import asdict, replace
from pathlib import Path

from foldwise.io.settling import read_settled
from foldwise.io.writing import Spool
from foldwise.job import PredictOptions
from foldwise.places import is_url, resolved
from foldwise.predicting.batch import Batch, predict_batch
from foldwise.predicting.destination import Destination
from foldwise.predicting.monitoring import Watched, watch
from foldwise.tasks.stage import stage
from foldwise.tracking.recording import Run, metric_key
from foldwise.tracking.registry import Registry


@stage("predict")
def predict(registry: Registry, options: PredictOptions, spool: Spool, unattended: bool) -> Batch:
    """Reads the rows, holds them to the suite, and puts their answers in the spool."""
    source = resolved(options.data)

    def attempt() -> Batch:
        spool.clear()
        return predict_batch(registry, source, options, spool.add)

    return attempt() if is_url(source) else read_settled(Path(source), attempt, unattended)


@stage("write")
def write(batch: Batch, spool: Spool, destination: Destination) -> Batch:
    """Writes all of the batch's answers, or none."""
    destination.write(spool)
    return batch


@stage("monitor")
def monitor(run: Run, batch: Batch, destination: Destination) -> Watched:
    """Logs the mix of predictions, the columns that drifted, and the score to expect."""
    watched = replace(watch(batch), out=str(destination), run_id=run.id)
    prefix = "share" if batch.model.labels else "prediction"
    metrics = {
        "rows": watched.rows,
        "drifted_columns": len(watched.drifted),
        f"expected_{watched.metric}": watched.expected_score,
        **{metric_key(f"{prefix}_{name}"): value for name, value in watched.mix.items()},
    }
    drifted = ", ".join(watched.drifted) or "-"
    run.log({"version": watched.version, "out": watched.out, "drifted": drifted}, metrics)
    run.log_json("batch.json", asdict(watched))
    return watched
