"""What an estimator answers, in one form for every kind of estimator."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.multiclass import OneVsRestClassifier

from .own import OwnEstimator

_CHUNK_ROWS = 20_000
_TELLING_ROWS = 50
IMPOSSIBLE = -1e30  # the decision score of a class that an estimator never saw


@dataclass(frozen=True)
class Predictions:
    """For each row a number, or the position of a class among the labels."""

    values: np.ndarray
    scores: np.ndarray | None = None  # a column for each class; higher means likelier

    def __getitem__(self, rows: Any) -> "Predictions":
        return Predictions(self.values[rows], None if self.scores is None else self.scores[rows])

    @property
    def has_probabilities(self) -> bool:
        """Whether the scores are probabilities, as opposed to margins or votes."""
        if self.scores is None:
            return False
        head = self.scores[:_TELLING_ROWS]
        return bool((head >= 0).all() and (np.abs(head.sum(axis=1) - 1) < 1e-3).all())

    @classmethod
    def joined(cls, parts: Sequence["Predictions"]) -> Self:
        scores = [part.scores for part in parts if part.scores is not None]
        values = np.concatenate([part.values for part in parts])
        return cls(values, np.concatenate(scores) if len(scores) == len(parts) else None)


def class_scores(scores: np.ndarray, classes: np.ndarray, n_classes: int) -> Predictions:
    """Predictions from an estimator's scores for the classes that it saw."""
    if scores.ndim == 1:
        scores = np.column_stack([-scores, scores])
    scores = scores[:, : len(classes)]
    full = np.full((len(scores), n_classes), 0.0 if scores.min() >= 0 else IMPOSSIBLE)
    full[:, classes] = scores
    return Predictions(classes[scores.argmax(axis=1)], full)


def in_chunks(
    predict: Callable[[Any], Iterable[Predictions]], X: Any, size: int = _CHUNK_ROWS
) -> list[Predictions]:
    """Each of several predictions for all of `X`, with bounded memory."""
    parts = [list(predict(X[start : start + size])) for start in range(0, X.shape[0], size)]
    return [Predictions.joined(pieces) for pieces in zip(*parts, strict=True)]


def predictions_of(estimator: Any, X: Any, n_classes: int) -> Predictions:
    """A fitted estimator's answers. For most, one pass gives both the scores and the classes."""

    def predict(rows: Any) -> Iterator[Predictions]:
        if not n_classes:
            yield Predictions(estimator.predict(rows))
            return
        method = getattr(estimator, "predict_proba", None) or estimator.decision_function
        found = class_scores(method(rows), estimator.classes_, n_classes)
        # Separate sigmoids can both round to 1, and a user's estimator may have its own threshold.
        if isinstance(estimator, OneVsRestClassifier | OwnEstimator):
            found = Predictions(estimator.predict(rows), found.scores)
        yield found

    return in_chunks(predict, X)[0]
