"""The words that mark each class."""

import re
from collections.abc import Iterator

import numpy as np
import rjieba
from sklearn.feature_extraction.text import CountVectorizer

from foldwise.predictor.words import CAPITALS, tokens
from foldwise.report.blocks import FEWEST_TO_NAME, Block, Subject, bars, commonest, shortened

_MOST_WORDS = 12
_MOST_CLASSES = 4
_ROWS = 10_000
_READ_CHARACTERS = 2000  # of each cell
_LONGEST_WORD = 24
_CLEARLY = 2  # standard errors
_MORE_COMMON = 1.2  # than in the other classes
_HAN = re.compile("([\u3400-\u9fff\uf900-\ufaff]+)")
_OTHER_UNSPACED = re.compile(
    "([\u0e00-\u0e7f]+|[\u3040-\u309f]+|[\u30a0-\u30ff]+|[\uac00-\ud7af]+)"
)


def whole_words(text: str) -> list[str]:
    """Words as a reader knows them. Models do better on characters and pairs, which say less."""
    found = []
    for position, part in enumerate(_HAN.split(text[:_READ_CHARACTERS])):
        if position % 2:
            found += rjieba.cut(part)
            continue
        pieces = _OTHER_UNSPACED.split(part)
        found += pieces[1::2]
        found += tokens(" ".join(pieces[::2]))
    return found


def marking_words(subject: Subject) -> Iterator[Block]:
    """Log odds over their standard error (Monroe, Colaresi and Quinn, 2008)."""
    data = subject.outcome.data
    if not (data.texts and data.labels):
        return
    rows = subject.outcome.split.train[:_ROWS]
    texts = data.values.take(rows)[list(data.texts)].astype("str").agg(" ".join, axis=1)
    # A text that is repeated counts once, or the name in it would pass for a common word.
    is_first = ~texts.duplicated().to_numpy()
    y = data.y[rows][is_first]
    counter = CountVectorizer(analyzer=whole_words, binary=True)
    present = counter.fit_transform(texts[is_first])
    words = counter.get_feature_names_out()
    everywhere = np.asarray(present.sum(axis=0)).ravel()
    for chosen in commonest(y, _MOST_CLASSES):
        is_own = y == chosen
        own = np.asarray(present[is_own].sum(axis=0)).ravel()
        others = everywhere - own
        own_share = own / is_own.sum()
        other_share = others / max((~is_own).sum(), 1)
        strength = _strength(own, others)
        strength[(own < FEWEST_TO_NAME) | (own_share <= _MORE_COMMON * other_share)] = 0
        lines = [
            (_shown(words[n]), strength[n], f"{own_share[n]:.0%} / {other_share[n]:.0%}")
            for n in np.argsort(-strength, kind="stable")[:_MOST_WORDS]
            if strength[n] > _CLEARLY
        ]
        caption = (
            "Figures: the share of this class's rows that hold the word, and of all other rows. "
            "Bars: how sure it is that the word belongs here."
        )
        if lines:
            label = shortened(data.labels[chosen])
            yield bars(f"Words that mark {data.target.name} = {label}", lines, caption)


def _strength(own: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Against all words, not all rows, or a class that writes more would own every word."""
    cells = np.array([own, own.sum() - own, others, others.sum() - others]) + 0.5
    odds = np.log(cells[0] / cells[1]) - np.log(cells[2] / cells[3])
    return np.asarray(odds / np.sqrt((1 / cells).sum(axis=0)))


def _shown(word: str) -> str:
    return shortened(word.replace(CAPITALS, "(a word in capitals)"), _LONGEST_WORD)
