"""What the user asked for: one model behind options, job files and the Python API."""

import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    Field,
    FiniteFloat,
    PrivateAttr,
    ValidationError,
    field_validator,
)

from foldwise.errors import InputError, suggestion
from foldwise.option_help import HELP
from foldwise.places import EXAMPLES, is_url, located, missing_file, resolved, variable_of

FEATURE_ROLES = ("number", "category", "text", "date")

Task = Literal["classification", "regression"]
Scaling = Literal["standard", "minmax", "none"]
Search = Literal["race", "exhaustive"]
_Scalar = bool | int | FiniteFloat | str | None
GridValue = _Scalar | tuple[_Scalar, ...]
FRAME = "dataframe"  # stands for the data of a job that was given a DataFrame


def _listed(value: object) -> object:
    value = value.tolist() if hasattr(value, "tolist") else value
    return value if isinstance(value, list | tuple | range) else [value]


def _spelt_none(value: object) -> object:
    """TOML has no None, and an unlimited `max_depth` needs one."""
    return None if str(value).lower() in ("none", "null") else value


def _add_help(schema: dict[str, Any]) -> None:
    """Prefect's form shows it under each field."""
    for key, field in schema["properties"].items():
        field["description"] = HELP[key]


Label = Annotated[str, BeforeValidator(str)]
Words = Annotated[tuple[str, ...], BeforeValidator(_listed)]
GridValues = Annotated[
    tuple[Annotated[GridValue, BeforeValidator(_spelt_none)], ...],
    BeforeValidator(_listed),
    Field(min_length=1),
]


class ReadOptions(BaseModel, frozen=True, extra="forbid", coerce_numbers_to_str=True):
    """Overrides for reading a table."""

    missing: Words = ()
    encoding: str | None = None
    sheet: str | None = None
    header: bool | None = None
    decimal: Literal["point", "comma"] | None = None
    dates: Literal["day-first", "month-first"] | None = None


class ColumnOptions(BaseModel, frozen=True, extra="forbid", coerce_numbers_to_str=True):
    """What to predict, and from which columns."""

    target: str | None = None
    task: Task | None = None
    ignore: Words = ()
    use: Words = ()
    group: str | None = None
    time: str | None = None


class SplitOptions(BaseModel, frozen=True, extra="forbid", coerce_numbers_to_str=True):
    """How rows are dealt to the folds and the test."""

    folds: Annotated[int, Field(ge=2)] | Literal["loo"] = 5
    test_size: float = Field(0.2, ge=0, lt=1)
    seed: int = Field(0, ge=0, lt=2**32)


class PredictOptions(ReadOptions, frozen=True, json_schema_extra=_add_help):
    """The options of `foldwise predict`, and the [predict] section of a job file."""

    data: str = ""
    query: str | None = None
    version: int | None = None
    out: str | None = None
    table: str | None = None
    keep: Words = ()
    interval: float | None = Field(None, gt=0, lt=1)
    reasons: int = Field(0, ge=0, le=10)
    no_check: bool = False
    cron: str | None = None


class Job(SplitOptions, ReadOptions, ColumnOptions, frozen=True, json_schema_extra=_add_help):
    """The options of `foldwise run`."""

    data: str
    query: str | None = None
    name: str = ""
    algorithms: Words = ()
    modules: str | None = None  # where the MODULE of NAME=MODULE:ATTRIBUTE is looked for first
    grid: dict[str, dict[str, GridValues]] = Field(default_factory=dict)
    metric: str | None = None
    positive: Label | None = None
    miss_cost: float | None = Field(None, gt=0, allow_inf_nan=False)
    scaling: Scaling = "standard"
    search: Search = "race"
    budget: float | None = Field(None, gt=0, allow_inf_nan=False)
    workers: int | None = Field(None, ge=1)
    cluster: str | None = None
    relearn: bool = False
    force: bool = False
    no_promote: bool = False
    cron: str | None = None
    timezone: str | None = None
    predict: PredictOptions | None = None
    # What Python can pass, but no job file or record can hold.
    _objects: dict[str, Any] = PrivateAttr(default_factory=dict)

    @field_validator("algorithms")
    @classmethod
    def _split_commas(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(part.strip() for name in names for part in name.split(",") if part.strip())

    @field_validator("name")
    @classmethod
    def _check_name(cls, name: str) -> str:
        # It names a file and an MLflow model, and stands in commands and URIs.
        if name and not re.fullmatch(r"\w[\w-]{0,79}", name):
            raise ValueError('use at most 80 letters, digits, "_" and "-"')
        return name

    @property
    def frame(self) -> Any:
        """The DataFrame that the job was given in place of a source, or None."""
        return self._objects.get("frame")

    @property
    def estimators(self) -> dict[str, Any]:
        """The estimators that the job was given as objects, by their names in `algorithms`."""
        return dict(self._objects.get("estimators", {}))

    def with_objects(self, frame: Any, estimators: dict[str, Any]) -> Self:
        job = self.model_copy()
        job._objects = {"frame": frame, "estimators": estimators}  # type: ignore[misc]
        return job

    def options(self, kind: type[BaseModel]) -> dict[str, Any]:
        """One group of the options, as keywords."""
        return {key: getattr(self, key) for key in kind.model_fields}

    @property
    def source(self) -> str:
        """The path, example or URL. Unlike `data` it may hold a password: never store it."""
        return resolved(self.data)

    @property
    def is_example(self) -> bool:
        return self.data in EXAMPLES

    @property
    def file(self) -> Path | None:
        """The source, if it is a file."""
        if self.is_example or self.frame is not None or is_url(self.source):
            return None
        return Path(self.source)

    def completed(self, folder: Path) -> Self:
        """With a name, and a data path that no longer depends on the current folder."""
        table = re.search(r"(?i)\bfrom\s+\W?([\w.]+)", self.query or "")
        data = self.data
        variable = variable_of(data)
        stem = table[1] if table else variable or "query"
        if self.frame is not None:
            stem = FRAME
        elif data:
            path = located(data, folder)
            if not (variable or is_url(data)):
                stem = Path(path).name.split(".")[0]
            data = data if self.is_example and not Path(path).is_file() else path
        words = re.findall(r"\w+", f"{stem} {self.target or ''}".lower()) or ["table"]
        update: dict[str, Any] = {"data": data, "name": self.name or "-".join(words)[:80]}
        if self.predict:
            places = {key: located(place, folder) for key, place in self._predict_places().items()}
            update["predict"] = self.predict.model_copy(update=places)
        if any("=" in algorithm for algorithm in self.algorithms):
            update["modules"] = str((folder / (self.modules or "")).absolute())
        return self.model_copy(update=update)

    def without_secrets(self) -> Self:
        """Moves URLs into this process's environment, so that no record of the job holds one."""
        update: dict[str, Any] = {"data": self._hidden(self.data, "SOURCE")}
        if self.predict:
            places = self._predict_places().items()
            hidden = {key: self._hidden(place, f"PREDICT_{key.upper()}") for key, place in places}
            update["predict"] = self.predict.model_copy(update=hidden)
        return self.model_copy(update=update)

    def _hidden(self, place: str, purpose: str) -> str:
        if not is_url(place):
            return place
        variable = f"FOLDWISE_{purpose}_{self.name.encode().hex().upper()}"
        os.environ[variable] = place
        return f"${{{variable}}}"

    def _predict_places(self) -> dict[str, str]:
        return {key: place for key in ("data", "out") if (place := getattr(self.predict, key))}

    def batch(self) -> PredictOptions:
        """The [predict] section, which must say where rows come from and go to."""
        if self.predict is None:
            raise InputError('The job has no [predict] section. Add one, with "data" and "out".')
        for key in ("data", "out"):
            if not getattr(self.predict, key):
                raise InputError(f'The key "{key}" is missing in [predict].')
        return self.predict

    def recipe(self) -> dict[str, Any]:
        """The options that can change a result."""
        placement = {"data", "modules", "workers", "cluster", "cron", "timezone", "predict"}
        return self.model_dump(mode="json", exclude={*placement, "force", "relearn"})


Options = TypeVar("Options", bound=BaseModel)


def checked(model: type[Options], values: Mapping[str, object], origin: str = "") -> Options:
    """Options from loose values, or one message that names the key at fault."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        faults = sorted(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        fault = faults[0]
        key = str(fault["loc"][0])
        where = f" in {origin}" if origin else ""
        section = values.get("predict")
        if key == "predict" and isinstance(section, Mapping):
            checked(PredictOptions, section, f"[predict]{where.replace(' in ', ' of ', 1)}")
        if fault["type"] == "extra_forbidden":
            hint = suggestion(key, model.model_fields)
            raise InputError(f'Unknown key "{key}"{where}. {hint}') from None
        if fault["type"] == "missing":
            raise InputError(f'The key "{key}" is missing{where}.') from None
        rule = fault["msg"].removeprefix("Value error, ").replace("Input should", "it should")
        if key == "folds":
            rule = 'it should be a whole number from 2, or "loo"'
        if key == "grid" and len(fault["loc"]) > 3:
            rule = "a grid holds numbers, words, true, false, None, or tuples of those"
        raise InputError(f'"{key}"{where} can\'t be {fault["input"]!r:.80}: {rule}.') from None


def job_from(source: str, options: Mapping[str, Any]) -> Job:
    """The job for a table, example, URL or job file. Options override a job file's keys."""
    if is_url(source) or not source.lower().endswith(".toml"):
        return checked(Job, {**options, "data": source}).completed(Path.cwd())
    path = Path(source).expanduser()
    try:
        keys = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        raise missing_file(path) from None
    except (OSError, ValueError) as error:
        raise InputError(f"Can't read the job file {source} as UTF-8 TOML: {error}") from None
    if "predict" in keys and "name" in keys:
        keys.setdefault("data", "")  # it may only predict, with a model trained elsewhere
    grid = checked(Job, keys, path.name).grid
    for algorithm, values in checked(Job, {**options, "data": source}).grid.items():
        grid[algorithm] = grid.get(algorithm, {}) | values
    return checked(Job, {**keys, **options, "grid": grid}).completed(path.parent)
