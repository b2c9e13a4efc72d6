"""The unit of work, and what the learning code expects of whatever runs it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol


@dataclass(frozen=True)
class Call:
    """`function(*shared values, *arguments)`: pure and picklable."""

    label: str  # equal labels in one run mean equal results
    function: Callable[..., Any]
    shared: tuple[str, ...]
    arguments: tuple[Any, ...]
    priority: int = 0  # lower goes first


@dataclass(frozen=True)
class Failure:
    """Stands for a result that never came."""

    reason: str
    out_of_time: bool = False
    is_pointless: bool = False  # it was left undone, as it could not have been the best


OUT_OF_TIME = Failure("the time budget ran out", out_of_time=True)


class Executor(Protocol):
    """Runs calls: in this thread, in local processes, or on Dask."""

    @property
    def count(self) -> int:
        """How many calls can run at once."""

    @property
    def threads(self) -> int:
        """How many threads one long call may use."""

    def share(self, key: str, value: Any) -> None:
        """Makes a value available to later calls."""

    def run(self, calls: Sequence[Call], deadline: float | None = None) -> list[Any]:
        """Each call's result, or a `Failure`. The deadline is on `time.monotonic`'s clock."""
