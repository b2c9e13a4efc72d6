"""Options that several commands take."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from foldwise.option_help import HELP


def option(help_text: str, metavar: str, *names: str) -> Any:
    return Option(*names, help=help_text, metavar=metavar, show_default=False)


def of_job(key: str, metavar: str, repeatable: bool = False) -> Any:
    """An option that is also a key of job files."""
    help_text = f"{HELP[key]} Repeatable." if repeatable else HELP[key]
    return option(help_text, metavar, f"--{key.replace('_', '-')}")


def switch(key: str) -> Any:
    return Option(f"--{key.replace('_', '-')}", help=HELP[key])


Name = Annotated[str, Argument(help="The job's name, as `run` printed it.", metavar="NAME")]
File = Annotated[Path, Argument(help="A table.", metavar="FILE")]
Source = Annotated[str, Argument(help="A table, or a database URL.", metavar="FILE")]
Query = Annotated[str | None, of_job("query", "SQL")]
Version = Annotated[int | None, of_job("version", "N")]
Folder = Annotated[
    Path, option("Where runs and suites are kept. Default: here.", "DIR", "--workspace")
]
Json = Annotated[bool, Option("--json", help="Print one JSON value.")]
Missing = Annotated[list[str] | None, of_job("missing", "TOKEN", repeatable=True)]
Encoding = Annotated[str | None, of_job("encoding", "E")]
Sheet = Annotated[str | None, of_job("sheet", "S")]
Header = Annotated[bool | None, Option("--header/--no-header", help=HELP["header"])]
Decimal = Annotated[str | None, of_job("decimal", "point|comma")]
Dates = Annotated[str | None, of_job("dates", "day-first|month-first")]


def given(**options: Any) -> dict[str, Any]:
    """Only what was typed, so that the rest comes from the job file or the defaults."""
    return {key: value for key, value in options.items() if value is not None and value != []}
