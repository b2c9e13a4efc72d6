"""The script that foldwise is measured against: python script.py SOURCE TARGET

`GridSearchCV` on all cores over a pipeline of preprocessing and model, with foldwise's algorithms,
grids, folds and row caps. It validates and logs nothing.
"""

import json
import os
import sys
import time
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.metrics import get_scorer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline

from foldwise.algorithms import algorithms_for
from foldwise.io.sources import read_source
from foldwise.job import job_from
from foldwise.predictor.features import Features
from foldwise.predictor.normalizer import Normalizer
from foldwise.predictor.words import BagOfWords
from foldwise.schema.preparing import prepare
from foldwise.scoring.metrics import metric_for
from foldwise.search.fitting import estimator_for, sample_rows
from foldwise.search.preprocessing import normalize, with_words
from foldwise.splitting.split import split_rows
from foldwise.workers.inline import Inline


class Candidate(BaseEstimator):
    """A `Pipeline` whose model is made once the features are known, as naive Bayes needs."""

    def __init__(self, features: Any, algorithm: Any, problem: Any, setting: Any = None) -> None:
        self.features, self.algorithm = features, algorithm
        self.problem, self.setting = problem, setting

    def fit(self, X: Any, y: np.ndarray) -> Self:
        X = self.features.fit_transform(X, y)
        numbers, width = self.features.normalizer.n_scaled_, len(self.features.normalizer.features_)
        problem = replace(self.problem, n_numbers=numbers, n_flags=width - numbers)
        rows = sample_rows(y, self.algorithm.rows_allowed(problem), bool(problem.n_classes))
        model = estimator_for(self.algorithm, self.setting, problem).fit(X[rows], y[rows])
        self.pipeline_ = Pipeline([("features", self.features), ("model", model)])
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self.pipeline_.predict(X)


def main(source: str, target: str) -> None:
    job = job_from(source, {"target": target})
    data = prepare(read_source(job), job)
    split = split_rows(data, job)
    algorithms, metric = algorithms_for(job, data.task), metric_for(None, len(data.labels))
    one_fold = replace(split, folds=(min(split.folds, key=lambda fold: len(fold[0])),))
    problem = with_words(normalize(one_fold, job.scaling, Inline())).problem
    scorer = get_scorer("f1_macro" if data.labels else "neg_root_mean_squared_error")
    found, seconds = {}, 0.0
    for algorithm in algorithms:
        if algorithm.reason_to_skip(problem):
            continue
        words = BagOfWords(data.texts, algorithm.view == "dense") if data.texts else None
        normalizer = Normalizer(data.columns, job.scaling, bool(data.labels))
        candidate = Candidate(Features(normalizer, words, algorithm.view), algorithm, problem)
        grid = {"setting": algorithm.settings(problem)}
        search = GridSearchCV(
            candidate, grid, scoring=scorer, cv=split.folds, n_jobs=-1, refit=False
        )
        started = time.perf_counter()
        search.fit(data.values, data.y)
        seconds += time.perf_counter() - started
        candidate.set_params(**search.best_params_)
        candidate.fit(data.values.take(split.train), data.y[split.train])
        test = scorer(candidate, data.values.take(split.test), data.y[split.test])
        found[algorithm.name] = {"cv_mean": abs(search.best_score_), "test": abs(test)}
    winner = max(found, key=lambda name: metric.sign * found[name]["cv_mean"])
    print(json.dumps({"search": seconds, "winner": winner, "scores": found}))


if __name__ == "__main__":
    os.environ["PYTHONWARNINGS"] = "ignore"
    main(*sys.argv[1:])
