"""What a job optimises: its metric, its positive class and the cost of a miss."""

from foldwise.errors import InputError, quoted, suggestion
from foldwise.schema.dataset import Dataset
from foldwise.schema.target import is_negation, label_positions
from foldwise.scoring.metrics import Metric, metric_for

_FIRSTS = ("0", "-1", "false", "n")  # labels that leave no doubt which class is the positive one


def metric_of(
    data: Dataset, name: str | None, positive: str | None = None, miss_cost: float | None = None
) -> Metric:
    """The metric that these options ask for. Refuses options that don't suit the target."""
    target = data.target.name
    if not data.labels and (positive is not None or miss_cost):
        raise InputError(
            f'--positive and --miss-cost are for classes, and "{target}" is a number. '
            "Leave them out, or set --task classification."
        )
    if name == "rmsle" and not data.labels and data.y.min() < 0:
        raise InputError(f'The metric "rmsle" can\'t take the negative values in "{target}".')
    position = None
    if positive is not None:
        (position,) = label_positions([positive], data.labels).tolist()
        if position < 0:
            hint = suggestion(positive, map(str, data.labels))
            raise InputError(f'--positive names no class of "{target}": "{positive}". {hint}')
    elif miss_cost and not _has_plain_positive(data):
        raise InputError(
            f"--miss-cost needs to know which of {quoted(data.labels)} can be missed. "
            "Name it with --positive."
        )
    return metric_for(name, len(data.labels), position, miss_cost)


def _has_plain_positive(data: Dataset) -> bool:
    first = data.labels[0]
    is_named = is_negation(first) or str(first).lower() in _FIRSTS
    return len(data.labels) == 2 and (is_named or data.y.mean() < 0.5)
