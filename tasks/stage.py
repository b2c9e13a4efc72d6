"""What all tasks have in common."""

from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from prefect import Task, task
from prefect.cache_policies import NO_CACHE

from foldwise.algorithms.own import default_name
from foldwise.keywords import errors_with_keywords

P = ParamSpec("P")
R = TypeVar("R")


def stage(name: str, subject: str | None = None) -> Callable[[Callable[P, R]], Task[P, R]]:
    """Makes a function a task. `subject` is the parameter whose algorithm names each task run."""

    def run_name(parameters: dict[str, Any]) -> str:
        return f"{name} {_name_of(parameters[subject])}" if subject else name

    # Prefect would hash every table to cache it; units of work have their own cache.
    naming: Any = run_name
    as_task = task(name=name, task_run_name=naming, cache_policy=NO_CACHE, persist_result=False)
    return lambda function: as_task(errors_with_keywords()(function))


def _name_of(algorithm: Any) -> str:
    if isinstance(algorithm, str):
        return algorithm.partition("=")[0]
    if isinstance(algorithm, tuple):
        return str(algorithm[0])
    return getattr(algorithm, "name", None) or default_name(algorithm, ())
