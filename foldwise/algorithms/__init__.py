"""Every algorithm, simplest first: that order breaks ties."""

from collections.abc import Mapping
from dataclasses import replace
from math import prod
from typing import Any

from foldwise.algorithms import (
    boosting,
    lightgbm,
    linear_classifiers,
    linear_regressors,
    neighbours,
    simple,
    svm,
    trees,
)
from foldwise.algorithms.declaration import LOG_TARGET, Algorithm, Grid, Problem
from foldwise.algorithms.kernel_ridge import KERNEL_RIDGE
from foldwise.algorithms.own import default_name, imported, own_algorithm
from foldwise.errors import InputError, quoted, suggestion
from foldwise.job import Job, Task

ALGORITHMS = {
    algorithm.name: algorithm
    for algorithm in (
        simple.BASELINE,
        linear_regressors.LINEAR_REGRESSION,
        simple.NAIVE_BAYES,
        linear_classifiers.LOGISTIC_OVR,
        linear_classifiers.PERCEPTRON,
        *linear_regressors.DESCENTS,
        linear_regressors.RIDGE,
        linear_regressors.LASSO,
        svm.SVM_LINEAR,
        linear_classifiers.LOGISTIC_OVO,
        trees.DECISION_TREE,
        linear_regressors.POLYNOMIAL,
        neighbours.KNN,
        neighbours.PCA_KNN,
        svm.SVM_POLY,
        svm.SVM_RBF,
        boosting.ADABOOST,
        trees.RANDOM_FOREST,
        trees.EXTRA_TREES,
        boosting.GRADIENT_BOOSTING,
        lightgbm.LIGHTGBM,
        simple.BLEND,
    )
}
# Members of the blend that have no line of their own.
HELPERS = {KERNEL_RIDGE.name: KERNEL_RIDGE}
MOST_SETTINGS = 10_000
EVERY = "all"  # among the algorithms, all of ours that suit the task


def typical_problem(task: Task) -> Problem:
    return Problem(labels=(0, 1) if task == "classification" else ())


def named(text: str, modules: str | None = None) -> Algorithm:
    """One of ours by its name, or a user's estimator as NAME=MODULE:ATTRIBUTE."""
    name, is_own, path = (part.strip() for part in text.partition("="))
    if is_own:
        if name in (*ALGORITHMS, *HELPERS, EVERY):
            raise InputError(f'"{name}" is an algorithm of foldwise. Give {path} another name.')
        return own_algorithm(name, imported(path, modules))
    if ":" in name:
        raise InputError(f'Give "{name}" a name, as in mine={name}.')
    if name not in ALGORITHMS:
        raise InputError(f'No algorithm "{name}". {suggestion(name, ALGORITHMS)}')
    return ALGORITHMS[name]


def with_grid(algorithm: Algorithm, grid: Grid, task: Task | None) -> Algorithm:
    """The algorithm with a user's values. Refuses a misspelt key, or another task's algorithm."""
    name = algorithm.name
    if task and task not in algorithm.tasks:
        raise InputError(
            f'"{name}" is for {algorithm.tasks[0]}, and this is {task}. '
            "Choose another algorithm, or set --task."
        )
    tasks = [task] if task else algorithm.tasks
    if grid and name == simple.BLEND.name:
        raise InputError('"blend" has no settings. Give the grids of its members.')
    for key in grid:
        keys = sorted({key for one in tasks for key in algorithm.keys(typical_problem(one))})
        if key not in keys and not (algorithm.missing and algorithm.missing()):
            raise InputError(f'"{name}" has no setting "{key}". {suggestion(key, keys)}')
    if prod(map(len, grid.values())) > MOST_SETTINGS:
        raise InputError(f'The grid of "{name}" is past the limit of {MOST_SETTINGS:,} settings.')
    return replace(algorithm, asked={**algorithm.asked, **grid})


def algorithms_for(job: Job, task: Task | None) -> list[Algorithm]:
    """What the job compares: ours simplest first, then the user's. The task may be unknown yet."""
    listed = [
        job.estimators.get(text) or named(text, job.modules)
        for text in job.algorithms
        if text != EVERY
    ]
    own_names = [algorithm.name for algorithm in listed if algorithm.is_own]
    if twice := {name for name in own_names if own_names.count(name) > 1}:
        raise InputError(f"Two estimators are named {quoted(twice)}. Give each its own name.")
    chosen = {algorithm.name: algorithm for algorithm in (simple.BASELINE, *listed)}
    if wants_all(job):
        suited = [name for name, one in ALGORITHMS.items() if task in (None, *one.tasks)]
        chosen |= {name: ALGORITHMS[name] for name in suited}
    for name in job.grid:
        if name not in chosen:
            if name not in ALGORITHMS:
                raise InputError(
                    f'No algorithm "{name}". {suggestion(name, [*ALGORITHMS, *chosen])}'
                )
            with_grid(ALGORITHMS[name], {}, task)
            raise InputError(
                f'The grid names "{name}", which --algorithms leaves out. Add it there.'
            )
    ordered = sorted(chosen.values(), key=position_of)
    if job.metric == "rmsle":
        ordered = list(map(_also_on_log_scale, ordered))
    return [with_grid(one, job.grid.get(one.name, {}), task) for one in ordered]


def wants_all(job: Job) -> bool:
    """Whether the job compares all of our algorithms. A blend of nothing can only mean that."""
    return EVERY in job.algorithms or set(job.algorithms) <= {simple.BLEND.name}


def _also_on_log_scale(algorithm: Algorithm) -> Algorithm:
    if algorithm.is_own or algorithm is simple.BLEND:
        return algorithm
    return replace(algorithm, asked={LOG_TARGET: [False, True]})


def position_of(algorithm: Algorithm) -> int:
    """Its place in the order of simplicity: ours, then users' own estimators, then the blend."""
    if algorithm.name == simple.BLEND.name:
        return len(ALGORITHMS) + 1
    return (
        list(ALGORITHMS).index(algorithm.name) if algorithm.name in ALGORITHMS else len(ALGORITHMS)
    )


def with_names(given: Any) -> dict[str, Algorithm | None]:
    """What Python passed as `algorithms`, by name: None for a name, or a user's estimator.

    It is one name or estimator, a list of those and of (name, estimator) pairs, or a dict.
    """
    if isinstance(given, Mapping):
        given = list(given.items())
    if not isinstance(given, list | tuple | set):
        given = given.tolist() if hasattr(given, "tolist") else [given]
    found: dict[str, Algorithm | None] = {}
    for item in given:
        if isinstance(item, str):
            found[item] = None
            continue
        is_pair = isinstance(item, tuple) and len(item) == 2
        name, estimator = (
            item if is_pair else (default_name(item, {*ALGORITHMS, *HELPERS, *found}), item)
        )
        if name in (*ALGORITHMS, *HELPERS, *found, EVERY):
            raise InputError(f'The name "{name}" is taken. Give your estimator another.')
        found[name] = own_algorithm(name, estimator)
    return found
