"""The folds of a split, preprocessed once and shared by every algorithm."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from foldwise.algorithms import position_of
from foldwise.algorithms.declaration import Algorithm, Problem
from foldwise.predictor.features import Features, View
from foldwise.predictor.finish import Finish
from foldwise.predictor.frame import TypedFrame
from foldwise.predictor.model import Member, Model
from foldwise.predictor.normalizer import Normalizer
from foldwise.predictor.words import BagOfWords
from foldwise.schema.dataset import Dataset
from foldwise.search.budget import Budget
from foldwise.splitting.split import Split
from foldwise.workers.work import Call, Executor

FINAL = -1  # the fold that fits on all training rows and scores the test rows
# Final fits go first, the cheap ahead, so that they are recorded while the workers go on.
_FINAL_FIRST = 20


@dataclass(frozen=True, repr=False)
class Folds:
    """A split whose matrices are with the `workers`. `preprocessing.py` makes it.

    `normalizer`, `words` and `frame` are those that were fitted on all training rows.
    """

    split: Split
    problem: Problem
    workers: Executor
    name: str  # tells its units of work from those of the run's other folds, in the cache
    normalizer: Normalizer
    blocks_key: str  # with a fold's number, what the workers hold its matrices under
    budget: Budget | None = None
    words: BagOfWords | None = None
    words_key: str = ""
    frame: TypedFrame | None = None
    frames_key: str = ""

    def __repr__(self) -> str:
        return f"<{len(self.split.folds)} preprocessed folds of {len(self.split.train):,} rows>"

    @property
    def data(self) -> Dataset:
        return self.split.data

    def deadline(self, grace: float = 0) -> float | None:
        """When work must have ended, if there is a budget."""
        return self.budget.deadline + grace if self.budget else None

    def call(
        self,
        function: Callable[..., Any],
        fold: int,
        algorithm: Algorithm,
        detail: object,
        *arguments: Any,
    ) -> Call:
        """A unit of work: `function(block, extras, algorithm, *arguments)` on one fold.

        `detail` tells it from the algorithm's other units.
        """
        label = (
            f"{self.name} {function.__name__} {fold} {algorithm.name} {algorithm.sample} {detail}"
        )
        extras_key = self.frames_key if algorithm.view == "frame" else self.words_key
        shared = (
            f"{self.blocks_key}{fold}",
            f"{extras_key}{fold}" if extras_key else f"{self.blocks_key}-alone",
        )
        # The dear go first; but under a budget, one algorithm finishes before the next begins.
        priority = position_of(algorithm) if self.budget else -algorithm.cost
        if fold == FINAL and not self.budget:
            priority = algorithm.cost - _FINAL_FIRST
        return Call(label, function, shared, (algorithm, *arguments), priority)

    def model(self, fits: Sequence[tuple[Algorithm, Any]], finish: Finish | None = None) -> Model:
        """From raw cells to the user's own labels, out of estimators fitted on these folds."""
        features: dict[str, Any] = {}
        members = []
        for algorithm, estimator in fits:
            view = algorithm.view if self.words or algorithm.view == "frame" else "scaled"
            if view not in features:
                features[view] = self._features(view)
            members.append(Member(algorithm.name, features[view], estimator))
        return Model(self.data.schema, self.normalizer, members, finish)

    def _features(self, view: View) -> Any:
        if view == "frame":
            return self.frame
        words = self.words
        if words is not None and view != "dense":
            words = words.without_topics()
        return Features(self.normalizer, words, view)
