"""Declares a user's own estimator as an algorithm."""

import hashlib
import importlib
import pickle
import re
import sys
from collections.abc import Collection
from functools import partial, reduce
from importlib.metadata import version
from pathlib import Path
from typing import Any

from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import get_tags

from foldwise.algorithms.declaration import CLASSES, NUMBERS, Algorithm, Problem, Setting
from foldwise.errors import InputError, did_you_mean, one_line
from foldwise.predictor.features import View
from foldwise.predictor.own import OwnEstimator
from foldwise.predictor.packing import pack

_NAME = re.compile(r"\w[\w-]{0,59}")
_EXAMPLE = "lda=sklearn.discriminant_analysis:LinearDiscriminantAnalysis"
# cloudpickle gives each class that it copies a random UUID.
_CLASS_ID = re.compile(rb"[0-9a-f]{12}4[0-9a-f]{3}[89ab][0-9a-f]{15}")
_COST = 3  # unknown, so in the middle


def own_algorithm(name: str, estimator: Any) -> Algorithm:
    """The declaration of a scikit-learn style estimator, given as an instance or a class."""
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        raise InputError(
            f'An estimator can\'t be named {name!r}: use letters, digits, "_" and "-".'
        )
    estimator = _unfitted(name, estimator)
    try:
        packed = pack(estimator)
    except Exception as error:
        raise InputError(
            f'"{name}" can\'t be pickled, so neither workers nor MLflow can take it: '
            f"{one_line(error)}."
        ) from None
    packages = tuple(sorted(packed.packages))
    digest = hashlib.sha256(_CLASS_ID.sub(b"", packed.pickled))
    digest.update(" ".join(map(version, packages)).encode())
    tasks = {"classifier": CLASSES, "regressor": NUMBERS}
    return Algorithm(
        name,
        f"Your own {type(estimator).__name__}",
        partial(_build, packed.pickled),
        tasks=tasks.get(get_tags(estimator).estimator_type, CLASSES + NUMBERS),
        beyond="straight",  # unknown, and so neither trusted as an anchor nor cut off
        view=_view_of(estimator),
        scales_target=False,
        extra_keys=tuple(estimator.get_params()),
        cost=_COST,
        packages=packages,
        digest=digest.hexdigest()[:16],
    )


def default_name(estimator: Any, taken: Collection[str]) -> str:
    """Its class, or that of a pipeline's last step, as in `mlp_classifier` or `my_ridge`."""
    while isinstance(estimator, Pipeline):
        estimator = estimator[-1]
    kind = estimator if isinstance(estimator, type) else type(estimator)
    stem = re.sub("(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", kind.__name__).lower()
    names = [stem, f"my_{stem}", *(f"my_{stem}_{n}" for n in range(2, len(taken) + 2))]
    return next(name for name in names if name not in taken)


def imported(path: str, folder: str | None) -> Any:
    """What MODULE:ATTRIBUTE names. The module is looked for in `folder` first."""
    module_name, _, attribute = path.partition(":")
    if not (module_name and attribute):
        raise InputError(f'Write "{path}" as MODULE:ATTRIBUTE, as in {_EXAMPLE}.')
    folder = folder or str(Path.cwd())
    sys.path.insert(0, folder)
    try:
        importlib.invalidate_caches()
        module = importlib.import_module(module_name.removesuffix(".py"))
    except ModuleNotFoundError as error:
        raise InputError(
            f"Can't import {module_name}: {one_line(error)}. Install it, or put it in {folder}."
        ) from None
    except (Exception, SystemExit) as error:
        cause = f"{type(error).__name__}: {one_line(error)}"
        raise InputError(f"Importing {module_name} failed with {cause}.") from None
    finally:
        sys.path.remove(folder)
    try:
        return reduce(getattr, attribute.split("."), module)
    except AttributeError:
        hint = did_you_mean(attribute, dir(module)) or "Name a class or an instance in it."
        raise InputError(f'{module_name} has no "{attribute}". {hint}') from None


def _unfitted(name: str, estimator: Any) -> Any:
    needed = ("fit", "predict", "get_params", "set_params", "__sklearn_tags__")
    try:
        estimator = estimator() if isinstance(estimator, type) else estimator
        if all(hasattr(estimator, method) for method in needed):
            return clone(estimator)
    except Exception as error:
        raise InputError(
            f"\"{name}\" can't be made: {one_line(error)}. Give an instance that scikit-learn's "
            "clone accepts."
        ) from None
    raise InputError(
        f'"{name}" is not an estimator. It needs fit and predict, and to inherit from '
        "scikit-learn's BaseEstimator."
    )


def _build(pickled: bytes, setting: Setting, problem: Problem) -> OwnEstimator:
    estimator = pickle.loads(pickled)
    unseeded = [
        key
        for key, value in estimator.get_params().items()
        if key.rpartition("__")[2] == "random_state" and value is None
    ]
    estimator.set_params(**dict.fromkeys(unseeded, problem.seed) | setting)
    return OwnEstimator(estimator, problem.labels)


def _view_of(estimator: Any) -> View:
    if _reads_columns(estimator):
        return "frame"
    return "scaled" if get_tags(estimator).input_tags.sparse else "dense"


def _reads_columns(estimator: Any) -> bool:
    """Whether it is, or wraps, a pipeline that starts with preprocessing of its own."""
    if isinstance(estimator, Pipeline):
        first = estimator[0]
        return _takes_a_frame(first) if len(estimator) > 1 else _reads_columns(first)
    inner = [getattr(estimator, name, None) for name in ("estimator", "regressor")]
    inner += [member for _, member in estimator.get_params(deep=False).get("estimators", [])]
    return any(_reads_columns(one) for one in inner if hasattr(one, "get_params"))


def _takes_a_frame(step: Any) -> bool:
    """False for scikit-learn's steps that take only numbers, such as a scaler or PCA."""
    if isinstance(step, Pipeline):
        return _takes_a_frame(step[0])
    if isinstance(step, FeatureUnion):
        return any(_takes_a_frame(part) for _, part in step.transformer_list)
    if step in ("passthrough", "drop", None) or hasattr(step, "fit_resample"):
        return False
    if isinstance(step, ColumnTransformer | FunctionTransformer):
        return True
    if not type(step).__module__.startswith("sklearn."):
        return True
    return bool(get_tags(step).input_tags.categorical)
