"""The main job as a deployment, which `foldwise schedule` starts in a process of its own."""

import sys
from datetime import datetime
from typing import Any

from filelock import Timeout
from prefect import flow
from prefect.client.schemas.objects import State
from prefect.states import Cancelled

from foldwise.errors import one_line
from foldwise.flows.training import run_stages
from foldwise.job import Job
from foldwise.notes import progress
from foldwise.result import Result
from foldwise.runtime.startup import end_with_parent, quiet_libraries
from foldwise.workers.start import started
from foldwise.workspace import Workspace


@flow(name="foldwise", flow_run_name="{job.name}", persist_result=False)
def retrain(job: Job, workspace: str) -> Result | State[Any]:
    """From a table to compared, tracked and registered models."""

    def tell(text: str) -> None:
        """This process's output is the service's log."""
        print(f"{datetime.now():%Y-%m-%d %H:%M:%S} {job.name}: {text}", file=sys.stderr, flush=True)

    quiet_libraries()
    end_with_parent()
    folder = Workspace.at(workspace)
    try:
        with started(job, folder, unattended=True) as start:
            result = run_stages(job, folder, start)
    except Timeout:
        tell("still running from an earlier start.")
        return Cancelled(message=f"{job.name} is still running from an earlier start.")
    except Exception as error:
        tell(f"failed. {one_line(error)}.")
        raise
    for sentence in (*result.verdict, *result.service):
        progress.info(sentence)
    tell(" ".join(result.service))
    return result
