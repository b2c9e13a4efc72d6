"""Progress on standard error, results on standard output. Users' text is never markup."""

import json
import logging
import re
import shlex
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """A cell must not be able to send the terminal commands."""
    return _CONTROLS.sub("\ufffd", text)


def _console(stderr: bool = False) -> Any:
    from rich.console import Console

    # Jupyter sets FORCE_COLOR, which must not bring the spinner into a pipe.
    live = (sys.stderr if stderr else sys.stdout).isatty()
    plain: dict[str, Any] = {"markup": False, "emoji": False, "highlight": False}
    return Console(stderr=stderr, force_terminal=live, width=None if live else 160, **plain)


def say(text: str = "", style: str | None = None, stderr: bool = False) -> None:
    _console(stderr).print(printable(text), style=style, soft_wrap=True)


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2, ensure_ascii=False))


def print_table(
    lines: Sequence[Sequence[str]], numbers: Sequence[int] = (), bold: int = -1
) -> None:
    """The first line is the heading. Only the last column wraps."""
    from rich import box
    from rich.table import Table

    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for position, heading in enumerate(lines[0]):
        last = position == len(lines[0]) - 1
        side: Any = "right" if position in numbers else "left"
        table.add_column(heading, justify=side, no_wrap=not last, overflow="fold")
    for position, line in enumerate(lines[1:]):
        table.add_row(*map(printable, line), style="bold" if position == bold else None)
    _console().print(table)


def command(*words: str, workspace: Path) -> str:
    """A command to paste, which names the workspace unless it is the current folder."""
    elsewhere = [] if workspace.resolve() == Path.cwd() else ["--workspace", str(workspace)]
    words = ("foldwise", *words, *elsewhere)
    return " ".join(map(_quoted, words))


def _quoted(word: str) -> str:
    if sys.platform == "win32":  # cmd.exe knows no single quotes
        return word if re.fullmatch(r"[\w./:\\-]+", word) else f'"{word}"'
    return word if re.fullmatch(r"[\w./-]+", word) else shlex.quote(word)


@contextmanager
def progress_shown() -> Iterator[None]:
    """Information stays on the screen. Debug and passing messages only label the spinner."""
    from rich.text import Text

    from foldwise.runtime.startup import quiet_libraries

    quiet_libraries()
    console = _console(stderr=True)
    status = console.status("Starting")

    logger = logging.getLogger("foldwise")

    # A filter, since Prefect drops existing handlers when it is imported.
    def show(record: logging.LogRecord) -> bool:
        message = printable(record.getMessage())
        lasting = record.levelno >= logging.INFO
        passing = not lasting or hasattr(record, "passing")
        if passing:
            status.update(Text(message))
        if lasting and not (passing and console.is_terminal):
            console.print(message, soft_wrap=True)
        return lasting

    logger.setLevel(logging.DEBUG)
    logger.addFilter(show)
    try:
        with status:
            yield
    finally:
        logger.removeFilter(show)
