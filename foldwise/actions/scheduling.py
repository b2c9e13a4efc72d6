"""Serves a Prefect deployment for each job's training, and one for its predictions."""

import asyncio
import os
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

import psutil
from prefect.client.orchestration import SyncPrefectClient, get_client
from prefect.client.schemas.filters import DeploymentFilter, FlowRunFilter
from prefect.client.schemas.sorting import FlowRunSort
from prefect.exceptions import ObjectNotFound
from prefect.runner import Runner
from prefect.schedules import Cron
from prefect.types.entrypoint import EntrypointType

from foldwise.flows.scheduled import predict, retrain
from foldwise.job import Job
from foldwise.notes import dated, progress
from foldwise.runtime import history, processes
from foldwise.runtime.startup import PARENT
from foldwise.runtime.timetable import crons_of, next_times, zone_of
from foldwise.workspace import Workspace

_FLOWS: dict[str, Any] = {"train": retrain, "predict": predict}


def _missed_a_slot(client: SyncPrefectClient, job: Job, part: str) -> bool:
    """Clears what an earlier `foldwise schedule` left, or Prefect would replay every slot."""
    try:
        deployment = client.read_deployment_by_name(f"{_FLOWS[part].name}/{job.name}")
    except ObjectNotFound:
        return False
    own: Any = {"any_": [deployment.id]}

    def runs(state: Any, **options: Any) -> list[Any]:
        return client.read_flow_runs(
            deployment_filter=DeploymentFilter(id=own),
            flow_run_filter=FlowRunFilter(state=state),
            **options,
        )

    while waiting := runs({"type": {"any_": ["SCHEDULED"]}}):
        for run in waiting:
            client.delete_flow_run(run.id)
    for run in runs(history.UNFINISHED):
        history.crash(client, run.id)
    ended = {"type": {"any_": ["COMPLETED", "FAILED"]}}
    last = runs(ended, sort=FlowRunSort.EXPECTED_START_TIME_DESC, limit=1)
    since = last[0].expected_start_time if last else deployment.created
    return since is not None and next_times(job, crons_of(job)[part], since, 1)[0] <= datetime.now(
        UTC
    )


def deploy(jobs: Sequence[Job], workspace: Workspace) -> Runner:
    os.environ[PARENT] = processes.token_of()
    # The user's own folder may hold a `flows` or a `foldwise` that must not be imported.
    os.environ["PYTHONSAFEPATH"] = "1"
    history.end_abandoned_runs()
    parts = [(job, part) for job in jobs for part in crons_of(job)]
    runner = Runner("foldwise", query_seconds=3, prefetch_seconds=0)
    with get_client(sync_client=True) as client:
        for job, part in parts:
            missed = _missed_a_slot(client, job, part)
            deployment = _FLOWS[part].to_deployment(
                job.name,
                schedule=Cron(crons_of(job)[part], timezone=zone_of(job).key),
                paused=False,
                parameters={"job": job.model_dump(mode="json"), "workspace": str(workspace.root)},
                entrypoint_type=EntrypointType.MODULE_PATH,
            )
            deployment_id: Any = runner.add_deployment(deployment)
            if missed:
                progress.info(
                    f"{job.name} missed its time while nothing served it: running once now."
                )
                client.create_flow_run_from_deployment(deployment_id, name=dated(job.name))
    return runner


def serve(runner: Runner, spared: str | None) -> None:
    """Until stopped. Runs that are under way end with it; `spared` is the server's token."""
    try:
        asyncio.run(runner.start())
    finally:
        children = psutil.Process().children()
        processes.end(
            [child for child in children if str(child.pid) != (spared or "").split("-")[0]]
        )
