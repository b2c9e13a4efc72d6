"""One comparison: its data, its split, and the preprocessing that every algorithm shares."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any, Self

import numpy as np
from sklearn.pipeline import Pipeline
from threadpoolctl import threadpool_limits

from foldwise.algorithms.declaration import Algorithm, Problem
from foldwise.errors import InputError
from foldwise.estimators.cells import CellParser
from foldwise.estimators.features import Features
from foldwise.estimators.labelled import Labelled
from foldwise.estimators.normalizer import Normalizer
from foldwise.estimators.words import TOPICS, BagOfWords, Tally
from foldwise.job import Job
from foldwise.schema.dataset import Dataset
from foldwise.scoring.metrics import Metric
from foldwise.search import matrices
from foldwise.search.fitting import sample_rows
from foldwise.splitting.split import Fold, Split
from foldwise.workers.work import Call, Executor

FINAL = -1  # the fold that fits on all training rows and scores the test rows
_MOST_CELLS = 2_000_000_000
_ROWS_A_SECOND = 750
_FEWEST_BUDGET_ROWS = 20_000


@dataclass(frozen=True)
class Study:
    """Made in two steps: `normalized`, then `with_words`."""

    name: str  # keeps its shared matrices apart from another study's
    data: Dataset
    split: Split
    job: Job
    metric: Metric
    algorithms: tuple[Algorithm, ...]
    executor: Executor
    deadline: float | None = None
    problem: Problem = Problem()  # noqa: RUF009
    normalizer: Normalizer | None = None
    words: BagOfWords | None = None

    def _folds(self) -> dict[int, Fold]:
        return {FINAL: (self.split.train, self.split.test), **dict(enumerate(self.split.folds))}

    def _fitted_rows(self, fold: Fold) -> Fold:
        """Under a budget no algorithm reads past the head, so neither need preprocessing."""
        most = self._budget_rows()
        return fold if most is None else (_head(fold[0], self.data, most), fold[1])

    def _budget_rows(self) -> int | None:
        budget = self.job.budget
        return None if budget is None else max(_FEWEST_BUDGET_ROWS, int(budget * _ROWS_A_SECOND))

    def normalized(self) -> Self:
        """Fits the scaling and encoding on each fold's training rows, and on all of them."""
        data = self.data
        folds = self._folds()

        def fit(number: int) -> tuple[Normalizer, matrices.Block]:
            fitted = matrices.normalize(data, self._fitted_rows(folds[number]), self.job.scaling)
            self.executor.share(f"{self.name}-table{number}", fitted[1])
            return fitted

        normalizer, block = fit(FINAL)
        width = block.fitted.shape[1]
        if len(folds) > 20 and len(folds) * len(self.split.train) * width > _MOST_CELLS / 4:
            raise InputError(
                f"With {width:,} features, that many folds are too large. Use --folds 10."
            )
        head = block.fitted[:20_000]
        problem = Problem(
            n_classes=len(data.labels),
            rows=len(self.split.train),
            fold_rows=min(len(fitted) for fitted, _ in folds.values()),
            n_numbers=block.n_numbers,
            n_flags=width - block.n_numbers,
            spread=float(head.var(axis=0, dtype="float64").sum()),
            single_precision=block.fitted.dtype == "float32",
            seed=self.job.seed,
            most_rows=self._budget_rows(),
        )
        del block, head
        for number in range(len(self.split.folds)):
            fit(number)
        return replace(self, problem=problem, normalizer=normalizer)

    def with_words(self) -> Self:
        """The same for the vocabulary."""
        data = self.data
        folds = self._folds()
        problem = self.problem
        if not data.texts:
            self.executor.share(f"{self.name}-words", None)
            return replace(self, problem=replace(problem, spread=problem.spread or 1.0))
        tally = Tally.of(data.values, data.texts)
        views = {algorithm.view for algorithm in self.algorithms}

        def fit(number: int) -> BagOfWords | None:
            bag, words = matrices.count_words(data, tally, self._fitted_rows(folds[number]), views)
            self.executor.share(f"{self.name}-words{number}", words)
            return bag if number == FINAL else None

        with threadpool_limits(1), ThreadPoolExecutor(self.job.workers) as threads:
            bag, *_ = threads.map(fit, folds)
        assert bag is not None
        size = len(bag.vocabulary_)
        # Each row's TF-IDF weights have length one, which adds about 1 to the variance.
        problem = replace(
            problem, n_words=size, n_topics=min(size, TOPICS), spread=problem.spread + 1
        )
        return replace(self, problem=problem, words=bag)

    def call(self, function: Any, fold: int, detail: object, *arguments: Any) -> Call:
        """A unit of work on one fold's matrices. `detail` tells it from the others."""
        words = f"{self.name}-words{fold if self.data.texts else ''}"
        label = f"{self.name} {function.__name__} {fold} {detail}"
        return Call(label, function, (f"{self.name}-table{fold}", words), arguments)

    def waves(self) -> list[list[Algorithm]]:
        """All at once; or under a budget, the cheap and promising before any other may begin."""

        def tier(algorithm: Algorithm) -> float:
            cost = min(algorithm.cost, 1.5) if algorithm.promising else algorithm.cost
            return 0 if self.deadline is None else cost

        return [list(wave) for _, wave in groupby(sorted(self.algorithms, key=tier), key=tier)]

    def rank(self, algorithm: Algorithm) -> int:
        """Who goes first in the queue. Under a budget, one finishes before the next begins."""
        if self.deadline is None:
            return -algorithm.cost
        return [one.name for one in self.algorithms].index(algorithm.name)

    def pipeline(self, algorithm: Algorithm, estimator: Any) -> Pipeline:
        """From raw cells to the user's own labels, out of the parts that were scored."""
        assert self.normalizer is not None
        words = self.words
        if words is not None and algorithm.view != "dense":
            words = words.without_topics()
        model = Labelled(estimator, self.data.labels) if self.data.labels else estimator
        features = Features(self.normalizer, words, algorithm.view)
        return Pipeline(
            [("cells", CellParser(self.data.columns)), ("features", features), ("model", model)]
        )


def _head(rows: np.ndarray, data: Dataset, most: int) -> np.ndarray:
    return np.asarray(rows[sample_rows(data.y[rows], most, bool(data.labels))])
