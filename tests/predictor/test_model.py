import pickle

import numpy as np
import pandas as pd
import pytest
from support import ROOT, amounts, compare, customers

pytestmark = pytest.mark.filterwarnings("ignore")


MESSAGES = pd.read_csv(ROOT / "data" / "messages.csv")


SMALL = {
    "random_forest": {"n_estimators": [3, 10]},
    "extra_trees": {"n_estimators": [3, 10]},
    "lightgbm": {"n_estimators": [3, 12]},
    "adaboost": {"n_estimators": [2, 4, 12]},
    "gradient_boosting": {"max_iter": [3, 12]},
}


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_every_model_predicts_from_raw_cells_as_it_was_scored(task):
    frame = customers(135).assign(message=MESSAGES["message"])
    target = "churn" if task == "classification" else "age"
    outcome = compare(frame, target, grid=SMALL, folds=2)
    data, test = outcome.data, outcome.split.test
    skipped = {entry.name for entry in outcome.ranking.entries if entry.status != "ok"}
    assert skipped == {"logistic_ovo" if data.labels else "polynomial"}
    for entry in outcome.ranking.entries[:-1]:
        found = pickle.loads(pickle.dumps(entry.model)).predict(frame.iloc[test].astype("str"))
        scored = entry.evaluated.predicted.values
        if data.labels:
            assert found.tolist() == [data.labels[code] for code in scored], entry.name
        else:
            np.testing.assert_allclose(found, scored, rtol=1e-6, err_msg=entry.name)


@pytest.mark.parametrize(
    "labels",
    [
        pd.Series(["1", "2"]),
        pd.Series([1, 2]),
        pd.Series([False, True]),
        pd.Series(["01", "1.5"]),
        pd.Series(pd.Categorical(["low", "high"], ["low", "middle", "high"], ordered=True)),
        pd.Series(pd.Categorical([10, 20])),
    ],
    ids=lambda labels: f"{labels.dtype} {labels[0]}",
)
def test_labels_come_back_in_their_own_type(labels):
    frame = amounts(noise=0)
    frame["y"] = labels[(frame["y"] > 0).astype(int)].reset_index(drop=True)
    model = compare(frame, algorithms=["logistic_ovr"]).ranking.winner.model
    predicted = model.answers(model.read(frame))["prediction"]
    assert predicted.dtype == frame["y"].dtype
    assert (predicted == frame["y"]).mean() > 0.95
