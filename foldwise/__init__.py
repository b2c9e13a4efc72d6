"""Validate a table, compare the classic supervised algorithms honestly, track every model."""

from foldwise.api import jobs, model, models, predict, run, score
from foldwise.errors import DataError, FoldwiseError, InputError, RunError
from foldwise.result import Result

__version__ = "0.1.0"
__all__ = [
    "DataError",
    "FoldwiseError",
    "InputError",
    "Result",
    "RunError",
    "jobs",
    "model",
    "models",
    "predict",
    "run",
    "score",
]
