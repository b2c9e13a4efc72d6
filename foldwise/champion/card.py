"""What a registered version says about itself."""

import hashlib
from dataclasses import dataclass, field
from typing import Any

from foldwise.job import ColumnOptions
from foldwise.predictor.columns import name_key
from foldwise.schema.dataset import Dataset
from foldwise.workspace import MODEL_FORMAT


@dataclass(frozen=True)
class Card:
    """The facts in a version's tag. Format 1 has none of those after `format`."""

    run_id: str  # the parent run
    algorithm: str
    metric: str
    cv_mean: float
    test_score: float | None
    test_interval: list[float] | None
    beats_baseline: bool
    rows: int  # in the table
    task: str
    explicit_task: str | None
    purpose: str  # a digest of the target, ignore, use, group and time
    model_id: str  # the model in service
    scored_model_id: str  # the held-out fit
    refitted: bool
    format: int = MODEL_FORMAT
    parts: list[dict[str, Any]] = field(default_factory=list)  # see `finishing.serving.Part`
    threshold: float | None = None
    positive: str | None = None
    miss_cost: float | None = None
    promise: list[float] | None = None  # the score on all held-out rows, and its interval's ends
    fingerprint: str = ""  # of the run's data, options and code

    @property
    def fitted_rows(self) -> int | None:
        """How many rows the model in service has learned from; unknown in format 1."""
        return max((part["rows"] for part in self.parts), default=None)

    @property
    def expected(self) -> list[float] | None:
        """The score that new rows should get, and the ends of its interval."""
        if self.promise or self.test_score is None or not self.test_interval:
            return self.promise
        return [self.test_score, *self.test_interval]

    def fit_in_words(self) -> str:
        """On how many rows the model in service was fitted."""
        if self.fitted_rows is None:
            return "refitted with its test rows" if self.refitted else "fitted on its training rows"
        if self.fitted_rows < self.rows:
            return f"fitted on {self.fitted_rows:,} of the {self.rows:,} rows"
        sampled = {one["algorithm"]: one["rows"] for one in self.parts if one["rows"] < self.rows}
        samples = ", ".join(f"{name} on {rows:,}" for name, rows in sampled.items())
        whole = "refitted on all rows" if self.refitted else "fitted on all rows"
        return f"{whole} (but {samples})" if sampled else whole


def purpose_of(options: ColumnOptions, data: Dataset) -> str:
    """A digest of what is predicted from what. The task is compared apart."""

    def keys(names: tuple[str | None, ...]) -> list[str]:
        return sorted({name_key(data.table.lookup(name) or name) for name in names if name})

    named = [(data.target.name,), options.ignore, options.use, (options.group,), (options.time,)]
    return hashlib.sha256(repr(list(map(keys, named))).encode()).hexdigest()[:16]
