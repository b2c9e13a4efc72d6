"""What a fitted model can tell about itself: coefficients, margin, components, losses."""

from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import LinearSVC

from foldwise.algorithms.declaration import last_step
from foldwise.estimators.labelled import Labelled
from foldwise.estimators.normalizer import Normalizer


def inner_estimator(pipeline: Pipeline) -> Any:
    """The model without its labels or target scaling."""
    model = pipeline["model"]
    return model.estimator if isinstance(model, Labelled) else getattr(model, "regressor_", model)


def feature_names(normalizer: Normalizer) -> list[str]:
    return [f"{column} {part}".strip() for column, part in normalizer.features_]


def own_units(pipeline: Pipeline) -> tuple[np.ndarray, np.ndarray] | None:
    """A linear model's weights (a row for each class) and intercepts, with all scaling undone."""
    model = inner_estimator(pipeline)
    normalizer = pipeline["features"].normalizer
    is_rest = type(model).__name__ == "OneVsRestClassifier"
    parts = model.estimators_ if is_rest else [model]
    if not all(hasattr(part, "coef_") for part in parts):
        return None
    weights = np.vstack([part.coef_ for part in parts]).astype("float64")
    intercepts = np.hstack([part.intercept_ for part in parts]).astype("float64")
    if (scaler := normalizer.scaler_) is not None:
        if isinstance(scaler, MinMaxScaler):
            factor = scaler.scale_
            shift = scaler.min_
        else:
            factor = 1 / scaler.scale_
            shift = -scaler.mean_ / scaler.scale_
        intercepts = intercepts + weights[:, : len(shift)] @ shift
        weights[:, : len(factor)] *= factor
    if target := _target_scaler(pipeline):
        return weights * target.scale_[0], intercepts * target.scale_[0] + target.mean_[0]
    return weights, intercepts


def _target_scaler(pipeline: Pipeline) -> Any:
    transformer = getattr(pipeline["model"], "transformer_", None)
    return transformer and transformer[0]


def details_of(pipeline: Pipeline) -> dict[str, Any]:
    model = inner_estimator(pipeline)
    found = dict[str, Any]()
    linear = own_units(pipeline)
    if linear and len(linear[1]) == 1:
        names = feature_names(pipeline["features"].normalizer)
        found["coefficients"] = dict(zip(names, linear[0][0].tolist(), strict=False))
        found["intercept"] = float(linear[1][0])
    if isinstance(model, LinearSVC) and len(model.coef_) == 1 and model.coef_.any():
        found["margin"] = float(2 / np.linalg.norm(model.coef_))
    if isinstance(model, Pipeline) and hasattr(model[0], "explained_variance_ratio_"):
        found["n_components"] = int(model[0].n_components_)
        found["explained_variance_ratio"] = np.nan_to_num(
            model[0].explained_variance_ratio_
        ).tolist()
    if losses := getattr(last_step(model), "loss_curve_", None):
        power = 2 if model.loss == "squared_error" else 1
        found["loss"] = (np.array(losses) * _target_scaler(pipeline).scale_[0] ** power).tolist()
    return found
