"""JSON Lines: an object on each line."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pandas as pd

from foldwise.errors import InputError
from foldwise.io.limits import check_limit
from foldwise.io.table import Table, from_objects


def _is_remark(line: str) -> bool:
    """A blank line, a comment, or the fence of a block that was pasted as Markdown."""
    return not line.strip() or line.lstrip().startswith(("#", "//", "```"))


def are_json_lines(lines: list[str]) -> bool:
    first = next((line.strip() for line in lines if not _is_remark(line)), "")
    return first.startswith('{"') or (first.startswith("{") and first.endswith("}"))


def json_parts(chunks: Iterator[list[str]], origin: str) -> Iterator[Table]:
    """A table for each chunk of lines, with all the keys that have come so far."""
    keys: dict[str, Any] = {}
    number = 1
    lines = next(chunks)
    while lines:
        records = {}
        for place, line in enumerate(lines, number):
            if not _is_remark(line):
                records[place] = _record(line, place, origin)
                keys |= records[place]
                check_limit("columns", len(keys), origin)
        frame = pd.DataFrame(list(records.values()), columns=list(keys), dtype=object)
        table = from_objects(frame, origin)
        is_first = number == 1
        number += len(lines)
        lines = next(chunks, [])
        cells = table.cells.set_axis(pd.Index(list(records), dtype=int))
        yield replace(table, cells=cells, is_whole=is_first and not lines)


def _record(line: str, number: int, origin: str) -> dict[str, Any]:
    try:
        return _flat({**json.loads(line)})
    except (ValueError, TypeError, RecursionError):
        raise InputError(f"Line {number} of {origin} is not a JSON object.") from None


def _flat(record: dict[str, Any]) -> dict[str, Any]:
    """An inner object's keys become columns such as flat.area."""
    flat: dict[str, Any] = {}
    for key, value in record.items():
        if isinstance(value, dict):
            flat |= {f"{key}.{inner}": cell for inner, cell in _flat(value).items()}
        else:
            flat[key] = value
    return flat
