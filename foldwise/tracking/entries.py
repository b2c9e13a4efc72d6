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
from foldwise.tracking.models import log_model
from foldwise.tracking.recording import Run
from foldwise.tracking.store import Store

PREDICTIONS_FILE = "predictions.parquet"
_STATUS = {"ok": "FINISHED", "skipped": "FINISHED", "failed": "FAILED"}
_MOST_LISTED_FOLDS = 20
_MOST_STORED_CELLS = 400_000  # of predictions and class scores, for each algorithm


@dataclass(frozen=True)
class Recorded:
    """Where MLflow holds an entry."""

    name: str
    run_id: str
    model_id: str | None


def log_entry(parent: Run, split: Split, entry: Entry, keys: Collection[str]) -> Recorded:
    """Logs the entry. All children get the same `keys`, so that MLflow's compare view lines up."""
    run = parent.child(entry.name)
    params = {
        "algorithm": entry.name,
        "metric": entry.tuning.metric.name,
        "status": entry.status,
        "reason": entry.reason or "-",
    }
    # A user's estimator may have a parameter such as "metric" too.
    setting = {f"{key}_" if key in params else key: entry.setting.get(key, "-") for key in keys}
    run.log(params | setting, _metrics(entry))
    if entry.tuning.trials:
        run.log_text("settings.csv", _settings_table(split, entry))
    if entry.details:
        run.log_json("details.json", entry.details)
    model_id = None
    if entry.model is not None:
        with run.logging_file(PREDICTIONS_FILE) as path:
            _predictions_table(split, entry).to_parquet(path, index=False)
        weights, members = zip(*(entry.members or [(1.0, entry)]), strict=True)
        run.log_json("parts.json", list(map(asdict, parts_of(weights, members))))
        model_id = log_model(run.store, run.stored, entry.name, entry.model, entry.packages)
    run.end(_STATUS[entry.status])
    return Recorded(entry.name, run.id, model_id)


def _metrics(entry: Entry) -> dict[str, Any]:
    if entry.evaluated is None or entry.fitted is None:
        return {}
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
