"""Messages name the command line's options. For Python callers, this makes them keywords."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from foldwise.errors import FoldwiseError
from foldwise.option_help import HELP

_SWITCHES = ("relearn", "force", "no_promote", "no_check", "header")
_CHOICES = "point|comma|day-first|month-first|classification|regression|race|exhaustive|loo"
_QUOTED = '"[^"]*"'
_VALUE = rf"{_QUOTED}|[0-9]+(?:\.[0-9]+)?\b|(?:{_CHOICES})\b"
# An option with any value, and its repeats. What else stands in quotes is the user's own text.
_OPTION = re.compile(
    rf"{_QUOTED}|(?<![\w-])--([a-z]+(?:-[a-z]+)*)( (?:{_VALUE})(?: --\1 {_QUOTED})*)?"
)


def as_keywords(text: str) -> str:
    """The text with its options as Python writes them.

    >>> as_keywords('Add --ignore "a" --ignore "b", or --relearn with --test-size 0.')
    'Add ignore=["a", "b"], or relearn=True with test_size=0.'
    """
    return _OPTION.sub(_keyword, text)


def _keyword(match: re.Match[str]) -> str:
    key = (match[1] or "").replace("-", "_")
    rest = match[2] or ""
    if key == "no_header":
        return f"header=False{rest}"
    if key in _SWITCHES:
        return f"{key}=True{rest}"
    if key not in (*HELP, "workspace"):
        return match[0]
    values = [f'"{one}"' if one[0].isalpha() else one for one in re.findall(_VALUE, rest)]
    return f"{key}=[{', '.join(values)}]" if values[1:] else f"{key}={''.join(values)}"


@contextmanager
def errors_with_keywords() -> Iterator[None]:
    """Our errors read as Python's. The command line prints their `message`, which stays."""
    try:
        yield
    except FoldwiseError as error:
        error.args = (as_keywords(error.message),)
        raise
