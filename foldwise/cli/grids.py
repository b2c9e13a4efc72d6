"""Reads the values of `--grid`."""

import re
from typing import Any

from foldwise.errors import InputError

# A value is in brackets, in quotes, or runs to the next comma.
_VALUE = re.compile(r"""\s*(\([^()]*\)|\[[^][]*\]|"[^"]*"|'[^']*'|[^][(),]*?)\s*(?:,|$)""")


def parse_grid(entries: list[str]) -> dict[str, dict[str, list[Any]]]:
    """The grids, by algorithm and key. A value that holds commas goes in brackets or quotes.

    >>> parse_grid(["mlp.hidden_layer_sizes=(32,16),8"])
    {'mlp': {'hidden_layer_sizes': [(32, 16), 8]}}
    """
    grid: dict[str, dict[str, list[Any]]] = {}
    for entry in entries:
        path, _, text = entry.partition("=")
        algorithm, _, key = (part.strip() for part in path.partition("."))
        values = _values(text)
        if not (algorithm and key and values):
            raise InputError(
                f'--grid can\'t be "{entry}". Write it like knn.n_neighbors=3,5,9, or for values '
                'that hold commas, like "mlp.hidden_layer_sizes=(32,16),(64,)".'
            )
        grid.setdefault(algorithm, {})[key] = values
    return grid


def _values(text: str) -> list[Any]:
    """The values between commas; none if a bracket is left open."""
    words = []
    position = 0
    while position < len(text):
        match = _VALUE.match(text, position)
        if match is None:
            return []
        words.append(match[1])
        position = match.end()
    return [_value(word) for word in words if word]


def _value(word: str) -> Any:
    if word[0] in "([":
        return tuple(_values(word[1:-1]))
    if word[0] in "\"'":
        return word.strip(word[0])
    for kind in (int, float):
        try:
            return kind(word)
        except ValueError:
            continue
    return {"true": True, "false": False, "none": None}.get(word.lower(), word)
