"""From a grid to a table: titles, units, totals and empty rows are taken out, with notes."""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from foldwise.errors import InputError, counted
from foldwise.io.delimited import too_many_cells
from foldwise.io.header import TOP_ROWS, Evidence, find_header, sample_of, weigh
from foldwise.io.table import SPACE, Table, lines_of, unique_names
from foldwise.notes import Note, info, warning

_TOTAL_WORDS = f"(grand |sub-?)?totals?|sum|summe|gesamt|[合总小]{SPACE}*计|合計"
_TOTAL = f"(?i){SPACE}*({_TOTAL_WORDS})[:：]?{SPACE}*"
_FOOTNOTE = re.compile(r"(?i)[#*]\s|(source|notes?|注|备注|说明|.{0,2}来源)\s*[:：]")
_RULE = f"{SPACE}*(?:[-=_:+|]{{3,}})?{SPACE}*"


def lay_out(
    grid: pd.DataFrame,
    origin: str,
    known: Collection[str],
    header: bool | None,
    widths: pd.Series | None = None,
    every_row: bool = False,
) -> Table:
    """`widths`, for text files, is the number of cells that each line had.

    With `every_row`, as for rows to predict, nothing under the header is taken for a total or note.
    """
    filled = grid.apply(lambda cells: cells.str.strip() != "")
    empty = _are_empty(grid)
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
    if not every_row:
        dropped["of totals"] = _totals(body, evidence.typed)
        footnotes = _footnotes(evidence, sample.index)
        dropped["of notes under the table"] = footnotes.intersection(body.index)
    if position is not None:
        dropped["repeating the header"] = _repeats(body, grid.iloc[position])
    body = body.drop(index=np.concatenate(list(dropped.values())), errors="ignore")
    if len(body):
        dropped["without a value"] = gaps[(gaps > body.index[0]) & (gaps < body.index[-1])]
    notes = _left_out(dropped)
    spelt = pd.Series("", grid.columns) if position is None else grid.iloc[position]
    if widths is not None and len(body):
        named = None if position is None else int(widths[lines[position]])
        spelt, short = _aligned(spelt, filled.loc[body.index], widths[body.index], named, origin)
        notes += _ended_early(short)
    used = (spelt.str.strip() != "") | filled.loc[body.index, grid.columns].any()
    names = unique_names(spelt[used])
    cells = body.loc[:, used]
    headers = {} if position is None else _as_pandas_names(names, spelt[used])
    table = Table(cells.set_axis(names, axis=1), origin, headers, tuple(notes))
    return replace(table, positions=tuple(cells.columns), width=filled.shape[1])


def continued(head: Table, grid: pd.DataFrame, widths: pd.Series) -> Table:
    """Later rows of the file that `head` is the top of. Only empty ones and headers go."""
    empty = _are_empty(grid) & (grid.shape[1] > 1)
    beyond = grid.iloc[:, max(head.positions) + 1 :].apply(lambda cells: cells.str.strip() != "")
    if head.headers and (is_long := beyond.any(axis=1)).any():
        line = is_long.idxmax()
        raise too_many_cells(head.origin, line, widths[line], len(head.positions))
    if not head.headers:
        # A column that was empty in the head may be filled here.
        is_filled = grid.apply(lambda cells: (cells != "").any())
        positions = sorted({*head.positions, *grid.columns[is_filled]})
        names = unique_names([""] * len(positions))
        head = replace(head, cells=pd.DataFrame(columns=names), positions=tuple(positions))
    cells = grid.loc[~empty, list(head.positions)].set_axis(head.cells.columns, axis=1)
    dropped = {"without a value": grid.index[empty]}
    if head.headers:
        dropped["repeating the header"] = _repeats(cells, pd.Series(head.headers))
        cells = cells.drop(index=dropped["repeating the header"])
    short = cells.index[widths[cells.index] <= max(head.positions)]
    return replace(head, cells=cells, notes=(*_left_out(dropped), *_ended_early(short)))


def _are_empty(grid: pd.DataFrame) -> np.ndarray:
    """Which rows hold nothing, or only a rule of dashes."""
    empty = np.ones(len(grid), dtype=bool)
    for _, cells in grid.items():
        if empty.any():
            empty[empty] = cells[empty].str.fullmatch(_RULE).to_numpy(bool)
    return empty


def _repeats(body: pd.DataFrame, header: pd.Series) -> pd.Index:
    same = body[body.iloc[:, 0] == header.iloc[0]]
    return same.index[(same == header).all(axis=1)] if len(same) else same.index


def _left_out(dropped: dict[str, pd.Index]) -> list[Note]:
    return [
        info("rows_left_out", f"Left out {counted(len(found), 'row')} {what} ({lines_of(found)}).")
        for what, found in dropped.items()
        if len(found)
    ]


def _ended_early(lines: pd.Index) -> list[Note]:
    text = (
        f"{counted(len(lines), 'row')} ended early ({lines_of(lines)}); the rest is read as blank."
    )
    return [warning("short_rows", text)] if len(lines) else []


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
