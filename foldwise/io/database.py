"""The rows of a query that can't change its database."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pandas as pd
import sqlalchemy
import sqlparse
from sqlalchemy.exc import SQLAlchemyError

from foldwise.errors import FoldwiseError, InputError, one_line
from foldwise.io.limits import check_limit
from foldwise.io.table import Table, from_objects, joined

_READ_ONLY = {
    "postgresql": "SET TRANSACTION READ ONLY",
    "mysql": "START TRANSACTION READ ONLY",
    "mariadb": "START TRANSACTION READ ONLY",
    "oracle": "SET TRANSACTION READ ONLY",
    "sqlite": "PRAGMA query_only = ON",
}
_PART_CELLS = 500_000
_ONLY_READS = "The query must be one SELECT statement: foldwise only reads."


def checked_url(source: str, must_exist: bool = True) -> sqlalchemy.URL:
    """The URL of a database that foldwise knows."""
    try:
        url = sqlalchemy.make_url(source)
    except (SQLAlchemyError, ValueError):
        url = None
    if url is None or "@" in (url.host or ""):
        raise InputError(
            "The database URL can't be read. Write it as postgresql://user:password@host/name, "
            "with %40 for an @ in the password."
        )
    if url.drivername in ("postgres", "postgresql"):
        url = url.set(drivername="postgresql+psycopg")
    backend = url.get_backend_name()
    if backend not in _READ_ONLY:
        raise InputError(
            f'foldwise reads files and these databases: {", ".join(_READ_ONLY)}; not "{backend}". '
            "Save the table as a file."
        )
    if backend == "sqlite" and must_exist and not Path(url.database or "").is_file():
        raise InputError(f"No database file {url.database}. Check the path.")
    if backend == "postgresql" and "connect_timeout" not in url.query:
        url = url.update_query_dict({"connect_timeout": "5"})
    return url


@contextmanager
def database_errors(url: sqlalchemy.URL, failure: str, kind: type[FoldwiseError]) -> Iterator[None]:
    """The database's errors as one of `kind`, which begins with `failure` and holds no password."""
    try:
        yield
    except ImportError as error:
        extra = ' Install "foldwise[postgres]".' if url.get_backend_name() == "postgresql" else ""
        raise InputError(f"The database's driver is missing ({error.name}).{extra}") from None
    except SQLAlchemyError as error:
        reason = one_line(getattr(error, "orig", None) or error)
        for secret in filter(None, [url.password, quote(url.password or "", safe="")]):
            reason = reason.replace(secret, "***")
        raise kind(f"{failure} the database {url.database}: {reason}") from None


def read_query(source: str, query: str | None) -> Table:
    """The query's whole result."""
    parts = []
    rows = size = 0
    for part in query_parts(source, query):
        parts.append(part)
        rows += len(part.cells)
        size += part.cells.memory_usage(deep=True).sum()
        check_limit("rows", rows, "The query's result")
        check_limit("bytes", size, "The query's result")
    return joined(parts)


def query_parts(source: str, query: str | None) -> Iterator[Table]:
    """The query's result, a part at a time. There is always at least one."""
    url = checked_url(source)
    if not query:
        raise InputError('A database needs a query: add --query "SELECT * FROM table".')
    _check_query(query)
    # The transaction is never committed, and a cursor takes nothing but one query.
    with (
        database_errors(url, "Can't read from", InputError),
        sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool).connect() as connection,
    ):
        connection.exec_driver_sql(_READ_ONLY[url.get_backend_name()])
        options: dict[str, Any] = {"stream_results": True, "no_parameters": True}
        result = connection.execution_options(**options).exec_driver_sql(query)
        if not result.returns_rows:
            raise InputError(_ONLY_READS)
        names = list(result.keys())
        size = max(_PART_CELLS // len(names), 1)
        line = 1
        while (rows := result.fetchmany(size)) or line == 1:
            frame = pd.DataFrame(list(map(tuple, rows)), columns=names, dtype=object)
            table = from_objects(frame, "the query's result", line)
            yield replace(table, is_whole=line == 1 and len(rows) < size)
            line += size


def _check_query(query: str) -> None:
    """The read-only transaction is the guard. This only keeps a second statement from ending it."""
    firsts = [one.token_first(skip_cm=True) for one in sqlparse.parse(query)]
    starts = [str(first).upper() for first in firsts if first]
    if len(starts) != 1 or not starts[0].startswith(("SELECT", "WITH", "VALUES", "TABLE", "(")):
        raise InputError(_ONLY_READS)
