"""Free text as word counts, TF-IDF weights and a few dense topics."""

import re
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfTransformer

# Scripts written without spaces: Thai, kana, Han and Hangul (whose spaces hold whole phrases).
UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff"
_SIGNS = "!?$€£¥\u2600-\u27bf\U0001f300-\U0001faff"
_MARKS = "\u0300-\u036f\u0900-\u0963\u0981-\u0dff"  # vowel signs, which \w leaves out
_TOKEN = re.compile(rf"([{UNSPACED}]+)|((?:[^\W_{UNSPACED}]|[{_MARKS}])+)|([{_SIGNS}])")
CAPITALS = "<CAPITALS>"
MOST_WORDS = 30_000
TOPICS = 64
_TOPIC_ROWS = 20_000


def tokens(text: str) -> list[str]:
    """Lower-case words, signs, and for unspaced scripts each character and pair of them."""
    found: list[str] = []
    for run, word, sign in _TOKEN.findall(text):
        if run:
            found += run
            found += [run[start : start + 2] for start in range(len(run) - 1)]
        elif sign:
            found.append(sign)
        else:
            found.append(word.lower())
            if len(word) > 1 and word.isupper():
                found.append(CAPITALS)
            elif len(word) > 2 and word.isdigit():
                found.append(f"<{len(word)} digits>")
    return found


@dataclass(frozen=True)
class Tally:
    """Every token of every row. Counting learns nothing, so all folds share one tally."""

    terms: pd.MultiIndex  # (column, token), sorted within a column
    counts: sparse.csr_matrix

    @classmethod
    def of(cls, values: pd.DataFrame, names: Sequence[str]) -> Self:
        blocks = []
        terms = []
        for name in names:
            cells = values[name].cat.remove_unused_categories()
            numbers: dict[str, int] = {}
            found: list[int] = []
            starts = [0]
            for text in cells.cat.categories.tolist():
                found += [numbers.setdefault(token, len(numbers)) for token in tokens(text)]
                starts.append(len(found))
            ordered = sorted(numbers)
            ranks = np.argsort(np.array([numbers[token] for token in ordered], dtype=int))
            shape = (len(starts) - 1, len(ordered))
            block = sparse.csr_matrix((np.ones(len(found)), ranks[found], starts), shape=shape)
            block.sum_duplicates()
            blocks.append(block[cells.cat.codes.to_numpy()])
            terms += [(name, token) for token in ordered]
        index = pd.MultiIndex.from_tuples(terms, names=["column", "token"])
        return cls(index, sparse.hstack(blocks, format="csr"))

    def rows(self, positions: np.ndarray) -> "Tally":
        return Tally(self.terms, self.counts[positions])


class BagOfWords(BaseEstimator):  # type: ignore[misc]
    """The vocabulary of the training rows, and what is fitted on it."""

    def __init__(self, names: tuple[str, ...], topics: bool = True) -> None:
        self.names = names
        self.topics = topics

    def fit(self, tally: Tally) -> Self:
        rows_with = tally.counts.getnnz(axis=0)
        common = np.argsort(-rows_with, kind="stable")[:MOST_WORDS]
        kept = np.sort(common[rows_with[common] > 0])
        # Text may be blank in all of these rows. A word that never occurs then holds its place.
        terms = list(tally.terms[kept]) or [(self.names[0], "")]
        self.vocabulary_ = pd.MultiIndex.from_tuples(terms)
        counts = self._counts(tally)
        self.tfidf_ = TfidfTransformer(sublinear_tf=True).fit(counts)
        self.svd_ = None
        if self.topics and len(kept) > TOPICS:
            svd = TruncatedSVD(min(TOPICS, counts.shape[0]), n_iter=2, random_state=0)
            self.svd_ = svd.fit(self.tfidf_.transform(counts[:_TOPIC_ROWS]).astype("float32"))
        return self

    def without_topics(self) -> Self:
        """A lighter copy, for a model that reads a sparse view."""
        light = copy(self)
        light.topics = False
        light.svd_ = None
        return light

    def _counts(self, tally: Tally) -> sparse.csr_matrix:
        """How often each row holds each word of the vocabulary."""
        source = tally.terms.get_indexer(self.vocabulary_) if len(tally.terms) else np.array([-1])
        known = np.flatnonzero(source >= 0)
        shape = (len(tally.terms), len(self.vocabulary_))
        picker = sparse.csr_matrix((np.ones(len(known)), (source[known], known)), shape=shape)
        return (tally.counts @ picker).sorted_indices()

    def blocks(self, tally: Tally) -> dict[str, sparse.csr_matrix | np.ndarray]:
        """The text's part of each view."""
        counts = self._counts(tally)
        weights = self.tfidf_.transform(counts)
        blocks = {"counts": counts, "scaled": weights}
        if self.topics:
            blocks["dense"] = self.svd_.transform(weights) if self.svd_ else weights.toarray()
        return blocks
