"""The flows as deployments, which `foldwise schedule` starts in processes of their own."""

import sys
from collections.abc import Callable
from datetime import datetime
from typing import Any, TypeVar

from filelock import Timeout
from prefect import flow
from prefect.client.schemas.objects import State
from prefect.states import Cancelled

from foldwise.errors import one_line
from foldwise.flows.scoring import predict_stages, with_batch
from foldwise.flows.training import run_stages, with_result
from foldwise.job import Job
from foldwise.notes import progress
from foldwise.predicting.monitoring import Watched
from foldwise.result import Result
from foldwise.runtime.disk import full_disk_named
from foldwise.runtime.flow_runs import scheduled_name
from foldwise.runtime.startup import end_with_parent, quiet_libraries
from foldwise.workers.start import started
from foldwise.workspace import Workspace

Outcome = TypeVar("Outcome")


@flow(name="foldwise", flow_run_name=scheduled_name, persist_result=False)
def retrain(job: Job, workspace: str) -> Result | State[Any]:
    """From a table to compared, tracked and registered models.

    Args:
        job: The job file's keys. A change here holds for this run only.
        workspace: The folder that keeps the job's runs and models.
    """
    folder = Workspace.at(workspace)

    def work() -> Result:
        with started(job, folder, unattended=True) as start:
            return run_stages(job, folder, start)

    outcome = _unattended(job, folder, work, lambda result: " ".join(result.service))
    return outcome if isinstance(outcome, State) else with_result(outcome)


@flow(name="foldwise-predict", flow_run_name=scheduled_name, persist_result=False)
def predict(job: Job, workspace: str) -> Watched | State[Any]:
    """From new rows to a file or table of the champion's predictions.

    Args:
        job: The job file's keys, of which only name and predict count here.
        workspace: The folder that keeps the job's runs and models.
    """
    folder = Workspace.at(workspace)

    def work() -> Watched:
        with folder.lock(f"predict-{job.name}").acquire(blocking=False):
            return predict_stages(job, folder, unattended=True)

    outcome = _unattended(job, folder, work, Watched.sentence)
    return outcome if isinstance(outcome, State) else with_batch(outcome)


def _unattended(
    job: Job, workspace: Workspace, work: Callable[[], Outcome], summary: Callable[[Outcome], str]
) -> Outcome | State[Any]:
    """Does the work, and prints one line: this process's output is the service's log."""

    def tell(text: str) -> None:
        print(f"{datetime.now():%Y-%m-%d %H:%M:%S} {job.name}: {text}", file=sys.stderr, flush=True)

    quiet_libraries()
    end_with_parent()
    try:
        with full_disk_named(workspace.root):
            outcome = work()
    except Timeout:
        tell("still running from an earlier start.")
        return Cancelled(message=f"{job.name} is still running from an earlier start.")
    except Exception as error:
        tell(f"failed. {one_line(error)}.")
        raise
    progress.info(summary(outcome))
    tell(summary(outcome))
    return outcome
