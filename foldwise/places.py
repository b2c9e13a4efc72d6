"""Where a table is, or goes: a path, a database URL, an example, or a variable that holds one."""

import os
import re
from pathlib import Path

from foldwise.errors import InputError, did_you_mean

EXAMPLES = ("iris", "wine", "cancer", "digits", "diabetes")
_URL = re.compile(r"[\w+]{2,}://")
_VARIABLE = re.compile(r"\$\{(\w+)\}|\$([A-Z_][A-Z0-9_]*)")


def is_url(source: str) -> bool:
    return _URL.match(source) is not None


def variable_of(place: str) -> str | None:
    """The environment variable that holds a source or destination, as in "${CHURN_URL}"."""
    match = _VARIABLE.fullmatch(place)
    return (match[1] or match[2]) if match else None


def resolved(place: str) -> str:
    """The path or URL itself, where a variable stands for it."""
    if (variable := variable_of(place)) is None:
        return place
    if not os.environ.get(variable):
        raise InputError(f"The job names ${variable}, which is not set.")
    return os.environ[variable]


def located(place: str, folder: Path) -> str:
    """A path or a SQLite URL that no longer depends on the current folder."""
    if relative := re.fullmatch(r"sqlite:///(?![/:]|\w:)(.+)", place):
        return f"sqlite:///{(folder / relative[1]).absolute()}"
    if variable_of(place) or is_url(place):
        return place
    return str((folder / Path(place).expanduser()).absolute())


def missing_file(path: Path) -> InputError:
    """The error for a path that is not a file, with the nearest one that is."""
    if path.is_dir():
        return InputError(f"{path} is a folder. Name a file in it.")
    nearby = [entry.name for entry in path.parent.glob("*") if entry.is_file()]
    hint = did_you_mean(path.name, [*nearby, *EXAMPLES]) or "Check the path."
    return InputError(f"No file {path}. {hint}")
