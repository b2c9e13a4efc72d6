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


def suggestion(word: str, choices: Iterable[str]) -> str:
    """The nearest match to a misspelt word, or else the choices."""
    by_lower = {choice.lower(): choice for choice in choices}
    if near := difflib.get_close_matches(word.lower().strip(), by_lower, n=1):
        return f'Did you mean "{by_lower[near[0]]}"?'
    return f"Choose from {quoted(by_lower.values(), most=24)}." if by_lower else ""


def without_passwords(text: str) -> str:
    """The text with the password of every URL in it masked."""
    text = re.sub(r"(://[^\s:/@]*:)\S*@", r"\1***@", text)
    return re.sub(r"(?i)([?&;](?:\w*password|passwd|pwd)=)[^&;\s]*", r"\1***", text)


def one_line(error: BaseException) -> str:
    """A library's exception as a short reason."""
    text = " ".join(str(error).split()) or type(error).__name__
    return without_passwords(text)[:400].rstrip(".")
