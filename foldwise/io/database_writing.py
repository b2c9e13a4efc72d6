"""Replaces a database table's rows with predictions, in one transaction."""

import json
import re
from typing import Any

import pyarrow
import sqlalchemy
from sqlalchemy.schema import CreateColumn

from foldwise.errors import InputError, RunError
from foldwise.io.database import checked_url, database_errors
from foldwise.io.writing import Spool, arrow_parts

_INSERTED_ROWS = 5000
_WAIT_SECONDS = 60  # for others to finish with a SQLite file
_TYPES = [
    (pyarrow.types.is_boolean, sqlalchemy.Boolean),
    (pyarrow.types.is_integer, sqlalchemy.BigInteger),
    (pyarrow.types.is_floating, sqlalchemy.Double),
    (pyarrow.types.is_decimal, sqlalchemy.Numeric),
    (pyarrow.types.is_date, sqlalchemy.Date),
    (pyarrow.types.is_time, sqlalchemy.Time),
    (pyarrow.types.is_binary, sqlalchemy.LargeBinary),
]


def check_table(out: str, table: str | None, source: str | None, query: str | None) -> None:
    """Refuses a table that can't or mustn't be written."""
    url = checked_url(out, must_exist=False)
    if not table:
        raise InputError("--out names a database. Add --table, with the table to write.")
    is_same = source is not None and checked_url(source).database == url.database
    name = re.escape(table.rpartition(".")[2])
    if is_same and re.search(rf"(?i)(\bfrom|\bjoin|,|\.)\s*\W?{name}(?!\w)", query or ""):
        raise InputError(f'--table would overwrite "{table}", which the query reads. Name another.')


def write_table(spool: Spool, out: str, name: str) -> None:
    """Afterwards the table holds these rows and no others; after a failure, what it held before.

    The table itself stays, with its indexes, grants and views.
    """
    url = checked_url(out, must_exist=False)
    is_sqlite = url.get_backend_name() == "sqlite"
    schema, parts = arrow_parts(spool)
    owner, _, bare = name.rpartition(".")
    columns = [
        sqlalchemy.Column(field.name, _type_of(field.type), key=f"c{position}")
        for position, field in enumerate(schema)
    ]
    table = sqlalchemy.Table(bare, sqlalchemy.MetaData(), *columns, schema=owner or None)
    options = {"timeout": _WAIT_SECONDS} if is_sqlite else {}
    with database_errors(url, "Can't write to", RunError):
        engine = sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool, connect_args=options)
        with engine.begin() as connection:
            # Without a lock, two writers would each delete the old rows and both add theirs.
            if is_sqlite:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            elif url.get_backend_name() == "postgresql":
                lock = sqlalchemy.func.pg_advisory_xact_lock(sqlalchemy.func.hashtext(bare))
                connection.execute(sqlalchemy.select(lock))
            _make_ready(connection, table)
            for part in parts:
                for batch in part.to_batches(_INSERTED_ROWS):
                    if len(batch):
                        connection.execute(table.insert(), _records(batch, columns))


def _type_of(kind: pyarrow.DataType) -> Any:
    if pyarrow.types.is_timestamp(kind):
        return sqlalchemy.DateTime(timezone=kind.tz is not None)
    return next((found() for is_it, found in _TYPES if is_it(kind)), sqlalchemy.Text())


def _records(
    batch: pyarrow.RecordBatch, columns: list[sqlalchemy.Column[Any]]
) -> list[dict[str, Any]]:
    cells = []
    for column, array in zip(columns, batch.columns, strict=True):
        values = array.to_pylist()
        if pyarrow.types.is_nested(array.type):
            values = [None if one is None else json.dumps(one, default=str) for one in values]
        elif isinstance(column.type, sqlalchemy.Text):
            values = [None if one is None else str(one) for one in values]
        cells.append(values)
    keys = [column.key for column in columns]
    return [dict(zip(keys, row, strict=True)) for row in zip(*cells, strict=True)]


def _make_ready(connection: sqlalchemy.Connection, table: sqlalchemy.Table) -> None:
    """Creates the table, or empties it and adds the columns that it lacks."""
    inspector = sqlalchemy.inspect(connection)
    if not inspector.has_table(table.name, table.schema):
        table.create(connection)
        return
    present = {column["name"] for column in inspector.get_columns(table.name, table.schema)}
    if "prediction" not in present:
        raise InputError(
            f'The table "{table.name}" has no column "prediction", so it holds other data, which '
            "would be lost. Name another --table."
        )
    connection.execute(table.delete())
    quoted_name = connection.dialect.identifier_preparer.format_table(table)
    for column in table.columns:
        if column.name not in present:
            definition = CreateColumn(column).compile(dialect=connection.dialect)
            connection.exec_driver_sql(f"ALTER TABLE {quoted_name} ADD COLUMN {definition}")
