"""Options that several commands take."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option


def option(help_text: str, metavar: str, *names: str) -> Any:
    return Option(*names, help=help_text, metavar=metavar, show_default=False)


Name = Annotated[str, Argument(help="The job's name, as `run` printed it.", metavar="NAME")]
File = Annotated[Path, Argument(help="A table.", metavar="FILE")]
Source = Annotated[str, Argument(help="A table, or a database URL.", metavar="FILE")]
Query = Annotated[str | None, option("The SELECT to send to a database.", "SQL")]
Version = Annotated[int | None, option("Default: the champion.", "N")]
Folder = Annotated[
    Path, option("Where runs and suites are kept. Default: here.", "DIR", "--workspace")
]
Json = Annotated[bool, Option("--json", help="Print one JSON value.")]
Missing = Annotated[list[str] | None, option("A cell that means missing. Repeatable.", "TOKEN")]
Encoding = Annotated[str | None, option("The text's encoding. Default: detected.", "E")]
Sheet = Annotated[str | None, option("The sheet, by name or number.", "S")]
Header = Annotated[
    bool | None, Option("--header/--no-header", help="Whether a row names the columns.")
]
Decimal = Annotated[str | None, option("The decimal mark in cells like 1,234.", "point|comma")]
Dates = Annotated[str | None, option("How to read 01/02/2024.", "day-first|month-first")]


def given(**options: Any) -> dict[str, Any]:
    """Only what was typed, so that the rest comes from the job file or the defaults."""
    return {key: value for key, value in options.items() if value is not None and value != []}
