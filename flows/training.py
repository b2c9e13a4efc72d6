"""The main job."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from filelock import Timeout
from prefect import flow
from prefect.client.schemas.objects import State
from prefect.states import Cancelled

from foldwise.errors import counted, one_line
from foldwise.job import Job
from foldwise.result import Result
from foldwise.runtime.startup import end_with_parent, quiet_libraries
from foldwise.search.race import Race
from foldwise.tasks.bag_of_words import bag_of_words
from foldwise.tasks.challenge import challenge
from foldwise.tasks.cross_validate import cross_validate
from foldwise.tasks.evaluate import evaluate
from foldwise.tasks.execution import Execution
from foldwise.tasks.load import load
from foldwise.tasks.normalize import normalize
from foldwise.tasks.rank import rank
from foldwise.tasks.recall import recall
from foldwise.tasks.register import register
from foldwise.tasks.report import report
from foldwise.tasks.split import split
from foldwise.tasks.stage import progress
from foldwise.tasks.train import train
from foldwise.tasks.validate import accept, validate
from foldwise.tracking.store import explained
from foldwise.workers.pool import Resources, prepared, resources_for
from foldwise.workspace import Workspace


def _stages(execution: Execution, unattended: bool) -> Result:
    job = execution.job
    table = _done(load.submit(execution, unattended))
    validated = _done(validate.submit(execution, table))
    if not (job.force or job.relearn) and (earlier := recall.submit(execution, validated).result()):
        return earlier
    study = _done(split.submit(execution, validated))
    validation = _done(accept.submit(execution, validated, study))
    study = _done(normalize.submit(execution, study))
    study = _done(bag_of_words.submit(study))
    entries = _compare(execution, study)
    outcome = _done(rank.submit(study, entries))
    challenged = _done(challenge.submit(execution, validated, outcome))
    registered = _done(register.submit(execution, validated, outcome, challenged))
    return report.submit(execution, validated, validation, outcome, registered).result()


def _compare(execution: Execution, study: Any) -> list[Any]:
    """Three tasks for each algorithm; the futures of the last."""
    algorithms = study.result().algorithms
    waves = study.result().waves()
    if execution.job.search == "race" and execution.job.budget is None:
        execution.race = Race(algorithm.name for algorithm in algorithms)
    progress.info(f"Comparing {counted(len(algorithms), 'algorithm')}.")
    entries = {}
    for wave in waves:
        tunings = {
            one.name: _for(one.name, cross_validate).submit(execution, study, one) for one in wave
        }
        # Recording a model holds the interpreter, which would leave searching workers waiting.
        for tuning in tunings.values() if execution.job.budget is None else ():
            _done(tuning)
        trained = {name: _for(name, train).submit(study, tunings[name]) for name in tunings}
        for name, entry in trained.items():
            entries[name] = _for(name, evaluate).submit(execution, study, entry)
        for step in (*tunings.values(), *trained.values(), *entries.values()):
            _done(step)
    return [entries[algorithm.name] for algorithm in algorithms]


def _done(future: Any) -> Any:
    """Raises what the task raised. Passing the future on is what links tasks in Prefect's graph."""
    future.result()
    return future


def _for(algorithm: str, stage: Any) -> Any:
    return stage.with_options(task_run_name=f"{stage.name} {algorithm}")


@contextmanager
def _execution(job: Job, workspace: Workspace, resources: Resources) -> Iterator[Execution]:
    with explained():
        execution = Execution(
            job, workspace, resources.workers, resources.scratch, resources.started
        )
        try:
            yield execution
        except BaseException as error:
            execution.abandon(error)
            raise
        if execution.executor:
            execution.executor.discard()


@flow(name="foldwise", flow_run_name="{job.name}", persist_result=False)
def training(job: Job, workspace: str) -> Result | State[Any]:
    """From a table to compared, tracked and registered models."""
    folder = Workspace.at(workspace)
    if resources := prepared.get():
        with _execution(job, folder, resources) as execution:
            return _stages(execution, unattended=False)
    return _scheduled(job, folder)


def _scheduled(job: Job, workspace: Workspace) -> Result | State[Any]:
    """In a process that `foldwise schedule` started, whose output is the service's log."""

    def tell(text: str) -> None:
        print(f"{datetime.now():%Y-%m-%d %H:%M:%S} {job.name}: {text}", file=sys.stderr, flush=True)

    quiet_libraries()
    end_with_parent()
    try:
        with (
            workspace.lock(f"job-{job.name}").acquire(blocking=False),
            resources_for(job, workspace, time.monotonic()) as resources,
            _execution(job, workspace, resources) as execution,
        ):
            result = _stages(execution, unattended=True)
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
