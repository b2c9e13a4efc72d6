"""Every algorithm, simplest first: that order breaks ties."""

from dataclasses import replace
from math import prod

from foldwise.algorithms import (
    boosting,
    linear_classifiers,
    linear_regressors,
    neighbours,
    simple,
    svm,
    trees,
)
from foldwise.algorithms.declaration import Algorithm, Problem
from foldwise.errors import InputError, suggestion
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
    )
}
MOST_SETTINGS = 10_000


def typical_problem(task: Task) -> Problem:
    return Problem(n_classes=2 if task == "classification" else 0)


def check_names(job: Job, task: Task | None = None) -> None:
    """Refuses a misspelt algorithm or grid key, and one that doesn't fit a known task."""
    for name in (*job.algorithms, *job.grid):
        if name not in ALGORITHMS:
            raise InputError(f'No algorithm "{name}". {suggestion(name, ALGORITHMS)}')
        if task and task not in ALGORITHMS[name].tasks:
            raise InputError(
                f'"{name}" is for {ALGORITHMS[name].tasks[0]}, and this is {task}. '
                "Choose another algorithm, or set --task."
            )
    for name, grid in job.grid.items():
        algorithm = ALGORITHMS[name]
        if job.algorithms and name not in job.algorithms:
            raise InputError(
                f'The grid names "{name}", which --algorithms leaves out. Add it there.'
            )
        tasks = [task] if task else algorithm.tasks
        keys = sorted({key for one in tasks for key in algorithm.keys(typical_problem(one))})
        for key in grid:
            if key not in keys:
                raise InputError(f'"{name}" has no setting "{key}". {suggestion(key, keys)}')
        if prod(map(len, grid.values())) > MOST_SETTINGS:
            raise InputError(
                f'The grid of "{name}" is past the limit of {MOST_SETTINGS:,} settings.'
            )


def algorithms_for(job: Job, task: Task) -> list[Algorithm]:
    check_names(job, task)
    return [
        replace(algorithm, asked=job.grid.get(name, {}))
        for name, algorithm in ALGORITHMS.items()
        if task in algorithm.tasks and name in ("baseline", *(job.algorithms or ALGORITHMS))
    ]
