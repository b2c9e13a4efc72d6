"""Scores the winner again where a column looks like a subject or a time that nobody declared."""

import re
import time
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from foldwise.errors import InputError
from foldwise.evaluation.ranking import Ranking
from foldwise.job import SplitOptions
from foldwise.schema.dataset import Dataset
from foldwise.schema.hashes import group_hashes
from foldwise.schema.years import BIRTH_NAME
from foldwise.search.folds import Folds
from foldwise.search.preprocessing import refolded
from foldwise.search.race import enter
from foldwise.search.trials import Trial
from foldwise.search.tuning import fixed, tune
from foldwise.splitting.split import split_rows

Kind = Literal["group", "time"]
_SUBJECT = re.compile(
    r"(?i:(?:^|[^a-z])(?:id|uid)$|#$|^(?:subject|patient|person|participant|user|customer|client"
    r"|student|speaker|device|machine|animal|session|player|author|household|group)"
    r".?(?:id|no|name|code|number)?$)|[a-z]I[dD]$|编号|[学工账卡]号|^(?:用户|患者|病人|客户|姓名|受试者)$"
)
_TIME = re.compile(r"(?i)^(?:year|time.?stamp|time|epoch|week|day|period|年份|时间)$")
_ROWS = 20_000
_MOST_SUBJECTS = 2


@dataclass(frozen=True)
class Recheck:
    column: str
    kind: Kind
    metric: str
    cv: dict[str, float]
    clearly_worse: bool


def _shares(codes: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    """For each column, the share of its variance that lies between levels (adjusted R²)."""
    frame = pd.DataFrame(numbers)
    within = ((frame - frame.groupby(codes).transform("mean")) ** 2).sum() / (
        len(codes) - codes.max() - 1
    )
    return np.asarray((1 - within / frame.var()).dropna())


def _subject_likeness(name: str, cells: pd.Series, others: pd.DataFrame, y: np.ndarray) -> float:
    """Above zero if the column's levels could be people or things measured again and again."""
    is_level = isinstance(cells.dtype, pd.CategoricalDtype)
    codes = pd.factorize(cells, use_na_sentinel=False)[0]
    sizes = np.bincount(codes)
    if not 5 <= len(sizes) <= len(codes) / 1.5 or sizes.max() > 0.3 * len(codes):
        return 0
    if _SUBJECT.search(name):
        return 2
    if len(sizes) < 10 or not (is_level or (cells % 1 == 0).all()):
        return 0
    others = others.drop(columns=name, errors="ignore")
    numbers = others.to_numpy()
    shares = _shares(codes, numbers)
    of_target = _shares(codes, y[:, None]).sum()
    if not is_level:
        # An amount explains its neighbours by a trend; a subject's number doesn't.
        trends = (
            np.nan_to_num(others.assign(y=y).corrwith(cells, method="spearman").to_numpy()) ** 2
        )
        if np.median(trends) > 0.15 or sizes.std() > 0.5 * sizes.mean():
            return 0
    marks_rows = len(shares) >= 2 and np.mean(shares > 0.5) >= 0.5
    return (
        float(of_target)
        if of_target > 0.3 and (marks_rows or (len(sizes) >= 20 and of_target > 0.7))
        else 0
    )


def suspects(folds: Folds) -> list[tuple[str, Kind]]:
    data = folds.data
    rows = folds.split.train[:_ROWS]
    table = pd.concat([data.values.take(rows), data.aside.take(rows)], axis=1)
    dates = [column.name for column in data.columns if column.role == "date" and not column.clock]
    numbers = data.values.take(rows).select_dtypes("float").iloc[:, :50]
    found: list[tuple[str, Kind]] = []
    if data.groups is None:
        likeness = {
            name: _subject_likeness(name, cells, numbers, data.y[rows])
            for name, cells in table.items()
            if name not in (*dates, *data.texts) or _SUBJECT.search(name)
        }
        likely = sorted((name for name in likeness if likeness[name]), key=lambda n: -likeness[n])
        found += [(name, "group") for name in likely[:_MOST_SUBJECTS]]
    if data.times is None:
        named = [name for name in table.select_dtypes("float") if _TIME.match(name)]
        times = [name for name in dict.fromkeys(dates + named) if not BIRTH_NAME.search(name)]
        found += [(name, "time") for name in times if table[name].nunique() > 5][:2]
    return found


def _declared(folds: Folds, column: str, kind: Kind) -> Dataset:
    """The training rows, with the column declared."""
    data = folds.data
    split = folds.split
    # Where the folds fit on a sample, so must those that they are compared with.
    most = folds.problem.fold_rows * len(split.folds) // (len(split.folds) - 1 or 1)
    rows = split.train[: most if split.has_small_folds else None]
    table = pd.concat([data.values, data.aside], axis=1)
    if kind == "group":
        return replace(data, groups=group_hashes(table, column)).take(rows)
    times = table[column].to_numpy()
    return replace(data, times=times).take(rows[~np.isnan(times[rows])])


def recheck(folds: Folds, ranking: Ranking) -> list[Recheck]:
    """A blend would take long to score again, so the best single algorithm stands for it."""
    winner = ranking.best_single.unfinished
    baseline = ranking.baseline.unfinished
    metric = winner.tuning.metric
    algorithm = fixed(winner.algorithm, winner.setting)
    options = SplitOptions(
        folds=min(len(folds.split.folds), 10), test_size=0, seed=folds.split.seed
    )
    deadline = folds.deadline()
    found = []
    for number, (column, kind) in enumerate(suspects(folds)):
        if deadline and time.monotonic() > deadline:
            break
        data = _declared(folds, column, kind)
        try:
            split = split_rows(data, options)
        except InputError:
            continue
        other = refolded(folds, split, f"recheck{number}", [algorithm])
        if best := tune(other, enter(other, algorithm, metric, "exhaustive")).best:
            lead = metric.sign * (winner.cv[metric.name] - baseline.cv[metric.name])
            loss = metric.sign * (winner.cv[metric.name] - best.cv[metric.name])
            worse = ranking.beats_baseline and loss > max(
                0.25 * lead, 2 * _error(best, metric.name)
            )
            found.append(Recheck(column, kind, metric.name, best.cv, bool(worse)))
    return found


def _error(trial: Trial, metric: str) -> float:
    scores = [fold[metric] for fold in trial.scores.values() if metric in fold]
    return float(np.std(scores, ddof=1) / np.sqrt(len(scores))) if len(scores) > 1 else 0.0
