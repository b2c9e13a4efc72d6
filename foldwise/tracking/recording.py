"""One execution in MLflow: a parent run, and a child run for each algorithm."""

import json
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from mlflow.entities import Metric, Param, Run

from foldwise.evaluation.entries import Entry
from foldwise.job import Job
from foldwise.runtime import processes
from foldwise.search.folds import Study
from foldwise.tracking.models import log_model
from foldwise.tracking.store import OWNER, PARENT, STORE_ERRORS, Store
from foldwise.workspace import FORMAT

FINGERPRINT = "foldwise.fingerprint"
_STATUS = {"ok": "FINISHED", "skipped": "FINISHED", "failed": "FAILED"}


class Recording:
    def __init__(self, store: Store, job: Job, scratch: Path) -> None:
        self.store = store
        self._scratch = scratch
        self._tags = {OWNER: processes.owner(), "foldwise.format": str(FORMAT)}
        self._client = store.client
        self._writing = threading.Lock()
        self.parent = self._client.create_run(
            store.experiment(job.name), None, self._tags, job.name
        )
        self.run_id: str = self.parent.info.run_id
        self.children: dict[str, Run] = {}
        self.model_ids: dict[str, str] = {}
        self._ended = False
        options = job.model_dump(mode="json")
        self.log(
            params={key: value for key, value in options.items() if value not in (None, [], {})}
        )
        self.log_json("job.json", options)

    def log(
        self,
        params: Mapping[str, Any] | None = None,
        metrics: Mapping[str, Any] | None = None,
        run_id: str | None = None,
    ) -> None:
        """A list among the metrics is a series."""
        now = int(time.time() * 1000)
        points = [
            Metric(key, value, now, step)
            for key, values in (metrics or {}).items()
            for step, value in enumerate(values if isinstance(values, list) else [values])
            if value is not None
        ]
        texts = [Param(key, str(value)[:6000]) for key, value in (params or {}).items()]
        self._client.log_batch(run_id or self.run_id, points, texts)

    def log_json(self, name: str, value: Any, run_id: str | None = None) -> None:
        text = json.dumps(value, indent=1, ensure_ascii=False)
        self._client.log_text(run_id or self.run_id, text, name)

    def log_file(self, path: Path) -> None:
        self._client.log_artifact(self.run_id, str(path))

    def log_entry(self, study: Study, entry: Entry) -> None:
        """Every child has the same keys, so that MLflow's compare view lines them up."""
        keys = sorted({key for one in study.algorithms for key in one.grid(study.problem)})
        params = {"algorithm": entry.name, "metric": study.metric.name, "status": entry.status}
        params |= {
            "reason": entry.reason or "-",
            **{key: entry.setting.get(key, "-") for key in keys},
        }
        with self._writing:
            if self._ended:
                return
            experiment = self.parent.info.experiment_id
            tags = self._tags | {PARENT: self.run_id}
            run = self.children[entry.name] = self._client.create_run(
                experiment, None, tags, entry.name
            )
            run_id = run.info.run_id
            self.log(params, _metrics(study, entry), run_id)
            if entry.tuning.trials:
                self._client.log_text(run_id, _settings_table(study, entry), "settings.csv")
            if entry.details:
                self.log_json("details.json", entry.details, run_id)
            if entry.pipeline is not None:
                self.model_ids[entry.name] = self.log_model(entry.name, entry.pipeline, run)
            self._client.set_terminated(run_id, _STATUS[entry.status])

    def log_model(self, name: str, pipeline: Any, run: Run) -> str:
        return log_model(self.store, run, name, pipeline, self._scratch)

    def finish(self, fingerprint: str) -> None:
        self._client.set_tag(self.run_id, FINGERPRINT, fingerprint)
        self._client.set_terminated(self.run_id)
        self._ended = True

    def abandon(self, status: str, cause: str) -> None:
        """If the store itself is the trouble, the next command ends the runs instead."""
        with self._writing, suppress(*STORE_ERRORS, OSError):
            self._ended = True
            self._client.set_terminated(self.run_id, status)
            self._client.set_tag(self.run_id, "mlflow.note.content", f"```\n{cause[:4000]}\n```")
            unfinished = f"attributes.status = 'RUNNING' AND tags.`{PARENT}` = '{self.run_id}'"
            for run in self.store.runs([self.parent.info.experiment_id], unfinished):
                self._client.set_terminated(run.info.run_id, status)


def _metrics(study: Study, entry: Entry) -> dict[str, Any]:
    if entry.evaluated is None or entry.fitted is None:
        return {}
    parts = {"cv": entry.cv, "train": entry.evaluated.train, "test": entry.evaluated.test}
    return {
        **{f"{part}_{name}": score for part in parts for name, score in parts[part].items()},
        "cv_mean": entry.cv[study.metric.name],
        "cv_std": entry.spread(study.metric.name),
        "fit_seconds": entry.fitted.seconds,
        "predict_seconds": entry.evaluated.seconds,
        "search_seconds": sum(trial.seconds for trial in entry.tuning.trials),
        "training_rows": entry.fitted.rows,
        **{key: value for key, value in entry.details.items() if key != "coefficients"},
    }


def _settings_table(study: Study, entry: Entry) -> str:
    metric = study.metric.name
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
                **(folds if len(study.split.folds) <= 20 else {}),
            }
        )
    return str(pd.DataFrame(rows).to_csv(index=False))


def earlier_result(store: Store, name: str, fingerprint: str) -> tuple[Run, dict[str, Any]] | None:
    """The job's last finished run, if it had the same data, options and code."""
    where = f"attributes.status = 'FINISHED' AND tags.`{FINGERPRINT}` != ''"
    for run in store.client.search_runs([store.experiment(name)], where, max_results=1):
        if run.data.tags[FINGERPRINT] == fingerprint:
            with store.fetched(f"{run.info.artifact_uri}/result.json") as file:
                return run, json.loads(file.read_text("utf-8"))
    return None
