"""Errors that users see. Each says what is wrong, where, and what to do."""

import difflib
import re
import sys
from collections.abc import Iterable

_LONGEST_WINDOWS_PATH = 248  # for a folder, unless long paths are turned on


class FoldwiseError(Exception):
    """The base of every error that foldwise explains."""

    exit_code = 1

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.message = message  # in the command line's words


class RunError(FoldwiseError):
    """The run failed."""


class InputError(FoldwiseError):
    """The input or the options can't be used."""

    exit_code = 2


class DataError(FoldwiseError):
    """The data failed its expectations."""

    exit_code = 3


def quoted(names: Iterable[object], most: int = 8) -> str:
    """Names for a message: "a", "b" and 3 more."""
    shown = [f'"{name}"' for name in names]
    rest = f" and {len(shown) - most} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + rest


def counted(number: int, noun: str) -> str:
    """A count with its noun: 1 row, 2,000 rows."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def did_you_mean(word: str, choices: Iterable[str]) -> str | None:
    """A question that names the nearest match to a misspelt word, if one is near."""
    by_lower = {choice.lower(): choice for choice in choices}
    near = difflib.get_close_matches(word.lower().strip(), by_lower, n=1)
    return f'Did you mean "{by_lower[near[0]]}"?' if near else None


def suggestion(word: str, choices: Iterable[str]) -> str:
    """The nearest match to a misspelt word, or else the choices."""
    choices = list(choices)
    if not choices:
        return ""
    return did_you_mean(word, choices) or f"Choose from {quoted(choices, most=24)}."


def without_passwords(text: str) -> str:
    """The text with the password of every URL in it masked."""
    text = re.sub(r"(://[^\s:/@]*:)\S*@", r"\1***@", text)
    return re.sub(r"(?i)([?&;](?:\w*password|passwd|pwd)=)[^&;\s]*", r"\1***", text)


def one_line(error: BaseException) -> str:
    """A library's exception as a short reason."""
    text = " ".join(str(error).split()) or type(error).__name__
    reason = without_passwords(text)[:400].rstrip(".")
    paths = [str(getattr(error, key, "")) for key in ("filename", "filename2")]
    if sys.platform == "win32" and max(map(len, paths)) >= _LONGEST_WINDOWS_PATH:
        return f"{reason}. The path is too long for Windows: use a folder with a shorter one"
    return reason
