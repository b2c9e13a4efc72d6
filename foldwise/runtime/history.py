"""Keeps Prefect's record of runs true."""

from contextlib import suppress
from typing import Any

import httpx
from prefect.client.orchestration import SyncPrefectClient, get_client
from prefect.client.schemas.filters import FlowFilter, FlowRunFilter, TaskRunFilter
from prefect.client.schemas.sorting import FlowRunSort
from prefect.events.worker import EventsWorker
from prefect.exceptions import PrefectException
from prefect.logging.handlers import APILogWorker
from prefect.states import Crashed

from foldwise.runtime import processes

OWNER = "owner:"
UNFINISHED: Any = {"type": {"any_": ["RUNNING", "PENDING", "CANCELLING"]}}
SERVER_ERRORS = (httpx.HTTPError, PrefectException)


def crash(client: SyncPrefectClient, run_id: Any) -> None:
    state: Any = Crashed(message="Its process ended without a word.")
    own: Any = {"any_": [run_id]}
    tasks = TaskRunFilter(state=UNFINISHED)
    for task in client.read_task_runs(flow_run_filter=FlowRunFilter(id=own), task_run_filter=tasks):
        client.set_task_run_state(task.id, state, force=True)
    client.set_flow_run_state(run_id, state, force=True)


def end_abandoned_runs() -> None:
    ours: Any = {"any_": ["foldwise", "foldwise-predict"]}
    with get_client(sync_client=True) as client:
        running = FlowRunFilter(state=UNFINISHED)
        for run in client.read_flow_runs(
            flow_filter=FlowFilter(name=ours), flow_run_filter=running
        ):
            if any(processes.is_abandoned(tag.removeprefix(OWNER)) for tag in run.tags):
                crash(client, run.id)


def flush(tag: str, last_task: str | None) -> None:
    """Tasks report through events, which the server stores a moment later."""
    with suppress(*SERVER_ERRORS), get_client(sync_client=True) as client:
        EventsWorker.drain_all(timeout=5)
        APILogWorker.drain_all(timeout=5)
        tagged: Any = {"all_": [tag]}
        order = FlowRunSort.START_TIME_DESC
        runs = client.read_flow_runs(
            flow_run_filter=FlowRunFilter(tags=tagged), sort=order, limit=1
        )
        newest: Any = {"any_": [run.id for run in runs]}

        def stored() -> bool:
            tasks = client.read_task_runs(flow_run_filter=FlowRunFilter(id=newest))
            states = {task.name: task.state for task in tasks if task.state}
            ended = all(state.is_final() for state in states.values())
            failed = any(state.is_failed() for state in states.values())
            return ended and (last_task in states if last_task else failed)

        processes.wait_until(stored, 10 if last_task else 2)
