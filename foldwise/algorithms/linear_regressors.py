"""Least squares: plain, by gradient descent, on polynomials, and regularised."""

from collections.abc import Iterable, Sequence
from functools import partial
from math import comb
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.linear_model import Lasso, LinearRegression, Ridge
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from foldwise.algorithms.declaration import (
    LOG_TARGET,
    NUMBERS,
    Algorithm,
    Grid,
    Problem,
    Setting,
    fit_each,
    last_step,
    without,
)
from foldwise.predictor.descent import GradientDescentRegressor
from foldwise.predictor.predictions import Predictions, in_chunks

_MOST_TERMS = 5000
_DEFAULT_TERMS = 1000
_MOST_CELLS = 200_000_000
_DEFAULT_CELLS = 20_000_000


def _terms(problem: Problem, degree: int) -> int:
    return comb(problem.n_numbers + problem.n_flags + problem.n_words + degree, degree) - 1


def _least_squares(setting: Setting, problem: Problem) -> Any:
    # `tol` is also the cut-off for singular values, which only rounding should fall under.
    tol = 1e-5 if problem.single_precision else 1e-6 if problem.n_words else 1e-10
    return LinearRegression(tol=tol).set_params(**setting)


def _expanded(model: Any, setting: Setting) -> Any:
    model.set_params(**without(setting, "degree"))
    if setting.get("degree", 1) == 1:
        return model
    return make_pipeline(
        PolynomialFeatures(setting["degree"], include_bias=False), StandardScaler(), model
    )


def _polynomial(setting: Setting, problem: Problem) -> Any:
    return _expanded(_least_squares({}, problem), setting)


def _polynomial_grid(problem: Problem) -> Grid:
    room = min(_DEFAULT_TERMS / 4, problem.fold_rows / 2)
    return {"degree": [2, *(degree for degree in (3, 4, 5) if _terms(problem, degree) <= room)]}


def _polynomial_rows(problem: Problem) -> int:
    return _DEFAULT_CELLS // min(max(_terms(problem, 2), 250), _DEFAULT_TERMS)


def _skip_wide(problem: Problem) -> str | None:
    terms = _terms(problem, 2)
    return f"degree 2 would make {terms:,} features" if terms > _DEFAULT_TERMS else None


def _refuse_wide(setting: Setting, problem: Problem, sampled: bool = False) -> None:
    degree = setting.get("degree", 1)
    if not isinstance(degree, int) or not 1 <= degree <= 1000:
        raise ValueError(f"degree must be a whole number from 1, not {degree!r}")
    terms = _terms(problem, degree)
    rows = _polynomial_rows(problem) if sampled else problem.rows
    cells = terms * min(rows, problem.rows)
    if degree > 1 and (problem.n_words or terms > _MOST_TERMS or cells > _MOST_CELLS):
        raise ValueError(f"degree {degree} would make {terms:,} features, which is too many")


def _ridge(setting: Setting, problem: Problem) -> Any:
    return _expanded(Ridge(random_state=problem.seed), setting)


def _lasso(setting: Setting, problem: Problem) -> Any:
    tall = not problem.n_words and _terms(problem, setting.get("degree", 1)) < problem.fold_rows
    return _expanded(Lasso(precompute=tall, random_state=problem.seed), setting)


def _penalty_grid(alphas: list[float], problem: Problem) -> Grid:
    terms = _terms(problem, 2)
    squares = terms <= _DEFAULT_TERMS / 2 and terms * problem.rows <= _DEFAULT_CELLS
    return {"degree": [1, 2] if squares and not problem.n_words else [1], "alpha": alphas}


def _on_log_scale(problem: Problem) -> list[Grid]:
    return [{LOG_TARGET: [True], "degree": [1]}] if problem.is_skewed else []


def _penalty_path(
    algorithm: Algorithm, path: Sequence[Setting], problem: Problem, X: Any, y: Any, held_out: Any
) -> Iterable[Predictions]:
    """One expansion and one Gram matrix serve every alpha."""
    model = algorithm.build(path[0], problem)
    alphas = [setting["alpha"] for setting in path]
    if sparse.issparse(X) or set(path[0]) != {"degree", "alpha"} or min(alphas) == 0:
        return fit_each(algorithm, path, problem, X, y, held_out)
    expand = model[:-1] if isinstance(model, Pipeline) else None
    X = expand.fit_transform(X) if expand else X
    linear = last_step(model)
    middle = X.mean(axis=0)
    if isinstance(linear, Ridge):
        linear.set_params(alpha=np.array(alphas)).fit(X, np.tile(y[:, None], len(alphas)))
        weights = linear.coef_.reshape(len(alphas), -1)
    else:
        X = np.asfortranarray(X - middle)
        linear.set_params(fit_intercept=False, copy_X=False)
        linear.set_params(precompute=X.T @ X if linear.precompute else False)
        centred = (y - y.mean()).astype(X.dtype)
        fits = (
            linear.set_params(alpha=alpha).fit(X, centred, check_input=False) for alpha in alphas
        )
        weights = np.array([fit.coef_ for fit in fits])

    def predict(rows: Any) -> Iterable[Predictions]:
        rows = expand.transform(rows) if expand else rows
        return map(Predictions, weights @ (rows - middle).T + y.mean())

    return in_chunks(predict, held_out)


def _descent(method: str, setting: Setting, problem: Problem) -> Any:
    epochs = 1000 if method == "batch" else 200
    model = GradientDescentRegressor(method, max_iter=epochs, random_state=problem.seed)
    return model.set_params(**setting)


def _descent_grid(problem: Problem) -> Grid:
    return {"loss": ["squared_error"]}


def _descent_rows(problem: Problem) -> int:
    return 50_000


LINEAR_REGRESSION = Algorithm(
    "linear_regression",
    "Least squares",
    _least_squares,
    tasks=NUMBERS,
    beyond="straight",
    scales_target=False,
)
DESCENTS = tuple(
    Algorithm(
        f"gd_{method}",
        f"Least squares by gradient descent, a step for {step}",
        partial(_descent, method),
        _descent_grid,
        NUMBERS,
        beyond="straight",
        most_rows=_descent_rows,
        cost=3,
    )
    for method, step in [
        ("batch", "all rows"),
        ("stochastic", "each row"),
        ("minibatch", "32 rows"),
    ]
)
POLYNOMIAL = Algorithm(
    "polynomial",
    "Polynomial features, scaling, least squares",
    _polynomial,
    _polynomial_grid,
    NUMBERS,
    beyond="straight",
    extra_keys=("degree",),
    most_rows=_polynomial_rows,
    skip=_skip_wide,
    refuse=partial(_refuse_wide, sampled=True),
    scales_target=False,
    cost=3,
    complexity="degree",
)
RIDGE, LASSO = (
    Algorithm(
        name,
        f"Least squares with a penalty on {penalty} weights",
        build,
        partial(_penalty_grid, alphas),
        NUMBERS,
        beyond="straight",
        extra_keys=("degree",),
        shared=("alpha",),
        sweep=_penalty_path,
        refuse=_refuse_wide,
        variants=_on_log_scale if name == "ridge" else None,
        erratic=True,
        cost=cost,
        complexity="alpha",
    )
    for name, penalty, build, alphas, cost in [
        ("ridge", "squared", _ridge, [0.01, 0.1, 1.0, 10.0, 100.0, 1000.0], 1),
        ("lasso", "absolute", _lasso, [0.0003, 0.001, 0.003, 0.01, 0.03, 0.1], 2),
    ]
)
