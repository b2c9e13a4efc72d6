"""Checks a table against a suite: as a whole, and the rows added since the last one."""

from collections.abc import Collection
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from foldwise.errors import DataError
from foldwise.io.table import Table
from foldwise.notes import Note, warning
from foldwise.predictor.columns import name_key
from foldwise.schema.dataset import Dataset
from foldwise.schema.row_keys import RowKeys
from foldwise.schema.typed import TypedTable, apply_schema
from foldwise.validation import rules
from foldwise.validation.breaches import Breach, column_of, describe
from foldwise.validation.frame import frame_of, own_frame_of
from foldwise.validation.luck import Sample, is_luck
from foldwise.validation.screening import surely_meets
from foldwise.validation.suite import Suite
from foldwise.workspace import replacing

_MOST_NOTES = 8
_MOST_UNSCREENED = 100  # Great Expectations takes a hundredth of a second for each
_RELEARN = "run with --relearn. An unrelated table needs a --name of its own."


@dataclass(frozen=True)
class Validation:
    """How a table did against a suite."""

    origin: str
    checked: int
    failures: list[Breach]
    drift: list[Breach]
    keys: np.ndarray = field(repr=False)  # the table's rows, to recognise them next time
    learned: bool = False

    def to_json(self) -> dict[str, Any]:
        return {
            "success": not self.failures,
            "learned": self.learned,
            "expectations": self.checked,
            "failures": [asdict(breach) for breach in self.failures],
            "notes": [note.text for note in self.notes],
        }

    @property
    def notes(self) -> list[Note]:
        notes = [
            warning("drift", f"Drift in {one}", one.column) for one in self.drift[:_MOST_NOTES]
        ]
        if more := len(self.drift[_MOST_NOTES:]):
            notes.append(warning("drift", f"{more} more columns drifted."))
        return notes

    def error(self, path: Path, remedy: str | None = None) -> "GateError":
        """The error for a table that failed the suite at `path`."""
        suite = path if path.exists() else f"{path.name} where the job trains"
        message = (
            f"{self.origin} failed its expectations:"
            + "".join(f"\n  {breach}" for breach in self.failures[:20])
            + f"\nMend the data. If the change is meant, edit {suite}, or {remedy or _RELEARN}"
        )
        return GateError(message, self)

    def accept(self, path: Path) -> None:
        with replacing(path) as draft:
            np.save(draft, self.keys)


class GateError(DataError):
    """A table failed its suite."""

    def __init__(self, message: str, validation: Validation | None = None) -> None:
        super().__init__(message)
        self.validation = validation


@dataclass(frozen=True, repr=False)
class Checked(Dataset):
    """Data that has passed the gate."""

    validation: Validation | None = None  # None where there is no suite yet


def check(
    suite: Suite,
    source: Table | TypedTable,
    excused: Collection[str] = (),
    accepted: Path | None = None,
    screened: bool = False,
) -> Validation:
    """`excused` columns aren't checked. Without `accepted`, the table is a batch of any length.

    If `screened`, Great Expectations sees only the expectations that may be breached.
    """
    typed = apply_schema(source, suite.schema)
    table = typed.table
    frame = frame_of(typed, suite.schema.columns)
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
    present = [one for one in expectations if column_of(one) not in absent]
    own_frame = None
    if suite.format > 1 and any(rules.is_own(one) for one in present):
        own_frame = own_frame_of(typed, frame)
    keys = _keys_of(typed)
    before = np.load(accepted) if accepted and accepted.is_file() else None
    # The same table again, as when options are tried, is not worth the library's start-up.
    screened = screened or (before is not None and np.array_equal(keys, before))
    sample = Sample(frame, present, bool(accepted), own_frame)
    failures, drift = _breaches(sample, "all", screened)
    failures[:0] = [_missing(name) for name in absent if _missing(name) not in failures]
    if before is not None:
        if len(keys) < suite.shortest_share * len(before):
            expected = (
                f"at least {suite.shortest_share:.0%} of the last file's {len(before):,} rows"
            )
            failures.append(Breach(None, expected, f"{len(keys):,}"))
        added = ~np.isin(keys, before)
        if not failures and added.any() and not added.all():
            by_column = [one for one in expectations if column_of(one)]
            failures, moved = _breaches(sample.of_added(added, by_column), "added", screened)
            drift += [one for one in moved if one.column not in {seen.column for seen in drift}]
    failures = [_with_example(breach, typed) for breach in failures]
    return Validation(table.origin, len(expectations), failures, drift, keys)


def _with_example(breach: Breach, typed: TypedTable) -> Breach:
    if breach.rule != "type" or not breach.column or not typed.unread[breach.column].any():
        return breach
    cells = typed.table.cells[typed.table.find(breach.column)]
    row = typed.unread[breach.column].argmax()
    return replace(breach, example=f'"{str(cells.iloc[row])[:40]}" (line {cells.index[row]})')


def first_validation(suite: Suite, typed: TypedTable) -> Validation:
    """That of the table which the suite was learned from, and so meets."""
    return Validation(typed.table.origin, len(suite.expectations), [], [], _keys_of(typed), True)


def _keys_of(typed: TypedTable) -> np.ndarray:
    return RowKeys.of(typed.values, typed.values.iloc[:, :0]).numbered


def excused_by(ignored: Collection[str], suite: Suite) -> list[str]:
    """The suite's columns that a job ignores."""
    keys = set(map(name_key, ignored))
    return [column.name for column in suite.schema.columns if name_key(column.name) in keys]


def _counts_rows(expectation: rules.Expectation) -> bool:
    return str(expectation.get("type")).startswith("expect_table_row_count")


def _without(expectation: rules.Expectation, excused: Collection[str]) -> rules.Expectation:
    if "column_set" not in expectation["kwargs"]:
        return expectation
    names = [name for name in expectation["kwargs"]["column_set"] if name not in excused]
    return {**expectation, "kwargs": {**expectation["kwargs"], "column_set": names}}


def _missing(name: str) -> Breach:
    return Breach(name, "this column", "it missing")


def may_breach(expectation: rules.Expectation, sample: Sample) -> bool:
    """False where the rows meet the expectation, or fail it only by luck."""
    if surely_meets(expectation, sample.frame):
        return False
    return rules.is_edited(expectation) or not is_luck(expectation, sample)


def _breaches(sample: Sample, rows: str, screened: bool) -> tuple[list[Breach], list[Breach]]:
    frame = sample.frame
    screened = screened or len(sample.suite) > _MOST_UNSCREENED
    expectations = [one for one in sample.suite if not screened or may_breach(one, sample)]
    if not expectations:
        return [], []
    from foldwise.validation import engine

    failures = list[Breach]()
    drift = list[Breach]()
    own = [one for one in expectations if sample.own is not None and rules.is_own(one)]
    unmet = engine.failures([one for one in expectations if one not in own], frame)
    if own:
        unmet += engine.failures(own, sample.own)
    for expectation, result in unmet:
        if names := [n for n in expectation["kwargs"].get("column_set", []) if n not in frame]:
            failures += map(_missing, names)
        elif rules.is_edited(expectation) or not is_luck(expectation, sample):
            expected, found = describe(expectation, result, sample)
            rule = (expectation["meta"] or {}).get("rule")
            breach = Breach(column_of(expectation), expected, found, rows, rule)
            stops = expectation.get("severity", "critical") == "critical"
            (failures if stops else drift).append(breach)
    # Cells of the wrong type are also unreadable; saying so once is enough.
    retyped = {one.column for one in failures if one.rule == "type"}
    failures = [f for f in failures if f.column not in retyped or f.rule != "blanks"]
    rescaled = {one.column for one in failures if one.rule == "units"}
    failures = [f for f in failures if f.column not in rescaled or f.rule != "huge"]
    return failures, [one for one in drift if one.column not in {f.column for f in failures}]
