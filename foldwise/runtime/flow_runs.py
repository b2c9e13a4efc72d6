"""What Prefect records of a flow run: its name, its arguments and its result."""

from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar, cast

from prefect import Flow
from prefect.artifacts import create_markdown_artifact
from prefect.context import FlowRunContext
from prefect.logging import get_run_logger
from prefect.states import Completed
from prefect.utilities.annotations import opaque
from pydantic import BaseModel

from foldwise.keywords import errors_with_keywords
from foldwise.notes import dated
from foldwise.places import is_url
from foldwise.summary import plain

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
        errors_with_keywords()(function),
        name,
        flow_run_name=_run_name,
        persist_result=False,
        validate_parameters=False,
    )


def whole(value: Any) -> Any:
    """Spares Prefect a search for futures in every corner of a task's large argument."""
    return opaque(value)


def shown(value: R, message: str, markdown: str) -> R:
    """For a flow to return. Its caller gets the value, and Prefect's UI the two texts."""
    create_markdown_artifact(markdown, key="result", description=plain(message))
    # The UI opens on the log.
    get_run_logger().info("%s The tab Artifacts has the whole result.", message)
    return cast(R, Completed(message=message, data=value))


def scheduled_name() -> str:
    """The job and the time; but a run that a person started keeps the name that they gave it."""
    context = FlowRunContext.get()
    assert context and context.flow_run and context.parameters
    if context.flow_run.auto_scheduled:
        return dated(context.parameters["job"].name)
    return context.flow_run.name


def _run_name() -> str:
    from prefect.runtime import flow_run

    parameters = flow_run.parameters
    source = _described(parameters["source"])
    if isinstance(source, dict):
        return dated(source["name"])
    return dated(parameters.get("options", {}).get("name") or source)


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
