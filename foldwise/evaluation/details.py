"""What a fitted model can tell about itself: coefficients, margin, components, losses."""

from typing import Any

import numpy as np
from sklearn.compose import TransformedTargetRegressor
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import LinearSVC

from foldwise.predictor.descent import GradientDescentRegressor
from foldwise.predictor.model import Member
from foldwise.predictor.normalizer import Normalizer
from foldwise.predictor.targets import LogScale


def inner_estimator(member: Member) -> Any:
    """The estimator without its target scaling."""
    is_scaled = isinstance(member.estimator, TransformedTargetRegressor)
    return member.estimator.regressor_ if is_scaled else member.estimator


def feature_names(normalizer: Normalizer) -> list[str]:
    return [f"{column} {part}".strip() for column, part in normalizer.features_]


def own_units(member: Member) -> tuple[np.ndarray, np.ndarray] | None:
    """A linear model's weights (a row for each class) and intercepts, with all scaling undone."""
    if _is_on_log_scale(member):
        return None
    model = inner_estimator(member)
    parts = model.estimators_ if isinstance(model, OneVsRestClassifier) else [model]
    if not all(hasattr(part, "coef_") for part in parts):
        return None
    weights = np.vstack([part.coef_ for part in parts]).astype("float64")
    intercepts = np.hstack([part.intercept_ for part in parts]).astype("float64")
    if (scaler := member.features.normalizer.scaler_) is not None:
        if isinstance(scaler, MinMaxScaler):
            factor = scaler.scale_
            shift = scaler.min_
        else:
            factor = 1 / scaler.scale_
            shift = -scaler.mean_ / scaler.scale_
        intercepts = intercepts + weights[:, : len(shift)] @ shift
        weights[:, : len(factor)] *= factor
    scale, mean = _target_scaling(member)
    return weights * scale, intercepts * scale + mean


def details_of(member: Member) -> dict[str, Any]:
    """Whatever applies to the estimator. For one that foldwise doesn't know, nothing does."""
    model = inner_estimator(member)
    found: dict[str, Any] = {}
    linear = own_units(member)
    if linear and len(linear[1]) == 1:
        names = feature_names(member.features.normalizer)
        found["coefficients"] = dict(zip(names, linear[0][0].tolist(), strict=False))
        found["intercept"] = float(linear[1][0])
    if isinstance(model, LinearSVC) and len(model.coef_) == 1 and model.coef_.any():
        found["margin"] = float(2 / np.linalg.norm(model.coef_))
    if isinstance(model, Pipeline) and hasattr(model[0], "explained_variance_ratio_"):
        shares = np.nan_to_num(model[0].explained_variance_ratio_)
        found["n_components"] = int(model[0].n_components_)
        found["explained_variance_ratio"] = shares.tolist()
    if isinstance(model, GradientDescentRegressor):
        power = 2 if model.loss == "squared_error" else 1
        scale, _ = _target_scaling(member)
        found["loss"] = (np.array(model.loss_curve_) * scale**power).tolist()
    return found


def _is_on_log_scale(member: Member) -> bool:
    is_transformed = isinstance(member.estimator, TransformedTargetRegressor)
    return is_transformed and isinstance(member.estimator.transformer_[0], LogScale)


def _target_scaling(member: Member) -> tuple[float, float]:
    """The scale and the mean that the target was standardised with."""
    if not isinstance(member.estimator, TransformedTargetRegressor):
        return 1.0, 0.0
    scaler = member.estimator.transformer_["standardscaler"]
    return scaler.scale_[0], scaler.mean_[0]
