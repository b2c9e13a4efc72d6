"""Writes predictions so that a spreadsheet shows users' text as text."""

import errno
import json
import pickle
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow
import pyarrow.compute

from foldwise.errors import InputError, RunError, one_line, suggestion
from foldwise.io.table import SPACE
from foldwise.workspace import replacing

FORMATS = (".csv", ".xlsx", ".parquet")
_FORMULA = f"{SPACE}*[-=+@＝＋－＠]|[\t\r]"
_SIGNED_NUMBER = r"[-+][$€£¥]?[0-9][0-9., ]*(?:[eE][-+]?[0-9]+)? ?[%$€£¥]?|[-+]\.[0-9]+"
_HARMLESS = f"{SPACE}*(?:[-+=@]+|{_SIGNED_NUMBER}){SPACE}*"


class Spool:
    """Parts of a table, kept on disk until all are there. No file is left, however the run ends."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self.clear()

    def clear(self) -> None:
        self._file.seek(0)
        self._file.truncate()
        self._parts = 0
        self.rows = 0
        self.columns: dict[Any, None] = {}

    def add(self, frame: pd.DataFrame) -> None:
        pickle.dump(frame, self._file, protocol=5)
        self._parts += 1
        self.rows += len(frame)
        self.columns |= dict.fromkeys(frame.columns)

    def __iter__(self) -> Iterator[pd.DataFrame]:
        self._file.seek(0)
        for _ in range(self._parts):
            yield pickle.load(self._file).reindex(columns=list(self.columns))


@contextmanager
def spooling() -> Iterator[Spool]:
    with TemporaryFile() as file:
        yield Spool(file)


def check_destination(out: Path, source: Path | None) -> None:
    """Refuses a file that can't or mustn't be written."""
    if out.suffix.lower() not in FORMATS:
        raise InputError(f"--out can't write {out.name}. {suggestion(out.suffix, FORMATS)}")
    if out.is_dir():
        raise InputError(f"--out names the folder {out}. Name a file.")
    if source and out.exists() and source.exists() and out.samefile(source):
        raise InputError(f"--out would overwrite the input {source.name}. Name another file.")


def _guarded(cells: pd.Series) -> pd.Series:
    """An apostrophe before whatever a spreadsheet would run. Signed numbers are left alone."""
    if pd.api.types.is_numeric_dtype(cells):
        return cells
    texts = cells.astype("str")
    risky = texts.str.match(_FORMULA)
    if not risky.any():
        return texts
    risky &= ~texts.str.fullmatch(_HARMLESS)
    return texts.mask(risky, "'" + texts) if risky.any() else texts


def _csv_cells(cells: pd.Series) -> pyarrow.Array:
    if pd.api.types.is_float_dtype(cells):
        numbers = pyarrow.array(cells, from_pandas=True)
        return numbers.cast(pyarrow.large_string()).fill_null("")
    texts = _guarded(cells).astype("str").fillna("")
    if (is_special := texts.str.contains('[",\r\n]')).any():
        texts = texts.mask(is_special, '"' + texts.str.replace('"', '""') + '"')
    return pyarrow.array(texts, pyarrow.large_string())


def csv_texts(spool: Spool) -> Iterator[str]:
    """The table as CSV, in pieces. Arrow joins the cells ten times faster than pandas does."""
    comma = pyarrow.scalar(",", pyarrow.large_string())
    for frame in chain([pd.DataFrame([list(map(str, spool.columns))])], spool):
        columns = [_csv_cells(cells) for _, cells in frame.items()]
        lines = pyarrow.compute.binary_join_element_wise(*columns, comma).to_pylist()
        yield "\n".join([*lines, ""])


def json_texts(spool: Spool) -> Iterator[str]:
    """The table as one JSON list, in pieces."""
    opening = "["
    for frame in spool:
        if len(frame):
            yield opening + json.dumps(to_records(frame), indent=2, ensure_ascii=False)[1:-2]
            opening = ","
    yield "\n]\n" if spool.rows else "[]\n"


def to_records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """For JSON, with every digit of a number kept."""
    plain = frame.astype({name: "str" for name in frame if not _is_json(frame[name])})
    plain = plain.replace([np.inf, -np.inf], np.nan).astype(object)
    return list(plain.where(plain.notna(), None).to_dict("records"))


def _is_json(cells: pd.Series) -> bool:
    return bool(pd.api.types.is_numeric_dtype(cells.infer_objects()))


def write_file(spool: Spool, out: Path) -> None:
    """Writes the whole table, or leaves the file as it was."""
    writers = {".csv": _write_csv, ".xlsx": _write_workbook, ".parquet": _write_parquet}
    try:
        with replacing(out) as draft:
            writers[out.suffix.lower()](spool, draft)
    except OSError as error:
        kind = RunError if error.errno in (errno.ENOSPC, errno.EFBIG) else InputError
        raise kind(f"Can't write {out}: {one_line(error)}") from None


def _write_csv(spool: Spool, path: Path) -> None:
    # Excel needs the byte-order mark to show anything but ASCII.
    is_ascii = "".join(map(str, spool.columns)).isascii() and all(
        cells.astype("str").str.isascii().all()
        for frame in spool
        for _, cells in frame.select_dtypes(exclude="number").items()
    )
    with path.open("w", encoding="utf-8" if is_ascii else "utf-8-sig", newline="") as file:
        file.writelines(csv_texts(spool))


def arrow_parts(spool: Spool) -> tuple[pyarrow.Schema, Iterator[pyarrow.Table]]:
    """The table for a store whose columns have one type each."""
    seen: dict[str, list[pyarrow.DataType]] = {str(name): [] for name in spool.columns}
    for frame in spool:
        for field in _arrow(frame).schema:
            seen[field.name].append(field.type)
    schema = pyarrow.schema([(name, _widest(types)) for name, types in seen.items()])
    return schema, (_arrow(frame).cast(schema, safe=False) for frame in spool)


def _arrow(frame: pd.DataFrame) -> pyarrow.Table:
    columns = []
    for _, cells in frame.items():
        if isinstance(cells.dtype, pd.CategoricalDtype):
            cells = cells.astype(object)
        try:
            column = pyarrow.array(cells, from_pandas=True)
        except (pyarrow.ArrowException, OverflowError):  # cells of several types
            column = pyarrow.array(cells.astype("str"), from_pandas=True)
        is_blank = len(column) and column.null_count == len(column)
        columns.append(pyarrow.nulls(len(column)) if is_blank else column)
    return pyarrow.table(columns, names=list(map(str, frame.columns)))


def _widest(types: list[pyarrow.DataType]) -> pyarrow.DataType:
    schemas = [pyarrow.schema([("column", one)]) for one in types]
    with suppress(pyarrow.ArrowException):
        widest = pyarrow.unify_schemas(schemas, promote_options="permissive").field(0).type
        if not pyarrow.types.is_null(widest):
            return widest
    return pyarrow.large_string()


def _write_parquet(spool: Spool, path: Path) -> None:
    from pyarrow.parquet import ParquetWriter

    schema, parts = arrow_parts(spool)
    with ParquetWriter(path, schema) as writer:
        for part in parts:
            writer.write_table(part)


def _write_workbook(spool: Spool, path: Path) -> None:
    from foldwise.io.workbook_writing import write_workbook

    write_workbook(spool, list(spool.columns), path)
