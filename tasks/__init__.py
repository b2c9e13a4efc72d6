"""One Prefect task for each stage. Each takes values and returns values, so any can be used alone.

>>> parts = split(prepare(load("iris")))
>>> round(cross_validate(parts, "knn").score, 2)
0.97
"""

from foldwise.tasks.comparing import cross_validate, evaluate, race, rank, train
from foldwise.tasks.data import accept, load, prepare, split, validate
from foldwise.tasks.features import bag_of_words, normalize
from foldwise.tasks.results import previous_result, report
from foldwise.tasks.versions import challenge, record, register
from foldwise.workers.pool import worker_pool

__all__ = [
    "accept",
    "bag_of_words",
    "challenge",
    "cross_validate",
    "evaluate",
    "load",
    "normalize",
    "prepare",
    "previous_result",
    "race",
    "rank",
    "record",
    "register",
    "report",
    "split",
    "train",
    "validate",
    "worker_pool",
]
