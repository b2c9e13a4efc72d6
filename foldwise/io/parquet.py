"""Parquet files."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd
import pyarrow
import pyarrow.parquet

from foldwise.errors import InputError, one_line
from foldwise.io.contents import Contents
from foldwise.io.limits import check_limit
from foldwise.io.table import Table, from_frame

_PART_CELLS = 2_000_000
_PART_BYTES = 64_000_000


def parquet_parts(contents: Contents) -> Iterator[Table]:
    """The file's rows, a part at a time."""
    origin = contents.name
    try:
        with contents.opened() as source:
            file = pyarrow.parquet.ParquetFile(source, pre_buffer=False, buffer_size=1 << 20)
            facts = file.metadata
            check_limit("rows", facts.num_rows, origin)
            check_limit("columns", facts.num_columns, origin)
            groups = map(facts.row_group, range(facts.num_row_groups))
            check_limit("bytes", sum(one.total_byte_size for one in groups), f"{origin}, unpacked,")
            rows = _PART_CELLS // max(facts.num_columns, 1)
            batches = file.iter_batches(rows) if facts.num_rows else [file.read()]
            first_line = 1
            for batch in batches:
                table = from_frame(_frame(batch), origin, first_line)
                yield replace(table, is_whole=len(batch) == facts.num_rows)
                first_line += len(batch)
    except pyarrow.ArrowException as error:
        raise InputError(f"Can't read {origin} as Parquet: {one_line(error)}") from None


def _frame(batch: pyarrow.RecordBatch) -> pd.DataFrame:
    # Whole numbers with blanks would otherwise become floats, and long ids would lose digits.
    frame = batch.to_pandas(types_mapper={pyarrow.int64(): pd.Int64Dtype()}.get)
    return frame.reset_index() if any(frame.index.names) else frame
