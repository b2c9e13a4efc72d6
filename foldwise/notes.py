"""What a run tells its user about the data and the result, as data."""

import logging
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

Severity = Literal["info", "warning"]
progress = logging.getLogger("foldwise")  # what a run says as it goes


@dataclass(frozen=True, repr=False)
class Note:
    """One thing that was dropped, recoded or doubted. Code looks at `code`, never inside `text`."""

    code: str
    severity: Severity
    column: str | None
    text: str

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"<{self.code}: {self.text}>"


def info(code: str, text: str, column: str | None = None) -> Note:
    """A note on something that was done, and needs no action."""
    return Note(code, "info", column, text)


def warning(code: str, text: str, column: str | None = None) -> Note:
    """A note on something that the user should check."""
    return Note(code, "warning", column, text)


def only(columns: list[str]) -> str | None:
    """The column of a note that may be about several."""
    return columns[0] if len(columns) == 1 else None


def dated(name: str) -> str:
    """The name of a run that starts now."""
    return f"{name} {datetime.now():%Y-%m-%d %H:%M:%S}"
