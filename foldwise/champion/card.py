"""What a registered version says about itself."""

import hashlib
from dataclasses import dataclass

from foldwise.job import ColumnOptions
from foldwise.predictor.columns import name_key
from foldwise.schema.dataset import Dataset
from foldwise.workspace import MODEL_FORMAT


@dataclass(frozen=True)
class Card:
    """The facts in a version's tag."""

    run_id: str  # the parent run
    algorithm: str
    metric: str
    cv_mean: float
    test_score: float | None
    test_interval: list[float] | None
    beats_baseline: bool
    rows: int
    task: str
    explicit_task: str | None
    purpose: str  # a digest of the target, ignore, use, group and time
    model_id: str  # the model in service
    scored_model_id: str  # the held-out fit; another model only where `refitted`
    refitted: bool
    format: int = MODEL_FORMAT


def purpose_of(options: ColumnOptions, data: Dataset) -> str:
    """A digest of what is predicted from what. The task is compared apart."""

    def keys(names: tuple[str | None, ...]) -> list[str]:
        return sorted({name_key(data.table.lookup(name) or name) for name in names if name})

    named = [(data.target.name,), options.ignore, options.use, (options.group,), (options.time,)]
    return hashlib.sha256(repr(list(map(keys, named))).encode()).hexdigest()[:16]
