"""From a grid to a table: titles, units, totals and empty rows are taken out, with notes."""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from foldwise.errors import InputError, counted
from foldwise.io.delimited import too_many_cells
from foldwise.io.header import TOP_ROWS, Evidence, find_header, sample_of, weigh
from foldwise.io.table import Table, lines_of, unique_names
from foldwise.notes import info, warning

_TOTAL = r"(?i)\s*((grand |sub-?)?totals?|sum|summe|gesamt|合\s*计|总\s*计|小\s*计|合計)[:：]?\s*"
_FOOTNOTE = re.compile(r"(?i)[#*]\s|(source|notes?|注|备注|说明|.{0,2}来源)\s*[:：]")
_RULE = r"\s*(?:[-=_:+|]{3,})?\s*"


def lay_out(
    grid: pd.DataFrame,
    origin: str,
    known: Collection[str],
    header: bool | None,
    widths: pd.Series | None = None,
) -> Table:
    """`widths`, for text files, is the number of cells that each line had."""
    filled = grid.apply(lambda cells: cells.str.strip() != "")
    empty = grid.index.to_numpy() > 0
    for _, cells in grid.items():
        empty[empty] = cells[empty].str.fullmatch(_RULE).to_numpy(bool)
    if widths is not None and grid.shape[1] == 1:
        # In a file of one column, "" is how a blank cell is written.
        empty &= filled.any(axis=1).to_numpy() | ~filled.any(axis=1).cummax().to_numpy()
    gaps = grid.index[empty]
    grid = grid[~empty]
    filled = filled[~empty]
    if grid.empty:
        raise InputError(f"{origin} is empty.")
    grid = grid.loc[:, filled.any()]
    sample = sample_of(grid)
    evidence = weigh(sample)
    position, start = find_header(evidence, sample.index, known, header)
    lines = grid.index
    dropped = {"above the table": lines[: start if position is None else position]}
    end = start
    while position is not None and end < min(start + 2, TOP_ROWS, len(sample) - 1):
        if not evidence.is_caption(end):
            break
        end += 1
    dropped["of units or captions under the header"] = lines[start:end]
    body = grid.iloc[end:]
    dropped["of totals"] = _totals(body, evidence.typed)
    dropped["of notes under the table"] = _footnotes(evidence, sample.index).intersection(
        body.index
    )
    if position is not None:
        same = body[body.iloc[:, 0] == grid.iloc[position, 0]]
        dropped["repeating the header"] = same.index[(same == grid.iloc[position]).all(axis=1)]
    body = body.drop(index=np.concatenate(list(dropped.values())), errors="ignore")
    if len(body):
        dropped["without a value"] = gaps[(gaps > body.index[0]) & (gaps < body.index[-1])]
    notes = [
        info("rows_left_out", f"Left out {counted(len(found), 'row')} {what} ({lines_of(found)}).")
        for what, found in dropped.items()
        if len(found)
    ]
    spelt = pd.Series("", grid.columns) if position is None else grid.iloc[position]
    if widths is not None and len(body):
        named = None if position is None else int(widths[lines[position]])
        spelt, short = _aligned(spelt, filled.loc[body.index], widths[body.index], named, origin)
        if len(short):
            count = counted(len(short), "row")
            text = f"{count} ended early ({lines_of(short)}); the rest is read as blank."
            notes.append(warning("short_rows", text))
    used = (spelt.str.strip() != "") | filled.loc[body.index, grid.columns].any()
    names = unique_names(spelt[used])
    cells = body.loc[:, used]
    headers = {} if position is None else _as_pandas_names(names, spelt[used])
    table = Table(cells.set_axis(names, axis=1), origin, headers, tuple(notes))
    return replace(table, positions=tuple(cells.columns), width=filled.shape[1])


def _as_pandas_names(names: list[str], spelt: pd.Series) -> dict[str, str]:
    """A logged model's signature must match the frame that `pandas.read_csv` returns."""
    rows = zip(names, spelt.items(), spelt.duplicated(), strict=True)
    return {
        name: f"Unnamed: {position}" if not text else name if repeated else text
        for name, (position, text), repeated in rows
    }


def _aligned(
    spelt: pd.Series, filled: pd.DataFrame, widths: pd.Series, named: int | None, origin: str
) -> tuple[pd.Series, pd.Index]:
    """The header over its columns, and the lines that are too short. Longer ones are an error."""
    usual = int(widths.mode().max())
    width = named or usual
    beyond = filled.iloc[:, width:].any(axis=1)
    if beyond.all() and (widths == width + 1).all() and filled.shape[1] == len(spelt):
        # R writes row names without a name of their own.
        return spelt.shift(fill_value=""), widths.index[:0]
    if beyond.any():
        line = beyond.idxmax()
        raise too_many_cells(origin, line, widths[line], width)
    last_used = max(filled.columns[filled.any()], default=0)
    return spelt, widths.index[widths <= last_used]


def _totals(body: pd.DataFrame, typed: np.ndarray) -> pd.Index:
    found = body.index[:0]
    for position in range(min(3, body.shape[1]) if typed.any() else 0):
        rows = body[body.iloc[:, position].str.fullmatch(_TOTAL)]
        blank = rows.apply(lambda cells: cells.str.strip() == "").to_numpy(bool)
        others = ~typed & (np.arange(len(typed)) != position)
        # "Total" may be a level: a totals row is last, or leaves the other words out.
        bare = blank[:, others].all(axis=1) & (others.any() or typed[position])
        last = (rows.index >= body.index[-3:].min()) & (len(rows) == 1) & (position == 0)
        found = found.union(rows.index[(bare | last) & blank[:, :position].all(axis=1)])
    return found


def _footnotes(evidence: Evidence, lines: pd.Index) -> pd.Index:
    start = len(lines)
    while start > max(len(lines) - 5, 2) and evidence.texts.shape[1] > 1:
        first = evidence.texts[start - 1, 0]
        if evidence.filled[start - 1] > 1 or not first:
            break
        if not (evidence.is_caption(start - 1) or _FOOTNOTE.match(first)):
            break
        start -= 1
    return lines[start:]
