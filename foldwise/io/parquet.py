"""Parquet files."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import IO

import pandas as pd
import pyarrow
import pyarrow.compute
import pyarrow.parquet

from foldwise.errors import InputError, one_line
from foldwise.io.contents import Contents
from foldwise.io.limits import check_limit
from foldwise.io.table import Table, from_frame

_PART_CELLS = 2_000_000
_PART_BYTES = 64_000_000
# Nanoseconds can't hold the year 9999, which databases use for "never".
_OPTIONS = {"pre_buffer": False, "buffer_size": 1 << 20, "coerce_int96_timestamp_unit": "us"}


def parquet_parts(contents: Contents) -> Iterator[Table]:
    """The file's rows, a part at a time."""
    origin = contents.name
    try:
        with contents.opened() as source:
            file = pyarrow.parquet.ParquetFile(source, **_OPTIONS)
            facts = file.metadata
            check_limit("rows", facts.num_rows, origin)
            check_limit("columns", facts.num_columns, origin)
            groups = map(facts.row_group, range(facts.num_row_groups))
            check_limit("bytes", sum(one.total_byte_size for one in groups), f"{origin}, unpacked,")
            row_bytes = _text_bytes(source, file, origin) // max(facts.num_rows, 1) + 1
            rows = min(_PART_CELLS // max(facts.num_columns, 1), _PART_BYTES // row_bytes + 1)
            batches = file.iter_batches(rows) if facts.num_rows else [file.read()]
            first_line = 1
            for batch in batches:
                table = from_frame(_frame(batch), origin, first_line)
                yield replace(table, is_whole=len(batch) == facts.num_rows)
                first_line += len(batch)
    except pyarrow.ArrowException as error:
        raise InputError(f"Can't read {origin} as Parquet: {one_line(error)}") from None


def _text_bytes(source: IO[bytes], file: pyarrow.parquet.ParquetFile, origin: str) -> int:
    """The size of the texts once spelt out. The file stores each distinct one only once."""
    columns = map(file.schema.column, range(file.metadata.num_columns))
    paths = [column.path for column in columns if column.physical_type == "BYTE_ARRAY"]
    if not paths:
        return 0
    coded = pyarrow.parquet.ParquetFile(source, read_dictionary=paths, **_OPTIONS)
    size = 0
    for batch in coded.iter_batches(_PART_CELLS // len(paths), columns=paths):
        size += sum(map(_spelt_out, batch.columns))
        check_limit("bytes", size, f"{origin}, unpacked,")
    return size


def _spelt_out(array: pyarrow.Array) -> int:
    if pyarrow.types.is_dictionary(array.type):
        lengths = pyarrow.compute.binary_length(array.dictionary).take(array.indices)
        return int(pyarrow.compute.sum(lengths).as_py() or 0)
    if pyarrow.types.is_struct(array.type):
        return sum(map(_spelt_out, array.flatten()))
    return _spelt_out(array.values) if hasattr(array, "values") else int(array.nbytes)


def _plain(table: pyarrow.Table) -> pyarrow.Table:
    """With a struct's fields as columns, decimals as floats, and lists as JSON."""
    while any(pyarrow.types.is_struct(field.type) for field in table.schema):
        table = table.flatten()
    for position, field in enumerate(table.schema):
        column = table.column(position)
        if pyarrow.types.is_decimal(field.type) and field.type.scale:
            column = column.cast(pyarrow.string()).cast(pyarrow.float64())
        elif pyarrow.types.is_nested(field.type):
            cells = column.to_pylist()
            texts = [
                json.dumps(one, ensure_ascii=False, default=str) if one else None for one in cells
            ]
            column = pyarrow.array(texts, pyarrow.string())
        else:
            continue
        table = table.set_column(position, field.name, column)
    return table


def _frame(batch: pyarrow.RecordBatch) -> pd.DataFrame:
    # Whole numbers with blanks would otherwise become floats, and long ids would lose digits.
    frame = _plain(pyarrow.table(batch)).to_pandas(
        types_mapper={pyarrow.int64(): pd.Int64Dtype()}.get
    )
    return frame.reset_index() if any(frame.index.names) else frame
