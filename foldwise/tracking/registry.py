"""A job's model versions, and which of them is the champion."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from typing import Any
from zipfile import BadZipFile

from mlflow.entities.model_registry import ModelVersion
from mlflow.exceptions import MlflowException

from foldwise.champion.card import Card
from foldwise.champion.incumbent import Champion
from foldwise.champion.memory import Memory
from foldwise.errors import InputError, RunError, one_line, suggestion
from foldwise.predictor.model import Model
from foldwise.predictor.schema import Schema
from foldwise.tracking.memories import load_memory, memory_file, save_memory
from foldwise.tracking.models import load_model
from foldwise.tracking.recording import Run
from foldwise.tracking.store import Store, all_pages, explained, is_absent, open_store
from foldwise.workspace import MODEL_FORMAT, Workspace, check_format

CHAMPION = "champion"
_CARD = "foldwise.card"
_HELD = "foldwise.held"
_SCHEMA_FILE = "shape.json"
_LISTED = (
    *("run_id", "algorithm", "metric", "cv_mean", "test_score", "test_interval", "beats_baseline"),
    *("rows", "task", "refitted", "fitted_rows", "threshold"),
)


@dataclass(frozen=True)
class Version:
    number: int
    created: datetime
    card: Card

    def to_json(self, champion: int | None) -> dict[str, Any]:
        card = {key: getattr(self.card, key) for key in _LISTED}
        own = {"version": self.number, "champion": self.number == champion}
        return own | {"created": self.created.isoformat(timespec="seconds")} | card


def _version(stored: ModelVersion) -> Version:
    if _CARD not in stored.tags:
        raise InputError(f'Version {stored.version} of "{stored.name}" was not made by foldwise.')
    fields = json.loads(stored.tags[_CARD])
    check_format(fields["format"], MODEL_FORMAT, f'Version {stored.version} of "{stored.name}"')
    created = datetime.fromtimestamp(stored.creation_timestamp / 1000).astimezone()
    return Version(int(stored.version), created, Card(**fields))


class Registry:
    def __init__(self, store: Store, name: str) -> None:
        self.store = store
        self.name = name
        self._client = store.client

    def _model(self) -> Any:
        try:
            return self._client.get_registered_model(self.name)
        except MlflowException as error:
            if is_absent(error) or error.error_code == "INVALID_PARAMETER_VALUE":
                return None
            raise

    def require(self) -> None:
        if self._model() is None:
            hint = (
                suggestion(self.name, registered_names(self.store))
                or "Train one with foldwise run."
            )
            raise InputError(f'No model "{self.name}" in {self.store.uri}. {hint}')

    def versions(self) -> list[Version]:
        """Oldest first."""
        if self._model() is None:
            return []
        stored = all_pages(self._client.search_model_versions, f"name = '{self.name}'")
        found = [_version(one) for one in stored if _CARD in one.tags]
        return sorted(found, key=lambda version: version.number)

    def find(self, number: int) -> Version | None:
        try:
            return _version(self._client.get_model_version(self.name, str(number)))
        except MlflowException as error:
            if is_absent(error):
                return None
            raise

    def get(self, number: int | None) -> Version:
        """That version, or else the champion."""
        self.require()
        if version := self.champion() if number is None else self.find(number):
            return version
        known = ", ".join(str(version.number) for version in self.versions())
        lack = "no champion yet: promote a version" if number is None else f"no version {number}"
        raise InputError(f'"{self.name}" has {lack}. Its versions: {known or "none"}.')

    def champion(self) -> Version | None:
        model = self._model()
        return (
            self.find(int(model.aliases[CHAMPION])) if model and CHAMPION in model.aliases else None
        )

    def held_version(self) -> int | None:
        """The champion's number, if somebody rolled back to it."""
        model = self._model()
        if model and str(model.aliases.get(CHAMPION)) == model.tags.get(_HELD):
            return int(model.aliases[CHAMPION])
        return None

    def register(self, card: Card) -> Version:
        if self._model() is None:
            with suppress(MlflowException):  # another workspace was quicker
                self._client.create_registered_model(self.name)
        logged = self._client.get_logged_model(card.model_id)
        source = logged.artifact_location
        run_id = logged.source_run_id
        tags = {_CARD: json.dumps(asdict(card)), "algorithm": card.algorithm}
        tags["fit"] = card.fit_in_words()
        made = self._client.create_model_version(
            self.name, source, run_id, tags, model_id=card.model_id
        )
        return _version(made)

    def crown(self, number: int) -> None:
        self._client.set_registered_model_alias(self.name, CHAMPION, str(number))

    def promote(self, number: int) -> bool:
        """Whether this was a rollback, which holds until the next promotion."""
        self.get(number)
        champion = self.champion()
        back = champion is not None and number < champion.number
        self._client.set_registered_model_tag(self.name, _HELD, number if back else "no")
        self.crown(number)
        return back

    def artifact(self, version: Version, name: str) -> Any:
        return self.store.fetched(
            f"{self._client.get_run(version.card.run_id).info.artifact_uri}/{name}"
        )

    def stored_json(self, version: Version, name: str) -> Any:
        with self.artifact(version, name) as file:
            return json.loads(file.read_text("utf-8"))

    def schema(self, version: Version) -> Schema:
        """How the version's columns are read."""
        return Schema.from_json(self.stored_json(version, _SCHEMA_FILE))

    def load(self, version: Version) -> tuple[Schema, Model]:
        """The version's schema, and its model in service."""
        schema = self.schema(version)
        return schema, load_model(self.store, version.card.model_id, schema)

    def memory(self, version: Version) -> Memory:
        with self.artifact(version, memory_file(version.card)) as file:
            return load_memory(version.card, file)

    def load_champion(self) -> Champion | None:
        """The champion, with all that can be had of what a contest needs."""
        version = self.champion()
        if version is None:
            return None
        champion = Champion(version.number, version.card, self.held_version() is not None)
        try:
            if version.card.format == 1:
                winner = self.stored_json(version, "leaderboard.json")[0]
                parts = [{"algorithm": winner["algorithm"], "setting": winner["params"]}]
                champion = replace(champion, card=replace(version.card, parts=parts))
            schema = self.schema(version)
            champion = replace(champion, schema=schema)
            champion = replace(champion, memory=self.memory(version))
            return replace(champion, model=load_model(self.store, version.card.model_id, schema))
        except RunError as error:
            return replace(champion, fault=str(error))
        except (MlflowException, OSError, ValueError, EOFError, BadZipFile) as error:
            # A store that is down must fail the run, and not cost the champion its place.
            self._model()
            return replace(champion, fault=f"Its files are gone or damaged: {one_line(error)}.")

    def has_model(self, version: Version) -> bool:
        """Whether the version's model is still in MLflow."""
        try:
            return bool(self._client.list_logged_model_artifacts(version.card.model_id))
        except MlflowException as error:
            if is_absent(error):
                return False
            raise

    def left_unfinished(self, fingerprint: str) -> Version | None:
        """The newest version, if a run with this fingerprint was cut off after registering it."""
        for version in self.versions()[-1:]:
            if version.card.fingerprint == fingerprint and self.has_model(version):
                status = self._client.get_run(version.card.run_id).info.status
                return None if status == "FINISHED" else version
        return None


def log_what_it_knows(run: Run, card: Card, schema: Schema, memory: Memory) -> None:
    """Logs the files that `Registry` reads back for a version of the run."""
    run.log_json(_SCHEMA_FILE, schema.to_json())
    with run.logging_file(memory_file(card)) as path:
        save_memory(memory, path)


@contextmanager
def open_registry(workspace: Workspace, name: str) -> Iterator[Registry]:
    """The versions of a job that has been trained. The store's failures become clear errors."""
    with explained():
        registry = Registry(open_store(workspace), name)
        registry.require()
        yield registry


def registered_names(store: Store) -> list[str]:
    return [model.name for model in store.client.search_registered_models(max_results=1000)]
