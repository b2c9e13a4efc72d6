"""The rows of a query that can't change its database."""

from pathlib import Path
from typing import Any
from urllib.parse import quote

import pandas as pd
import sqlalchemy
import sqlparse
from sqlalchemy.exc import SQLAlchemyError

from foldwise.errors import InputError, one_line
from foldwise.io.limits import check_limit

_READ_ONLY = {
    "postgresql": "SET TRANSACTION READ ONLY",
    "mysql": "START TRANSACTION READ ONLY",
    "mariadb": "START TRANSACTION READ ONLY",
    "oracle": "SET TRANSACTION READ ONLY",
    "sqlite": "PRAGMA query_only = ON",
}
_CHUNK = 50_000


def _checked_url(source: str) -> sqlalchemy.URL:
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
    if backend == "sqlite" and not Path(url.database or "").is_file():
        raise InputError(f"No database file {url.database}. Check the path.")
    if backend == "postgresql" and "connect_timeout" not in url.query:
        url = url.update_query_dict({"connect_timeout": "5"})
    return url


def read_query(source: str, query: str | None) -> pd.DataFrame:
    url = _checked_url(source)
    if not query:
        raise InputError('A database needs a query: add --query "SELECT * FROM table".')
    statements = [one for one in sqlparse.parse(query) if one.token_first(skip_cm=True)]
    if len(statements) != 1 or statements[0].get_type() != "SELECT":
        raise InputError("The query must be one SELECT statement: foldwise only reads.")
    try:
        return _fetch(url, query)
    except ImportError as error:
        extra = ' Install "foldwise[postgres]".' if url.get_backend_name() == "postgresql" else ""
        raise InputError(f"The database's driver is missing ({error.name}).{extra}") from None
    except SQLAlchemyError as error:
        reason = one_line(getattr(error, "orig", None) or error)
        for secret in filter(None, [url.password, quote(url.password or "", safe="")]):
            reason = reason.replace(secret, "***")
        raise InputError(f"Can't read from the database {url.database}: {reason}") from None


def _fetch(url: sqlalchemy.URL, query: str) -> pd.DataFrame:
    engine = sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool)
    # The transaction is never committed, and a cursor takes nothing but one query.
    with engine.connect() as connection:
        connection.exec_driver_sql(_READ_ONLY[url.get_backend_name()])
        options: dict[str, Any] = {"stream_results": True, "no_parameters": True}
        result = connection.execution_options(**options).exec_driver_sql(query)
        names = list(result.keys())
        chunks = []
        rows = 0
        size = 0
        for part in result.partitions(_CHUNK):
            chunks.append(pd.DataFrame.from_records(part, columns=names, coerce_float=True))
            rows = rows + len(part)
            size = size + chunks[-1].memory_usage(deep=True).sum()
            check_limit("rows", rows, "The query's result")
            check_limit("bytes", size, "The query's result")
    return pd.concat(chunks, ignore_index=True) if chunks else pd.DataFrame(columns=names)
