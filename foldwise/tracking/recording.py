"""One execution in MLflow: a parent run, and a child run for each algorithm."""

import json
import re
import time
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from mlflow.entities import DatasetInput, Metric, Param, RunTag
from mlflow.entities import Run as MlflowRun

from foldwise.job import Job
from foldwise.notes import dated
from foldwise.runtime import processes
from foldwise.summary import plain
from foldwise.tracking.reader import DESCRIPTION, FINGERPRINT, OWNER, PARENT
from foldwise.tracking.store import Store
from foldwise.workspace import STORE_FORMAT

KIND = "foldwise.kind"  # "batch" for a batch of predictions
_LONGEST_TAG = 8000  # MLflow's limit
_LONGEST_PARAMETER = 6000  # MLflow's limit
_LONGEST_KEY = 200


def metric_key(text: str) -> str:
    """A key that MLflow takes, for a text that holds a user's label."""
    plain = re.sub(r"[^\w -]", "_", text)[:_LONGEST_KEY]
    return plain if plain == text else f"{plain}_{zlib.crc32(text.encode()):x}"


def parameter_texts(params: Mapping[str, Any]) -> dict[str, str]:
    return {key: str(value)[:_LONGEST_PARAMETER] for key, value in params.items()}


@dataclass(frozen=True)
class Run:
    """An MLflow run to write to."""

    store: Store
    stored: MlflowRun
    dataset: DatasetInput | None = None

    @property
    def id(self) -> str:
        return str(self.stored.info.run_id)

    def log(
        self,
        params: Mapping[str, Any] | None = None,
        metrics: Mapping[str, Any] | None = None,
        tags: Mapping[str, Any] | None = None,
        model_id: str | None = None,
    ) -> None:
        """Logs all in one batch. A list among the metrics is a series.

        With `model_id`, the metrics are that logged model's too.
        """
        now = int(time.time() * 1000)
        dataset = self.dataset.dataset if self.dataset and model_id else None
        source = (dataset.name, dataset.digest) if dataset else (None, None)
        points = [
            Metric(key, value, now, step, model_id, *source)
            for key, values in (metrics or {}).items()
            for step, value in enumerate(values if isinstance(values, list) else [values])
            if value is not None
        ]
        labels = [RunTag(key, str(value)[:_LONGEST_TAG]) for key, value in (tags or {}).items()]
        texts = [Param(key, text) for key, text in parameter_texts(params or {}).items()]
        self.store.client.log_batch(self.id, points, texts, labels)

    def on(self, dataset: DatasetInput | None) -> "Run":
        """The run, with the dataset that it and its children learn from."""
        if dataset:
            self.store.client.log_inputs(self.id, [dataset])
        return replace(self, dataset=dataset)

    def log_text(self, name: str, text: str) -> None:
        self.store.client.log_text(self.id, text, name)

    def log_json(self, name: str, value: Any) -> None:
        self.log_text(name, json.dumps(value, indent=1, ensure_ascii=False))

    def log_file(self, path: Path) -> None:
        self.store.client.log_artifact(self.id, str(path))

    @contextmanager
    def logging_file(self, name: str) -> Iterator[Path]:
        """A path to write, which is logged when the block ends."""
        with TemporaryDirectory() as folder:
            yield Path(folder, name)
            self.log_file(Path(folder, name))

    def child(self, name: str, tags: dict[str, str]) -> "Run":
        """A run inside this one, which starts with it."""
        info = self.stored.info
        tags = tags | {PARENT: self.id}
        return _start(self.store, info.experiment_id, name, tags, info.start_time).on(self.dataset)

    def end(self, status: str = "FINISHED", seconds: float | None = None) -> None:
        """Ends the run now, or that many `seconds` after its start."""
        ended = None if seconds is None else self.stored.info.start_time + round(1000 * seconds)
        self.store.client.set_terminated(self.id, status, ended)

    def finish(self, fingerprint: str) -> None:
        """Ends a parent run, so that `previous_result` finds it."""
        self.store.client.set_tag(self.id, FINGERPRINT, fingerprint)
        self.end()


@contextmanager
def parent_run(store: Store, job: Job) -> Iterator[Run]:
    """A training run of the job."""
    with _watched(_start(store, store.experiment(job.name), dated(job.name), {})) as run:
        options = job.model_dump(mode="json", exclude={"predict"})
        run.log({key: value for key, value in options.items() if value not in (None, [], {})})
        run.log_json("job.json", options)
        yield run


@contextmanager
def batch_run(store: Store, name: str) -> Iterator[Run]:
    """A run for one batch of the job's predictions."""
    with _watched(_start(store, store.experiment(name), dated("batch"), {KIND: "batch"})) as run:
        yield run
        run.end()


@contextmanager
def _watched(run: Run) -> Iterator[Run]:
    """If the block raises, the run and its children are marked with the cause."""
    try:
        yield run
    except BaseException as error:
        # If the store itself is the trouble, the next command ends the runs instead.
        with suppress(Exception):
            _abandon(run, error)
        raise


def _start(
    store: Store, experiment: str, name: str, tags: dict[str, str], started: int | None = None
) -> Run:
    tags = tags | {OWNER: processes.owner(), "foldwise.format": str(STORE_FORMAT)}
    return Run(store, store.client.create_run(experiment, started, tags, name))


def _abandon(run: Run, error: BaseException) -> None:
    status = "FAILED" if isinstance(error, Exception) else "KILLED"
    cause = str(error) or "The run was stopped."
    run.end(status)
    run.log(tags={DESCRIPTION: "\n\n".join(map(plain, cause.splitlines()))})
    unfinished = f"attributes.status = 'RUNNING' AND tags.`{PARENT}` = '{run.id}'"
    for child in run.store.runs([run.stored.info.experiment_id], unfinished):
        Run(run.store, child).end(status)
