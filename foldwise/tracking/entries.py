"""One algorithm's child run: its setting, scores, predictions and model."""

from collections.abc import Collection
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from foldwise.evaluation.entries import Entry
from foldwise.finishing.serving import parts_of
from foldwise.predictor.own import label_array
from foldwise.predictor.predictions import Predictions
from foldwise.schema.target import label_positions
from foldwise.splitting.split import Split
from foldwise.summary import plain
from foldwise.tracking.models import log_model
from foldwise.tracking.reader import DESCRIPTION
from foldwise.tracking.recording import Run
from foldwise.tracking.store import Store

PREDICTIONS_FILE = "predictions.parquet"
_SHOWN_CHARACTERS = 10  # of a parameter, in MLflow's parallel coordinates
_MOST_LISTED_FOLDS = 20
_MOST_STORED_CELLS = 400_000  # of predictions and class scores, for each algorithm


@dataclass(frozen=True)
class Recorded:
    """Where MLflow holds an entry."""

    name: str
    run_id: str | None = None
    model_id: str | None = None


def log_entry(
    parent: Run, split: Split, entry: Entry, keys: Collection[str], names: Collection[str]
) -> Recorded:
    """Logs the entry. All children get the same `keys`, so that MLflow's compare view lines up.

    One without a score gets no run, which that view would draw above the winner.
    """
    if entry.model is None:
        if entry.tuning.trials:
            parent.log_text(f"unfinished/{entry.name}.csv", _settings_table(split, entry))
        return Recorded(entry.name)
    about = ". ".join(filter(None, [entry.algorithm.summary, (entry.reason or "").capitalize()]))
    run = parent.child(entry.name, {"algorithm": entry.name, DESCRIPTION: plain(f"{about}.")})
    run.log_text("settings.csv", _settings_table(split, entry))
    if entry.details:
        run.log_json("details.json", entry.details)
    with run.logging_file(PREDICTIONS_FILE) as path:
        _predictions_table(split, entry).to_parquet(path, index=False)
    weights, members = zip(*(entry.members or [(1.0, entry)]), strict=True)
    run.log_json("parts.json", list(map(asdict, parts_of(weights, members))))
    model_id = log_model(run, entry.name, entry.model, entry.packages, entry.setting)
    params = {
        "algorithm": label_of(entry.name, names),
        "metric": entry.tuning.metric.name,
        "status": entry.status,
        "reason": entry.reason or "-",
    }
    # A user's estimator may have a parameter such as "metric" too.
    setting = {f"{key}_" if key in params else key: entry.setting.get(key, "-") for key in keys}
    metrics = _metrics(entry)
    run.log(params | setting, metrics, model_id=model_id)
    run.end(seconds=sum(metrics[f"{part}_seconds"] for part in ("search", "fit", "predict")))
    return Recorded(entry.name, run.id, model_id)


def label_of(name: str, names: Collection[str]) -> str:
    """The name, led by what tells it from others where MLflow would cut that off.

    MLflow merges the labels that it has cut alike, and then puts all later ones in wrong places.
    """
    alike = [one for one in names if one[:_SHOWN_CHARACTERS] == name[:_SHOWN_CHARACTERS]]
    if len(alike) < 2:
        return name
    ends = [one.rpartition("_")[2][-_SHOWN_CHARACTERS:] for one in alike]
    position = alike.index(name)
    return f"{ends[position] if len(set(ends)) == len(ends) else position + 1} ({name})"


def _metrics(entry: Entry) -> dict[str, Any]:
    assert entry.evaluated and entry.fitted
    metric = entry.tuning.metric.name
    parts = {"cv": entry.cv, "train": entry.evaluated.train, "test": entry.test}
    return {
        **{f"{part}_{name}": score for part in parts for name, score in parts[part].items()},
        "cv_mean": entry.cv[metric],
        "cv_std": entry.spread(metric),
        "fit_seconds": entry.fitted.seconds,
        "predict_seconds": entry.evaluated.seconds,
        "search_seconds": sum(trial.seconds for trial in entry.tuning.trials),
        "training_rows": entry.fitted.rows,
        **{key: value for key, value in entry.details.items() if key != "coefficients"},
    }


def _settings_table(split: Split, entry: Entry) -> str:
    metric = entry.tuning.metric.name
    rows = []
    for trial in entry.tuning.trials:
        folds = {f"fold_{n + 1}": trial.scores[n].get(metric, np.nan) for n in sorted(trial.scores)}
        rows.append(
            {
                **{key: str(value) for key, value in trial.setting.items()},
                "status": trial.status,
                "reason": trial.reason,
                "folds": len(trial.scores),
                "cv_mean": trial.cv.get(metric),
                **{f"cv_{name}": score for name, score in trial.cv.items()},
                "seconds": round(trial.seconds, 4),
                **(folds if len(split.folds) <= _MOST_LISTED_FOLDS else {}),
            }
        )
    return str(pd.DataFrame(rows).to_csv(index=False))


def _predictions_table(split: Split, entry: Entry) -> pd.DataFrame:
    """Each row's prediction by a fit that didn't see it. A large table gives an even sample."""
    assert entry.tuning.out_of_fold and entry.evaluated
    data = split.data
    rows = np.concatenate([split.validated, split.test])
    parts = [entry.tuning.out_of_fold, *filter(None, [entry.evaluated.predicted])]
    step = len(rows) * (1 + len(data.labels)) // _MOST_STORED_CELLS + 1
    rows = rows[::step]
    predicted = Predictions.joined(parts)[::step]
    columns = {"row": data.rows[rows], "part": split.parts()[rows].astype(str)}
    for name, values in (("actual", data.y[rows]), ("prediction", predicted.values)):
        columns[name] = label_array(data.labels)[values] if data.labels else values
    if predicted.scores is not None:
        for position, label in enumerate(data.labels):
            columns[f"score_{label}"] = predicted.scores[:, position]
    return pd.DataFrame(columns).sort_values("row")


def read_predictions(
    store: Store, run_id: str, labels: tuple[Any, ...]
) -> tuple[np.ndarray, np.ndarray, np.ndarray, Predictions]:
    """A child run's rows, their folds, truths and predictions. Test rows come last, in fold -1."""
    with store.run_file(run_id, PREDICTIONS_FILE) as file:
        table = pd.read_parquet(file)
    table = table.sort_values("part", key=lambda parts: parts == "test", kind="stable")
    folds = table["part"].replace("test", "0").astype(int).to_numpy() - 1
    y, guess = (table[name].to_numpy() for name in ("actual", "prediction"))
    scores = None
    if labels:
        y, guess = (label_positions(list(one), labels) for one in (y, guess))
        scores = table[[f"score_{label}" for label in labels]].to_numpy()
    return table["row"].to_numpy(), folds, y, Predictions(guess, scores)
