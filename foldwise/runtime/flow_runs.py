"""What Prefect records of a flow's arguments."""

from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from prefect import Flow
from prefect.utilities.annotations import opaque
from pydantic import BaseModel

from foldwise.job import is_url

P = ParamSpec("P")
R = TypeVar("R")


class _DescribedFlow(Flow[P, R]):
    def serialize_parameters(self, parameters: dict[str, Any]) -> dict[str, Any]:
        return {name: _described(value) for name, value in parameters.items()}


def described_flow(name: str) -> Callable[[Callable[P, R]], Flow[P, R]]:
    """Makes a function a flow whose record names tables and estimators, and holds no URL.

    Prefect's own record would hold a database URL as it is, and fails on a large DataFrame.
    """
    return lambda function: _DescribedFlow(
        function, name, flow_run_name=_run_name, persist_result=False, validate_parameters=False
    )


def whole(value: Any) -> Any:
    """Spares Prefect a search for futures in every corner of a task's large argument."""
    return opaque(value)


def _run_name() -> str:
    from prefect.runtime import flow_run

    parameters = flow_run.parameters
    source = _described(parameters["source"])
    if isinstance(source, dict):
        return str(source["name"])
    return str(parameters.get("options", {}).get("name") or source)


def _described(value: Any) -> Any:
    if isinstance(value, BaseModel):
        return _described(value.model_dump(mode="json"))
    if isinstance(value, dict):
        return {str(key): _described(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_described, value))
    if isinstance(value, str) or hasattr(value, "__fspath__"):
        return "<database URL>" if is_url(str(value)) else str(value)
    if value is None or isinstance(value, bool | int | float):
        return value
    return f"<{type(value).__name__}>"
