"""Loads a stored model, and makes sure that it answers as it did. MLflow's pyfunc enters here."""

import json
import pickle
import platform
import warnings
from collections.abc import Iterable
from importlib import import_module, metadata
from pathlib import Path
from pkgutil import iter_modules

from .checks import passes
from .model import Model

MODEL_FILE = "model.pkl"
CHECKS_FILE = "checks.json"


def versions_of(packages: Iterable[str]) -> dict[str, str]:
    """The installed version of Python, and of each package."""
    versions = {"python": platform.python_version()}
    for package in packages:
        try:
            versions[package] = metadata.version(package)
        except metadata.PackageNotFoundError:
            versions[package] = "missing"
    return versions


def load(folder: str | Path) -> Model:
    """The model in `folder`. Raises a RuntimeError that names the libraries if it has changed."""
    # The model's folder may be gone by the time that another model needs more of this code.
    for module in iter_modules([str(Path(__file__).parent)]):
        import_module(f".{module.name}", __package__)
    stored = json.loads(Path(folder, CHECKS_FILE).read_text("utf-8"))
    try:
        # The check rows tell more than scikit-learn's warning about another version.
        with warnings.catch_warnings(action="ignore"):
            model: Model = pickle.loads(Path(folder, MODEL_FILE).read_bytes())
        is_unchanged = passes(model, stored["checks"])
    except Exception as error:
        fault = f"It can't be loaded here ({type(error).__name__}: {error})"
        raise RuntimeError(f"{fault}. {_differences(stored['versions'])}") from error
    if not is_unchanged:
        fault = "It no longer gives the answers that it gave when it was stored"
        raise RuntimeError(f"{fault}. {_differences(stored['versions'])}")
    return model


def _differences(then: dict[str, str]) -> str:
    now = versions_of(name for name in then if name != "python")
    other = [f"{name} {then[name]} (here {now[name]})" for name in then if then[name] != now[name]]
    if not other:
        return "The libraries are the same, so its files may be damaged."
    return f"It was made with {', '.join(other)}."


def _load_pyfunc(folder: str) -> Model:
    return load(folder)
