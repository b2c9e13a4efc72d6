"""A job's suite: Great Expectations' own JSON, with how to read the columns in its `meta`."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from foldwise.errors import InputError, one_line, suggestion
from foldwise.estimators.columns import Column
from foldwise.io.table import Table
from foldwise.job import ReadOptions
from foldwise.schema.batch import Schema, parse_batch
from foldwise.validation.frame import frame_of
from foldwise.validation.rules import Expectation, learn_column
from foldwise.workspace import FORMAT, check_format, replacing


@dataclass(frozen=True)
class Suite:
    name: str
    expectations: list[Expectation]
    shape: Schema
    shortest_share: float = 0.5  # of the last accepted file's rows

    @property
    def columns(self) -> tuple[Column, ...]:
        return (*self.shape.inputs, self.shape.target)

    @classmethod
    def learn(
        cls, name: str, table: Table, shape: Schema, options: ReadOptions, classes: bool
    ) -> Self:
        suite = cls(name, [], shape)
        frame = frame_of(parse_batch(table, shape, options, target=True), suite.columns)
        present = {
            "type": "expect_table_columns_to_match_set",
            "kwargs": {
                "column_set": [column.name for column in suite.columns],
                "exact_match": False,
            },
            "meta": {},
            "severity": "critical",
        }
        learned = [
            expectation
            for column in suite.columns
            for expectation in learn_column(frame, column, classes and column is shape.target)
        ]
        return replace(suite, expectations=[present, *learned])

    def save(self, path: Path) -> None:
        meta = {
            "format": FORMAT,
            "shortest_share": self.shortest_share,
            "shape": self.shape.to_json(),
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
            check_format(meta["format"], str(path))
            expectations = [
                {"meta": {}, **one, "kwargs": {**one["kwargs"]}} for one in stored["expectations"]
            ]
            shape = Schema.from_json(meta["shape"])
            return cls(stored["name"], expectations, shape, float(meta["shortest_share"]))
        except (ValueError, KeyError, TypeError) as error:
            cause = f"it lacks the key {error}" if isinstance(error, KeyError) else one_line(error)
            raise InputError(
                f"Can't read the suite {path}: {cause}. Mend it, or learn it afresh with --relearn."
            ) from None
