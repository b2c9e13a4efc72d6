"""One Prefect task for each stage. Each takes values and returns values, so any can be used alone.

>>> parts = split(prepare(load("iris")))
>>> cross_validate(parts, "knn").score > 0.9
True
"""

from foldwise.tasks.comparing import blend, cross_validate, evaluate, race, rank, train, variants
from foldwise.tasks.data import accept, load, prepare, split, validate
from foldwise.tasks.features import bag_of_words, normalize
from foldwise.tasks.results import previous_result, report
from foldwise.tasks.versions import challenge, finish, record, register
from foldwise.workers.pool import worker_pool

__all__ = [
    "accept",
    "bag_of_words",
    "blend",
    "challenge",
    "cross_validate",
    "evaluate",
    "finish",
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
    "variants",
    "worker_pool",
]
