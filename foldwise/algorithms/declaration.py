"""An algorithm is data: its estimator, its grid, the view it needs and the work it can share."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any, Literal

import numpy as np

from foldwise.job import GridValue, Task
from foldwise.predictor.features import View
from foldwise.predictor.predictions import Predictions, predictions_of

Setting = dict[str, Any]
Grid = Mapping[str, Sequence[GridValue]]
Beyond = Literal["flat", "straight", "curved"]  # how answers go on past the training rows
CLASSES: tuple[Task, ...] = ("classification",)
NUMBERS: tuple[Task, ...] = ("regression",)

_LARGE_TABLE = 50_000  # training rows
_WIDE_TABLE = 1000  # features
MANY_CLASSES = 50
LOG_TARGET = "log_target"  # a key of every regressor's grid: fit on a log scale
_SIMPLER_WHEN_LARGER = ("n_neighbors", "alpha", "min_samples_leaf", "min_samples_split")


@dataclass(frozen=True)
class Problem:
    """What a declaration may know about the training rows. The defaults are a typical table."""

    labels: tuple[Any, ...] = ()  # none for regression
    rows: int = 1000
    fold_rows: int = 800  # the fewest that any fold fits on
    n_numbers: int = 5
    n_flags: int = 5
    n_words: int = 0
    n_topics: int = 0
    spread: float = 10.0  # the summed variance of the scaled view
    single_precision: bool = False
    is_skewed: bool = False  # a target that is never negative, with a long tail
    forward: bool = False  # the rows to predict come later in time
    seed: int = 0
    most_rows: int | None = None  # set by a time budget

    @property
    def n_classes(self) -> int:
        return len(self.labels)

    @property
    def task(self) -> Task:
        return "classification" if self.n_classes else "regression"

    @property
    def dense_width(self) -> int:
        return self.n_numbers + self.n_flags + self.n_topics

    @property
    def is_large(self) -> bool:
        """Whether a fit on all rows takes long."""
        return self.rows > _LARGE_TABLE

    @property
    def is_wide(self) -> bool:
        """Whether a booster's tree must look at only some features, and coarsely."""
        return self.dense_width > _WIDE_TABLE

    @property
    def has_many_classes(self) -> bool:
        """Whether a model for each class is so dear that few settings can be tried."""
        return self.n_classes > MANY_CLASSES


def fit_each(
    algorithm: "Algorithm", path: Sequence[Setting], problem: Problem, X: Any, y: Any, held_out: Any
) -> Iterable[Predictions]:
    """The plain sweep: a fit for every setting."""
    for setting in path:
        yield predictions_of(
            algorithm.build(setting, problem).fit(X, y), held_out, problem.n_classes
        )


Sweep = Callable[["Algorithm", Sequence[Setting], Problem, Any, Any, Any], Iterable[Predictions]]
# A sweep that also gets the held-out truth, and may end early where its loss has stopped falling.
Pilot = Callable[["Algorithm", Sequence[Setting], Problem, Any, Any, Any, Any], list[Predictions]]


@dataclass(frozen=True)
class Algorithm:
    """What the search needs to know about one algorithm."""

    # What it is.
    name: str
    summary: str
    build: Callable[[Setting, Problem], Any]
    default_grid: Callable[[Problem], Grid] | None = None
    tasks: tuple[Task, ...] = CLASSES + NUMBERS
    beyond: Beyond = "flat"

    # What it is fitted on.
    view: View = "scaled"
    scales_target: bool = True
    most_rows: Callable[[Problem], int] | None = None  # with more, it trains on a sample
    skip: Callable[[Problem], str | None] | None = None  # why it doesn't suit the table
    missing: Callable[[], str | None] | None = None  # why its library doesn't load
    takes_threads: Callable[[Setting], bool] | None = None  # n_jobs then changes only the time
    packages: tuple[str, ...] = ()  # the installed packages that its models need

    # Its settings.
    asked: Grid = field(default_factory=dict)  # the user's values
    extra_keys: tuple[str, ...] = ()  # grid keys that aren't the last estimator's parameters
    refuse: Callable[[Setting, Problem], None] | None = None  # raises for a setting out of bounds
    complexity: str | None = None  # the key that the report plots scores against
    variants: Callable[[Problem], list[Grid]] | None = None  # more settings, for the blend alone

    # The work that its settings share.
    shared: tuple[str, ...] = ()  # settings that differ only in these keys form one path
    sweep: Sweep = fit_each  # predictions for a whole path
    pilot: Pilot | None = None  # takes the sweep's place on the race's first fold

    # How it runs in the race.
    cost: int = 1  # 1 (least) to 5; the dear start first, so that none is left running alone
    promising: bool = False  # under a budget the cheap go first, and these with them
    simpler_is_faster: bool = False  # if it can't win, it keeps only its simplest good setting
    most_survivors: tuple[int, int] | None = None  # fits a fold, after the first round and later
    has_free_path: bool = False  # one fit answers all of a path's settings
    needs_all_rows: bool = False  # a sample says little about how it will do
    sample: int | None = None  # the rows that the race has held it to
    erratic: bool = False  # one far-out row can ruin a fold, so no setting is dropped early

    # Only for a user's own estimator.
    digest: str = ""  # changes with its code and parameters

    @property
    def is_own(self) -> bool:
        return bool(self.digest)

    def is_dear(self, problem: Problem) -> bool:
        """Whether the race first tries it on a sample. On a large table, few are cheap."""
        if self.is_own or (self.needs_all_rows and not problem.has_many_classes):
            return False
        return self.most_survivors is not None or (self.cost > 0 and problem.is_large)

    def grid(self, problem: Problem) -> dict[str, list[GridValue]]:
        """Each key's values, simplest first."""
        grid = {**(self.default_grid(problem) if self.default_grid else {}), **self.asked}
        return {key: _simplest_first(key, values) for key, values in grid.items()}

    def settings(self, problem: Problem) -> list[Setting]:
        grid = self.grid(problem)
        return [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]

    def keys(self, problem: Problem) -> list[str]:
        """The keys that a grid may set."""
        if self.is_own:
            return sorted(self.extra_keys)
        if self.missing and self.missing():
            return sorted(self.grid(problem))
        parameters = last_step(self.build({}, problem)).get_params(deep=False)
        of_task = [] if problem.n_classes else [LOG_TARGET]
        own = {*parameters, *self.extra_keys, *of_task} - {
            "estimator",
            "kernel",
            "method",
            "n_jobs",
        }
        return sorted(own - {"n_numbers", "n_flags", "verbose", "break_ties"})

    def check(self, setting: Setting, problem: Problem) -> None:
        """Raises what a plain fit would. Sweeps then skip scikit-learn's checks."""
        if self.is_own:
            return
        if self.refuse:
            self.refuse(setting, problem)
        estimator = self.build(setting, problem)
        for part in (estimator, *estimator.get_params().values()):
            if hasattr(part, "_parameter_constraints"):
                part._validate_params()

    def reason_to_skip(self, problem: Problem) -> str | None:
        """Why it doesn't suit the table. Settings that the user asked for are judged one by one."""
        if self.missing and (reason := self.missing()):
            return reason
        if self.skip is None or (self.asked and self.refuse):
            return None
        return self.skip(problem)

    def goes_beyond(self, setting: Setting) -> Beyond:
        """How a regressor's answers go on past the training rows, with that setting."""
        beyond = self.beyond
        if beyond == "flat" and (setting.get("trend") or setting.get("linear_tree")):
            beyond = "straight"
        is_bent = setting.get("degree", 1) != 1 or setting.get(LOG_TARGET)
        return "curved" if beyond == "straight" and is_bent else beyond

    def path_of(self, setting: Setting) -> str:
        """Equal for settings that share their work."""
        return repr(without(setting, *self.shared))

    def rows_allowed(self, problem: Problem) -> int | None:
        limits = [self.most_rows and self.most_rows(problem), problem.most_rows, self.sample]
        return min(filter(None, limits), default=None)


def last_step(estimator: Any) -> Any:
    """The estimator inside pipelines, target scaling and one-vs-rest or one-vs-one."""
    if hasattr(estimator, "steps"):
        return last_step(estimator[-1])
    if hasattr(estimator, "regressor_"):
        return last_step(estimator.regressor_)
    is_multiclass = type(estimator).__module__ == "sklearn.multiclass"
    return estimator.estimator if is_multiclass else estimator


def without(setting: Setting, *keys: str) -> Setting:
    return {key: value for key, value in setting.items() if key not in keys}


def _simplest_first(key: str, values: Sequence[GridValue]) -> list[GridValue]:
    distinct = list({repr(value): value for value in values}.values())
    sizes = [np.inf if value is None else value for value in distinct]
    numbers = [float(size) for size in sizes if not isinstance(size, str | bool | tuple)]
    if len(numbers) < len(distinct):
        return distinct
    order = np.argsort(numbers, kind="stable")
    return [distinct[i] for i in (order[::-1] if key in _SIMPLER_WHEN_LARGER else order)]
