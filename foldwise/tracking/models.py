"""Models in MLflow's format. Each carries its own code, and loads without foldwise."""

import hashlib
import json
import pickle
import pkgutil
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from types import FunctionType
from typing import Any

import mlflow.pyfunc
from mlflow.entities import LoggedModelOutput
from mlflow.models import Model as MlflowModel
from mlflow.models import ModelSignature
from mlflow.types import ColSpec, ParamSchema, ParamSpec
from mlflow.types import Schema as MlflowSchema
from mlflow.types.schema import AnyType

from foldwise import predictor
from foldwise.predictor.checks import make_checks
from foldwise.predictor.loading import CHECKS_FILE, MODEL_FILE, versions_of
from foldwise.predictor.model import Model
from foldwise.predictor.schema import Schema
from foldwise.tracking.recording import Run, parameter_texts
from foldwise.workspace import MODEL_FORMAT

_NEEDED = ("mlflow", "scikit-learn", "numpy", "scipy", "pandas", "pyarrow", "cloudpickle")
_OUTPUT_TYPES = {bool: "boolean", int: "long", float: "double", str: "string"}


def log_model(
    run: Run, name: str, model: Model, packages: Iterable[str], params: Mapping[str, Any]
) -> str:
    """Logs the model and returns its id. It is marked ready only once all its files are there."""
    client = run.store.client
    experiment_id = run.stored.info.experiment_id
    logged = client.create_logged_model(experiment_id, name, run.id, params=parameter_texts(params))
    with TemporaryDirectory() as folder:
        description = MlflowModel(run_id=run.id, model_id=logged.model_id)
        saved = save_model(model, packages, Path(folder), description)
        client.log_model_artifacts(logged.model_id, str(saved))
    client.finalize_logged_model(logged.model_id, "READY")
    client.log_outputs(run.id, [LoggedModelOutput(logged.model_id, step=0)])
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


def runs_todays_code(model: Model) -> bool:
    """Whether a loaded model's parts can be stored in a new model."""
    return type(model).__module__.startswith(_code()[0])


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
    names = [column.header or column.name for column in schema.inputs]
    # Outside delimited text, flat.area may also come inside an object flat.
    nested = [name for name in names if "." in name.strip(".") and schema.separator is None]
    objects = sorted({name.partition(".")[0] for name in nested} - {*names, ""})
    inputs = [ColSpec(AnyType(), name, required=name not in nested) for name in names]
    inputs += [ColSpec(AnyType(), name, required=False) for name in objects]
    kind = type(schema.labels[0]) if schema.labels else float
    output = ColSpec(_OUTPUT_TYPES[kind], "prediction")
    params = ParamSchema([ParamSpec("probabilities", "boolean", False)])
    # pandas gives the heading 2021 as a number or as text, and a signature takes only one of them.
    is_numbered = any(column.name.replace(".", "", 1).isdigit() for column in schema.inputs)
    return ModelSignature(
        None if is_numbered else MlflowSchema(list(inputs)), MlflowSchema([output]), params
    )
