"""Checks a table against a suite: as a whole, and the rows added since the last one."""

from collections.abc import Collection
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from foldwise.champion.fingerprints import RowKeys
from foldwise.errors import DataError
from foldwise.io.table import Table
from foldwise.job import ReadOptions
from foldwise.schema.batch import parse_batch
from foldwise.validation import engine, rules
from foldwise.validation.findings import Finding, column_of, describe
from foldwise.validation.frame import frame_of
from foldwise.validation.suite import Suite
from foldwise.workspace import replacing


@dataclass(frozen=True)
class Validation:
    origin: str
    checked: int
    failures: list[Finding]
    drift: list[Finding]
    keys: np.ndarray = field(repr=False)  # the table's rows, to recognise them next time
    learned: bool = False

    def to_json(self) -> dict[str, Any]:
        return {
            "success": not self.failures,
            "learned": self.learned,
            "expectations": self.checked,
            "failures": [asdict(finding) for finding in self.failures],
            "notes": self.notes,
        }

    @property
    def notes(self) -> list[str]:
        more = [f"{len(self.drift) - 8} more columns drifted."] if len(self.drift) > 8 else []
        return [f"Drift in {finding}" for finding in self.drift[:8]] + more

    def error(self, path: Path) -> DataError:
        suite = path if path.exists() else f"{path.name} where the job trains"
        return DataError(
            f"{self.origin} failed its expectations:"
            + "".join(f"\n  {finding}" for finding in self.failures[:20])
            + f"\nMend the data. If the change is meant, edit {suite}, or run with --relearn."
            " An unrelated table needs a --name of its own."
        )

    def accept(self, path: Path) -> None:
        with replacing(path) as draft:
            np.save(draft, self.keys)


def check(
    suite: Suite,
    table: Table,
    options: ReadOptions,
    excused: Collection[str] = (),
    accepted: Path | None = None,
) -> Validation:
    """`excused` columns aren't checked. Without `accepted`, the table is a batch of any length."""
    batch = parse_batch(table, suite.shape, options, target=True)
    frame = frame_of(batch, suite.columns)
    # Users' own expectations may name any other column.
    for name in {column_of(one) for one in suite.expectations} - {*frame, None}:
        if name and (spelt := table.lookup(name)):
            frame[name] = table.cells[spelt].to_numpy()
    expectations = [
        _without(one, excused)
        for one in suite.expectations
        if column_of(one) not in excused and (accepted or not _counts_rows(one))
    ]
    absent = [n for n in dict.fromkeys(map(column_of, expectations)) if n and n not in frame]
    failures, drift = _findings(
        [one for one in expectations if column_of(one) not in absent], frame
    )
    failures[:0] = [_missing(name) for name in absent if _missing(name) not in failures]
    keys = RowKeys.of(batch.values, batch.values.iloc[:, :0], pd.DataFrame()).numbered
    if accepted and accepted.is_file():
        before = np.load(accepted)
        if len(keys) < suite.shortest_share * len(before):
            expected = (
                f"at least {suite.shortest_share:.0%} of the last file's {len(before):,} rows"
            )
            failures.append(Finding(None, expected, f"{len(keys):,}"))
        added = ~np.isin(keys, before)
        if not failures and added.any() and not added.all():
            by_column = [one for one in expectations if column_of(one)]
            failures, moved = _findings(by_column, frame[added].reset_index(drop=True), "added")
            drift += [one for one in moved if one.column not in {seen.column for seen in drift}]
    return Validation(table.origin, len(expectations), failures, drift, keys)


def _counts_rows(expectation: rules.Expectation) -> bool:
    return str(expectation.get("type")).startswith("expect_table_row_count")


def _without(expectation: rules.Expectation, excused: Collection[str]) -> rules.Expectation:
    if "column_set" not in expectation["kwargs"]:
        return expectation
    names = [name for name in expectation["kwargs"]["column_set"] if name not in excused]
    return {**expectation, "kwargs": {**expectation["kwargs"], "column_set": names}}


def _missing(name: str) -> Finding:
    return Finding(name, "this column", "it missing")


def _findings(
    expectations: list[rules.Expectation], frame: pd.DataFrame, rows: str = "all"
) -> tuple[list[Finding], list[Finding]]:
    failures = list[Finding]()
    drift = list[Finding]()
    for expectation, result in engine.failures(expectations, frame):
        if names := [n for n in expectation["kwargs"].get("column_set", []) if n not in frame]:
            failures += map(_missing, names)
        elif rules.is_edited(expectation) or not rules.is_luck(expectation, frame):
            finding = Finding(column_of(expectation), *describe(expectation, result, frame), rows)
            stops = expectation.get("severity", "critical") == "critical"
            (failures if stops else drift).append(finding)
    # Cells of the wrong type are also unreadable; saying so once is enough.
    retyped = {one.column for one in failures if one.expected.startswith("the type")}
    failures = [f for f in failures if f.column not in retyped or not f.expected.endswith("filled")]
    return failures, [one for one in drift if one.column not in {f.column for f in failures}]
