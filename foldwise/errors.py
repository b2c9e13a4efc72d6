"""Errors that users see. Each says what is wrong, where, and what to do."""

import difflib
import re
from collections.abc import Iterable


class FoldwiseError(Exception):
    """The base of every error that foldwise explains."""

    exit_code = 1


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
    return without_passwords(text)[:400].rstrip(".")
