"""Runs one job from this process: the quick checks, the server, then the flow."""

import logging
import time
from contextlib import ExitStack

from filelock import Timeout

from foldwise.actions.preflight import check_data, check_job
from foldwise.errors import RunError, one_line
from foldwise.job import Job
from foldwise.result import Result
from foldwise.runtime import processes
from foldwise.runtime.server import prefect_server
from foldwise.runtime.startup import check_server
from foldwise.workspace import Workspace

progress = logging.getLogger("foldwise")


def launch(job: Job, workspace: Workspace) -> Result:
    started = time.monotonic()
    job = job.without_secrets()
    progress.debug("Checking the options")
    check_job(job, workspace)
    check_server("MLFLOW_TRACKING_URI")
    progress.debug("Starting")
    with ExitStack() as stack:
        server = stack.enter_context(prefect_server(workspace))
        check_data(job, workspace)
        lock = workspace.lock(f"job-{job.name}")
        try:
            stack.enter_context(lock.acquire(blocking=False))
        except Timeout:
            progress.info(f"Waiting for another run of {job.name} to end.")
            stack.enter_context(lock)
        from foldwise.workers.pool import prepared, resources_for

        prepared.set(stack.enter_context(resources_for(job, workspace, started)))
        from prefect import tags

        from foldwise.flows.training import training
        from foldwise.runtime import history

        # Importing Prefect resets the level of the loggers that it forwards.
        progress.setLevel(logging.DEBUG)
        server.wait()
        tag = history.OWNER + processes.owner()
        last_task = None
        try:
            history.end_abandoned_runs()
            with tags(tag):
                result = training(job, str(workspace.root))
            assert isinstance(result, Result)
            last_task = "report" if result.status == "trained" else "recall"
            return result
        except history.SERVER_ERRORS as error:
            raise RunError(
                f"Prefect's server failed: {one_line(error)}. Run the command again; "
                "finished work is kept."
            ) from None
        finally:
            history.flush(tag, last_task)
