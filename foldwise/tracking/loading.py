"""Loads a logged model, which runs the code that it carries."""

import importlib.util
import sys
import threading
from pathlib import Path

import yaml

from foldwise.errors import RunError, one_line
from foldwise.predictor.model import Model
from foldwise.predictor.schema import Schema
from foldwise.tracking import format_1
from foldwise.tracking.reader import Reader
from foldwise.workspace import MODEL_FORMAT, check_format

_IMPORTING = threading.Lock()


def load_model(reader: Reader, model_id: str, schema: Schema) -> Model:
    """A logged model of any format."""
    if not reader.has_model(model_id):
        raise RunError(
            f"The model {model_id} was deleted in MLflow. Train again, or promote another version."
        )
    with reader.model_folder(model_id) as folder:
        description = yaml.safe_load((folder / "MLmodel").read_text("utf-8"))
        model_format = description["metadata"]["foldwise_format"]
        check_format(model_format, MODEL_FORMAT, f"The model {model_id}")
        try:
            if model_format == 1:
                return format_1.load(folder, schema)
            return _load(folder, description["flavors"]["python_function"])
        except Exception as error:
            raise RunError(
                f"Can't use the model {model_id}. {one_line(error)}. Install the versions in its "
                "requirements.txt, or train again with --force."
            ) from None


def packages_of(reader: Reader, model_id: str) -> list[str]:
    """The packages that a logged model needs."""
    with reader.model_folder(model_id) as folder:
        lines = (folder / "requirements.txt").read_text("utf-8").split()
    return [line.partition("==")[0] for line in lines]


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
