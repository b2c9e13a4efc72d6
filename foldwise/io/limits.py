"""The largest input that foldwise takes."""

from foldwise.errors import InputError

MOST = {"bytes": 2 * 1024**3, "rows": 10_000_000, "columns": 5_000, "classes": 500}


def check_limit(kind: str, found: int, origin: str) -> None:
    if found > MOST[kind]:
        remedy = "Merge the rare ones." if kind == "classes" else "Use a part of it."
        raise InputError(f"{origin} is past the limit of {MOST[kind]:,} {kind}. {remedy}")
