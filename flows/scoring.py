"""A job's [predict] section: from new rows to a file or table of predictions."""

import os
from datetime import datetime
from typing import Any

from foldwise.io.writing import spooling
from foldwise.job import Job
from foldwise.predicting.destination import Destination
from foldwise.predicting.monitoring import Watched
from foldwise.python_jobs import job_for
from foldwise.runtime.flow_runs import described_flow, shown, whole
from foldwise.runtime.timetable import zone_of
from foldwise.summary import listed
from foldwise.tasks import predictions
from foldwise.tracking.reader import explained
from foldwise.tracking.recording import batch_run
from foldwise.tracking.registry import Registry
from foldwise.tracking.store import Store
from foldwise.workspace import Workspace


@described_flow("foldwise-predict")
def predict(source: Any, *, workspace: str | os.PathLike[str] = ".") -> Watched:
    """Runs the [predict] section of a job file once, and records the batch in MLflow."""
    job = job_for(source, {}).without_secrets()
    folder = Workspace.at(workspace)
    with folder.lock(f"predict-{job.name}"):
        return with_batch(predict_stages(job, folder))


def with_batch(watched: Watched) -> Watched:
    """Ends a flow so that Prefect's UI shows what was written."""
    return shown(watched, watched.sentence(), listed([watched.sentence(), *watched.notes]))


def predict_stages(job: Job, workspace: Workspace, unattended: bool = False) -> Watched:
    """The stages, in order."""
    options = job.batch()
    destination = Destination.of(options, datetime.now(zone_of(job)).date())
    assert destination
    with explained(), spooling() as spool:
        store = Store(workspace)
        registry = Registry(store, job.name)
        registry.require()
        with batch_run(store, job.name) as run:
            batch = predictions.predict(registry, options, spool, unattended)
            written = predictions.write(whole(batch), spool, destination)
            return predictions.monitor(run, whole(written), destination)
