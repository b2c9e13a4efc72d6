"""Columns that name rows and say nothing about them."""

import re

import numpy as np
import pandas as pd

_ID_NAME = re.compile(
    r"(?i:(?:^|[^a-z])(?:id|uid|uuid|guid)$|^id[^a-z]|.#$|identifier"
    r"|(?:user|customer|client|patient|order|account|invoice|member|ticket|record|employee|phone)"
    r".?(?:id|no|number|num|code)$)|[a-z]I[dD]$|编号|序号|编码|[学工单账卡]号"
)
# These also name amounts (NO is a gas), so they count only for numbers that never repeat.
_COUNTER_NAME = re.compile(
    r"(?i)(?:^|[^a-z])(?:key|idx|ref|serial|no|nr)\.?$"
    r"|^(?:#|index|row.?(?:num(?:ber)?)?|unnamed: 0)$"
)
_MEASURE_NAME = re.compile(r"(?i)(?:^|[^a-z])(?:year|age|day|week|month|hour|temp|dose|size)|年|龄")
_POSTAL_NAME = re.compile(
    r"(?i)(?:^|[^a-z])(?:zip|plz|fips)(?:$|[^a-z]|code)|(?:post(?:al)?|pin|area).?code|邮编|邮政编码|区号"
)
_EPOCH_SECONDS = (6e8, 2.5e9)


def is_named_id(name: str) -> bool:
    return _ID_NAME.search(name) is not None


def is_named_code(name: str) -> bool:
    """Whether the column's numbers are names, of rows or of places."""
    return is_named_id(name) or _POSTAL_NAME.search(name) is not None


def whole_numbers(values: np.ndarray) -> bool:
    present = values[~np.isnan(values)]
    return bool(len(present) and (present % 1 == 0).all())


def is_identifier(name: str, role: str, values: pd.Series) -> bool:
    """`values` leaves out rows that repeat in full, since those repeat their id too."""
    if role == "category":
        present = values[values != ""]
        return len(present) >= 5 and bool(present.nunique() >= 0.95 * len(present))
    if role != "number" or not whole_numbers(values.to_numpy()):
        return False
    present = values.dropna().to_numpy()
    rows = len(present)
    repeats = len(present) - len(pd.unique(present))
    if repeats > 0.05 * rows or rows < 3:
        return False
    if is_named_id(name) or _COUNTER_NAME.search(name):
        return True
    low = present.min()
    high = present.max()
    is_epoch = any(_EPOCH_SECONDS[0] < low / scale < _EPOCH_SECONDS[1] for scale in (1, 1000))
    if (
        _MEASURE_NAME.search(name)
        or (low >= 1800 and high <= 2100)
        or (is_epoch and high < 2 * low)
    ):
        return False
    steps = np.unique(np.diff(np.sort(present)))
    if len(steps) == 1:
        return bool(steps[0] == 1 and rows >= 5)
    # Measurements this crowded would collide, as birthdays do.
    collisions = rows * (rows - 1) / 2 / (high - low + 1)
    long_codes = low >= 1e9 and rows >= 20 and int(np.log10(low)) == int(np.log10(high))
    return bool(collisions > 7 + 10 * repeats or long_codes)
