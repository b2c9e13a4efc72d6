"""Runs units of work in the calling thread, for tasks that were given no workers."""

import threading
from collections.abc import Sequence
from typing import Any

from threadpoolctl import threadpool_limits

from foldwise.workers.work import Call

# A unit changes the process's thread limits and warning filters while it runs.
_ONE_AT_A_TIME = threading.Lock()


class Inline:
    """An `Executor` that can't stop a fit, and so keeps no deadline."""

    count = 1
    threads = 1

    def __init__(self) -> None:
        self._shared: dict[str, Any] = {}

    def share(self, key: str, value: Any) -> None:
        self._shared[key] = value

    def run(self, calls: Sequence[Call], deadline: float | None = None) -> list[Any]:
        with _ONE_AT_A_TIME, threadpool_limits(1):
            return [self._perform(call) for call in calls]

    def _perform(self, call: Call) -> Any:
        return call.function(*(self._shared[key] for key in call.shared), *call.arguments)
