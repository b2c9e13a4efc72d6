"""What all tasks have in common."""

import logging
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from prefect import Task, task
from prefect.cache_policies import NO_CACHE

P = ParamSpec("P")
R = TypeVar("R")
progress = logging.getLogger("foldwise")


def stage(name: str) -> Callable[[Callable[P, R]], Task[P, R]]:
    """Prefect would hash every table to cache it; units of work have their own cache."""
    return task(name=name, task_run_name=name, cache_policy=NO_CACHE, persist_result=False)
