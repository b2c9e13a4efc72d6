"""The stages that preprocess each fold, once for all algorithms."""

from collections.abc import Sequence

from foldwise.algorithms.declaration import Algorithm
from foldwise.errors import counted
from foldwise.job import Job, Scaling, checked
from foldwise.notes import progress
from foldwise.search import preprocessing
from foldwise.search.budget import Budget
from foldwise.search.folds import Folds
from foldwise.splitting.split import Split
from foldwise.tasks.stage import stage
from foldwise.workers.inline import Inline
from foldwise.workers.work import Executor


@stage("normalize")
def normalize(
    parts: Split,
    scaling: Scaling = "standard",
    workers: Executor | None = None,
    budget: Budget | None = None,
) -> Folds:
    """Fits the scaling and the encodings on each fold's training rows.

    Parameters
    ----------
    workers : from `worker_pool`; they do all later work on these folds. Default: this process.
    budget : the time limit of that work.
    """
    checked(Job, {"data": "", "scaling": scaling})
    return preprocessing.normalize(parts, scaling, workers or Inline(), budget)


@stage("bag-of-words")
def bag_of_words(folds: Folds, algorithms: Sequence[Algorithm] | None = None) -> Folds:
    """Fits each fold's vocabulary. Given the `algorithms`, it makes just the views they need."""
    if algorithms is None:
        folds = preprocessing.with_words(folds)
    else:
        folds = preprocessing.ready_for(folds, algorithms)
    if folds.problem.n_words:
        progress.info(f"The vocabulary has {counted(folds.problem.n_words, 'word')}.")
    return folds
