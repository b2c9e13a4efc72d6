import math
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.utils.estimator_checks import check_estimator
from support import ROOT, amounts, compare

from foldwise.predictor.bayes import MixedNaiveBayes
from foldwise.predictor.descent import GradientDescentRegressor
from foldwise.predictor.pca import GradientAscentPCA
from foldwise.predictor.words import tokens

pytestmark = pytest.mark.filterwarnings("ignore")


MESSAGES = pd.read_csv(ROOT / "data" / "messages.csv")


@pytest.mark.parametrize(
    "estimator",
    [
        *(
            GradientDescentRegressor(way, max_iter=60)
            for way in ("batch", "minibatch", "stochastic")
        ),
        GradientAscentPCA(),
        MixedNaiveBayes(),
    ],
    ids=repr,
)
def test_our_estimators_follow_scikit_learn(estimator):
    assert {result["status"] for result in check_estimator(estimator)} <= {"passed", "skipped"}


def test_gradient_ascent_finds_the_components_of_the_svd():
    X = load_digits().data
    ours, theirs = GradientAscentPCA(10, 0).fit(X), PCA(10, svd_solver="full").fit(X)
    np.testing.assert_allclose(
        np.abs(ours.components_ @ theirs.components_.T), np.eye(10), atol=1e-4
    )


@pytest.mark.parametrize("method", ["batch", "minibatch", "stochastic"])
@pytest.mark.parametrize("seed", range(3))
def test_descents_reach_least_squares(method, seed):
    frame = amounts(100, seed, noise=3)
    X, y = frame.drop(columns="y").to_numpy(), frame["y"].to_numpy()
    exact = np.linalg.lstsq(np.c_[X, np.ones(100)], y)[0][:-1]
    found = GradientDescentRegressor(method, random_state=seed).fit(X, y).coef_
    assert np.linalg.norm(found - exact) < 0.03 * np.linalg.norm(exact)


def test_tokens_keep_the_signs_of_spam():
    assert tokens("WIN now! 好吃") == ["win", "<CAPITALS>", "now", "!", "好", "吃", "好吃"]


def test_naive_bayes_is_bayes_rule_on_a_bag_of_words():
    grid = {"naive_bayes": {"alpha": [1.0]}}
    outcome = compare(MESSAGES, "label", algorithms=["naive_bayes"], grid=grid)
    train, test = (MESSAGES.iloc[rows] for rows in (outcome.split.train, outcome.split.test))
    bags = {
        label: Counter(word for text in texts for word in tokens(text))
        for label, texts in train.groupby("label")["message"]
    }
    vocabulary = set(bags["ham"] + bags["spam"])

    def joint(label, text):
        size = bags[label].total() + len(vocabulary)
        likelihoods = [
            (bags[label][word] + 1) / size for word in tokens(text) if word in vocabulary
        ]
        return (train["label"] == label).mean() * math.prod(likelihoods)

    expected = [
        joint("spam", text) / (joint("spam", text) + joint("ham", text)) for text in test["message"]
    ]
    np.testing.assert_allclose(outcome.ranking.winner.model.predict_proba(test)[:, 1], expected)
