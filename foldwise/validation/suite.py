"""A job's suite: Great Expectations' own JSON, with how to read the columns in its `meta`."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from foldwise.errors import InputError, one_line, suggestion
from foldwise.predictor.schema import Schema
from foldwise.schema.dataset import Dataset
from foldwise.validation.frame import frame_of
from foldwise.validation.rules import Expectation, learn_column
from foldwise.workspace import SUITE_FORMAT, check_format, replacing

_SEVERITIES = ("critical", "warning", "info")


@dataclass(frozen=True)
class Suite:
    name: str
    expectations: list[Expectation]
    schema: Schema
    shortest_share: float = 0.5  # of the last accepted file's rows
    format: int = SUITE_FORMAT  # in format 1, users' own expectations see parsed cells too

    @classmethod
    def learn(cls, name: str, data: Dataset) -> Self:
        """The expectations that later tables must meet to resemble this one."""
        schema = data.schema
        frame = frame_of(data.typed, schema.columns)
        present = {
            "type": "expect_table_columns_to_match_set",
            "kwargs": {
                "column_set": [column.name for column in schema.columns],
                "exact_match": False,
            },
            "meta": {},
            "severity": "critical",
        }
        learned = [
            expectation
            for column in schema.columns
            for expectation in learn_column(
                frame, column, bool(data.labels) and column is schema.target
            )
        ]
        return cls(name, [present, *learned], schema)

    def save(self, path: Path) -> None:
        meta = {
            "format": self.format,
            "shortest_share": self.shortest_share,
            "shape": self.schema.to_json(),
        }
        stored = {"name": self.name, "expectations": self.expectations, "meta": {"foldwise": meta}}
        with replacing(path) as draft:
            draft.write_text(json.dumps(stored, indent=2, ensure_ascii=False) + "\n", "utf-8")

    @classmethod
    def load(cls, path: Path) -> Self:
        if not path.is_file():
            hint = suggestion(path.stem, [other.stem for other in path.parent.glob("[!.]*.json")])
            raise InputError(
                f'No suite "{path.stem}" in {path.parent}. {hint or "Run the job first."}'
            )
        try:
            stored: dict[str, Any] = json.loads(path.read_text("utf-8-sig"))
            meta = stored["meta"]["foldwise"]
            check_format(meta["format"], SUITE_FORMAT, str(path))
            expectations = [
                {"meta": {}, **one, "kwargs": {**one["kwargs"]}, "severity": _severity(one)}
                for one in stored["expectations"]
            ]
            schema = Schema.from_json(meta["shape"])
            return cls(
                stored["name"], expectations, schema, float(meta["shortest_share"]), meta["format"]
            )
        except (ValueError, KeyError, TypeError) as error:
            cause = f"it lacks the key {error}" if isinstance(error, KeyError) else one_line(error)
            raise InputError(
                f"Can't read the suite {path}: {cause}. Mend it, or learn it afresh with --relearn."
            ) from None


def _severity(expectation: Expectation) -> str:
    severity = str(expectation.get("severity", "critical"))
    if severity.lower() not in _SEVERITIES:
        hint = suggestion(severity, _SEVERITIES)
        raise ValueError(f'"severity" can\'t be "{severity}". {hint}'.rstrip("."))
    return severity.lower()
