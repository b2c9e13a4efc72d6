"""Models in MLflow's format. Each carries its own code, and loads without foldwise."""

import hashlib
import importlib.util
import json
import pickle
import pkgutil
import sys
import threading
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from types import FunctionType
from typing import Any

import mlflow.pyfunc
from mlflow.entities import LoggedModelOutput, Run
from mlflow.exceptions import MlflowException
from mlflow.models import Model as MlflowModel
from mlflow.models import ModelSignature
from mlflow.types import ColSpec, ParamSchema, ParamSpec
from mlflow.types import Schema as MlflowSchema
from mlflow.types.schema import AnyType

from foldwise import predictor
from foldwise.errors import RunError, one_line
from foldwise.predictor.checks import make_checks
from foldwise.predictor.loading import CHECKS_FILE, MODEL_FILE, versions_of
from foldwise.predictor.model import Model
from foldwise.predictor.schema import Schema
from foldwise.tracking import format_1
from foldwise.tracking.store import Store, is_absent
from foldwise.workspace import MODEL_FORMAT, check_format

_NEEDED = ("mlflow", "scikit-learn", "numpy", "scipy", "pandas", "pyarrow", "cloudpickle")
_OUTPUT_TYPES = {bool: "boolean", int: "long", float: "double", str: "string"}
_IMPORTING = threading.Lock()


def log_model(store: Store, run: Run, name: str, model: Model, packages: Iterable[str]) -> str:
    """Logs the model and returns its id. It is marked ready only once all its files are there."""
    client = store.client
    run_id = run.info.run_id
    logged = client.create_logged_model(run.info.experiment_id, name, run_id)
    with TemporaryDirectory() as folder:
        description = MlflowModel(run_id=run_id, model_id=logged.model_id)
        saved = save_model(model, packages, Path(folder), description)
        client.log_model_artifacts(logged.model_id, str(saved))
    client.finalize_logged_model(logged.model_id, "READY")
    client.log_outputs(run_id, [LoggedModelOutput(logged.model_id, step=0)])
    return str(logged.model_id)


def save_model(
    model: Model, packages: Iterable[str], folder: Path, description: MlflowModel | None = None
) -> Path:
    """Writes the model to a new folder inside `folder`. It needs `packages` beside the usual."""
    package, sources = _code()
    code = folder / package
    code.mkdir()
    for file, source in sources.items():
        (code / file).write_bytes(source)
    data = folder / "predictor"
    data.mkdir()
    with (data / MODEL_FILE).open("wb") as pickled:
        _RenamingPickler(pickled, protocol=5).dump(model)
    versions = versions_of(dict.fromkeys([*_NEEDED, *packages]))
    checks = {"versions": versions, "checks": make_checks(model)}
    (data / CHECKS_FILE).write_text(json.dumps(checks, ensure_ascii=False), "utf-8")
    mlflow.pyfunc.save_model(
        str(folder / "model"),
        loader_module=f"{package}.loading",
        data_path=str(data),
        code_paths=[str(code)],
        mlflow_model=description,
        signature=_signature(model.schema),
        pip_requirements=[f"{name}=={versions[name]}" for name in versions if name != "python"],
        metadata={"foldwise_format": MODEL_FORMAT},
        uv_project_path=str(data),  # or MLflow would copy a lock file from the current folder
    )
    return folder / "model"


def load_model(store: Store, model_id: str, schema: Schema) -> Model:
    """A logged model of any format. It runs the code that it carries."""
    try:
        location = store.client.get_logged_model(model_id).artifact_location
    except MlflowException as error:
        if not is_absent(error):
            raise
        raise RunError(
            f"The model {model_id} was deleted in MLflow. Train again, or promote another version."
        ) from None
    with store.fetched(location) as folder:
        description = MlflowModel.load(str(folder))
        model_format = (description.metadata or {})["foldwise_format"]
        check_format(model_format, MODEL_FORMAT, f"The model {model_id}")
        try:
            if model_format == 1:
                return format_1.load(folder, schema)
            return _load(folder, description.flavors["python_function"])
        except Exception as error:
            raise RunError(
                f"Can't use the model {model_id}. {one_line(error)}. Install the versions in "
                f"{location}/requirements.txt, or train again with --force."
            ) from None


def packages_of(store: Store, model_id: str) -> list[str]:
    """The packages that a logged model needs."""
    location = store.client.get_logged_model(model_id).artifact_location
    with store.fetched(f"{location}/requirements.txt") as file:
        return [line.partition("==")[0] for line in file.read_text("utf-8").split()]


def runs_todays_code(model: Model) -> bool:
    """Whether a loaded model's parts can be stored in a new model."""
    return type(model).__module__.startswith(_code()[0])


def _load(folder: Path, flavor: dict[str, str]) -> Model:
    package = flavor["loader_module"].partition(".")[0]
    with _IMPORTING:
        if package not in sys.modules:
            start = folder / flavor["code"] / package / "__init__.py"
            spec = importlib.util.spec_from_file_location(package, start)
            assert spec is not None
            sys.modules[package] = importlib.util.module_from_spec(spec)
        try:
            loading = importlib.import_module(flavor["loader_module"])
        except Exception:
            del sys.modules[package]  # its folder is about to go
            raise
        model: Model = loading.load(folder / flavor["data"])
    return model


@cache
def _code() -> tuple[str, dict[str, bytes]]:
    """The name that models give their copy of `predictor`, and its files."""
    files = sorted(Path(predictor.__file__).parent.glob("*.py"))
    sources = {file.name: file.read_bytes().replace(b"\r\n", b"\n") for file in files}
    digest = hashlib.sha256(repr(sources).encode()).hexdigest()
    return f"foldwise_model_{digest[:12]}", sources


class _RenamingPickler(pickle.Pickler):
    """Refers to the classes of `predictor` by the name of the model's own copy."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, type | FunctionType):
            package, _, module = str(value.__module__).rpartition(".")
            if package == predictor.__name__:
                return pkgutil.resolve_name, (f"{_code()[0]}.{module}:{value.__qualname__}",)
        return NotImplemented


def _signature(schema: Schema) -> ModelSignature:
    # Any stricter type would refuse either whole numbers or blanks.
    inputs = [ColSpec(AnyType(), column.header or column.name) for column in schema.inputs]
    kind = type(schema.labels[0]) if schema.labels else float
    output = ColSpec(_OUTPUT_TYPES[kind], "prediction")
    params = ParamSchema([ParamSpec("probabilities", "boolean", False)])
    return ModelSignature(MlflowSchema(list(inputs)), MlflowSchema([output]), params)
