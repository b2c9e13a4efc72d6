"""Fits the scaling, encodings and vocabulary on each fold's training rows, and on all of them."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from uuid import uuid4

import numpy as np
from threadpoolctl import threadpool_limits

from foldwise.algorithms.declaration import Algorithm, Problem
from foldwise.errors import InputError, quoted
from foldwise.predictor.features import View
from foldwise.predictor.frame import TypedFrame
from foldwise.predictor.words import TOPICS, BagOfWords, Tally
from foldwise.search import matrices
from foldwise.search.budget import Budget
from foldwise.search.fitting import sample_rows
from foldwise.search.folds import FINAL, Folds
from foldwise.splitting.split import Fold, Split
from foldwise.workers.work import Executor

_FEW_FOLDS = 20
_MOST_CELLS = 500_000_000  # over all folds, where there are more than a few
_SPREAD_ROWS = 20_000
_MOST_THREADS = 8
_MOST_UNSCALED = 1e15  # beside larger numbers, a float has no room for the other columns
_SKEWED = 0.75


def normalize(
    split: Split, scaling: str, workers: Executor, budget: Budget | None = None, name: str = "main"
) -> Folds:
    """Turns numbers, dates and categories into a matrix for each fold."""
    data = split.data
    rows = _rows_of_folds(split, budget)
    key = _new_key(name, "table")
    workers.share(f"{key}-alone", None)
    normalizer, block = matrices.fit_block(data, rows[FINAL], scaling)
    width = block.fitted.shape[1]
    huge = [
        name for name, ends in normalizer.ranges_.items() if max(map(abs, ends)) > _MOST_UNSCALED
    ]
    if huge and scaling == "none":
        raise InputError(
            f"The numbers in {quoted(huge)} are too large to use unscaled. Leave --scaling out, "
            "or give them a larger unit."
        )
    if len(rows) > _FEW_FOLDS and len(rows) * len(split.train) * width > _MOST_CELLS:
        raise InputError(f"With {width:,} features, that many folds are too large. Use --folds 10.")
    spread = float(block.fitted[:_SPREAD_ROWS].var(axis=0, dtype="float64").sum())
    problem = Problem(
        labels=data.labels,
        rows=len(split.train),
        fold_rows=min(len(fitted) for fitted, _ in split.folds)
        if split.folds
        else len(split.train),
        n_numbers=block.n_numbers,
        n_flags=width - block.n_numbers,
        spread=spread if data.texts else spread or 1.0,
        single_precision=block.fitted.dtype == "float32",
        is_skewed=not data.labels and _is_skewed(data.y[split.train]),
        forward=split.forward,
        seed=split.seed,
        most_rows=budget.most_rows if budget else None,
    )
    workers.share(f"{key}{FINAL}", block)
    del block  # one fold at a time is in memory
    for number in range(len(split.folds)):
        workers.share(f"{key}{number}", matrices.fit_block(data, rows[number], scaling)[1])
    return Folds(split, problem, workers, name, normalizer, key, budget)


def with_words(folds: Folds, topics: bool = True) -> Folds:
    """Adds each fold's vocabulary, and with `topics`, what algorithms for dense matrices need."""
    data = folds.data
    if not data.texts or (folds.words is not None and (folds.words.topics or not topics)):
        return folds
    rows = _rows_of_folds(folds.split, folds.budget)
    key = _new_key(folds.name, "words")
    tally = Tally.of(data.values, data.texts)
    views: set[View] = {"scaled", "counts", "dense"} if topics else {"scaled", "counts"}

    def fit(number: int) -> BagOfWords | None:
        bag, extras = matrices.count_words(data, tally, rows[number], views)
        folds.workers.share(f"{key}{number}", extras)
        return bag if number == FINAL else None

    count = min(folds.workers.count, _MOST_THREADS)
    with threadpool_limits(1), ThreadPoolExecutor(count) as threads:
        bag, *_ = threads.map(fit, rows)
    assert bag is not None
    size = len(bag.vocabulary_)
    problem = replace(folds.problem, n_words=size, n_topics=min(size, TOPICS))
    if folds.words is None:
        # Each row's TF-IDF weights have length one, which adds about 1 to the variance.
        problem = replace(problem, spread=problem.spread + 1)
    return replace(folds, problem=problem, words=bag, words_key=key)


def with_frames(folds: Folds) -> Folds:
    """Adds each fold's typed DataFrame, for pipelines that do their own preprocessing."""
    if folds.frame is not None:
        return folds
    data = folds.data
    columns = sorted(data.columns, key=lambda column: data.schema.names.index(column.name))
    spellings = {one.name: data.spellings(one) for one in columns if one.role == "category"}
    unfitted = TypedFrame(tuple(columns), spellings)
    key = _new_key(folds.name, "frame")
    for number, rows in _rows_of_folds(folds.split, folds.budget).items():
        frame, extras = matrices.fit_frame(data, unfitted, rows)
        folds.workers.share(f"{key}{number}", extras)
        if number == FINAL:
            folds = replace(folds, frame=frame, frames_key=key)
    return folds


def ready_for(folds: Folds, algorithms: Iterable[Algorithm]) -> Folds:
    """The folds with every view that the algorithms need. What they have already is kept."""
    views = {algorithm.view for algorithm in algorithms}
    folds = with_words(folds, topics="dense" in views)
    return with_frames(folds) if "frame" in views else folds


def refolded(like: Folds, split: Split, name: str, algorithms: Iterable[Algorithm]) -> Folds:
    """Another split, preprocessed in the same way."""
    folds = normalize(split, like.normalizer.scaling, like.workers, like.budget, name)
    return ready_for(folds, algorithms)


def _is_skewed(y: np.ndarray) -> bool:
    if y.min() < 0 or not y.std():
        return False
    return bool(np.mean(((y - y.mean()) / y.std()) ** 3) > _SKEWED)


def _new_key(name: str, part: str) -> str:
    """Workers may serve several splits, so nothing that they hold is ever replaced."""
    return f"{name}-{uuid4().hex[:12]}-{part}"


def _rows_of_folds(split: Split, budget: Budget | None) -> dict[int, Fold]:
    rows = {FINAL: (split.train, split.test), **dict(enumerate(split.folds))}
    if budget is None:
        return rows
    # Under a budget no algorithm reads past the head, so neither need preprocessing.
    data = split.data
    return {
        number: (fitted[sample_rows(data.y[fitted], budget.most_rows, bool(data.labels))], scored)
        for number, (fitted, scored) in rows.items()
    }
