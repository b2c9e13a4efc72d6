"""Reads a job's model versions, and which of them is the champion."""

import json
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from foldwise.champion.card import Card
from foldwise.champion.incumbent import Champion
from foldwise.champion.memory import Memory
from foldwise.errors import InputError, RunError, one_line, suggestion
from foldwise.predictor.model import Model
from foldwise.predictor.schema import Schema
from foldwise.tracking import local_store
from foldwise.tracking.loading import load_model
from foldwise.tracking.local_reader import LocalReader
from foldwise.tracking.memories import load_memory, memory_file
from foldwise.tracking.reader import Reader, StoredVersion, explained, is_store_error
from foldwise.workspace import MODEL_FORMAT, Workspace, check_format

CHAMPION = "champion"
CARD = "foldwise.card"
HELD = "foldwise.held"
SCHEMA_FILE = "shape.json"
_DAMAGE = (OSError, ValueError, EOFError, KeyError, BadZipFile)
_LISTED = (
    *("run_id", "algorithm", "metric", "cv_mean", "test_score", "test_interval", "beats_baseline"),
    *("rows", "task", "refitted", "fitted_rows", "threshold"),
)
JOB_KEYS = (
    *("name", "versions", "last_trained", "champion"),
    *("task", "algorithm", "metric", "cv_mean", "test_score"),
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


def suite_file(name: str) -> str:
    """What a run calls its copy of the suite. A job's name may be that of another of its files."""
    is_taken = name.lower() in ("job", "result", "shape", "validation", "leaderboard")
    return f"{name}.suite.json" if is_taken else f"{name}.json"


class Registry:
    """The versions of one job."""

    def __init__(self, reader: Reader, name: str) -> None:
        self.reader = reader
        self.name = name

    def require(self) -> None:
        if self.reader.model(self.name) is None:
            hint = suggestion(self.name, self.reader.names()) or "Train one with foldwise run."
            raise InputError(f'No model "{self.name}" in {self.reader.uri}. {hint}')

    def versions(self) -> list[Version]:
        """Oldest first."""
        stored = self.reader.versions(self.name) if self.reader.model(self.name) else []
        found = [self._version(one) for one in stored if CARD in one.tags]
        return sorted(found, key=lambda version: version.number)

    def listing(self) -> list[dict[str, Any]]:
        """The versions, as `foldwise models --json` gives them."""
        champion = self.champion()
        return [one.to_json(champion.number if champion else None) for one in self.versions()]

    def _version(self, stored: StoredVersion) -> Version:
        fields = json.loads(stored.tags[CARD])
        check_format(fields["format"], MODEL_FORMAT, f'Version {stored.number} of "{self.name}"')
        created = datetime.fromtimestamp(stored.created / 1000).astimezone()
        return Version(stored.number, created, Card(**fields))

    def find(self, number: int) -> Version | None:
        return next((version for version in self.versions() if version.number == number), None)

    def get(self, number: int | None) -> Version:
        """That version, or else the champion."""
        self.require()
        if version := self.champion() if number is None else self.find(number):
            return version
        known = ", ".join(str(version.number) for version in self.versions())
        lack = "no champion yet: promote a version" if number is None else f"no version {number}"
        raise InputError(f'"{self.name}" has {lack}. Its versions: {known or "none"}.')

    def champion(self) -> Version | None:
        model = self.reader.model(self.name)
        if model is None or CHAMPION not in model.aliases:
            return None
        if version := self.find(model.aliases[CHAMPION]):
            return version
        raise InputError(
            f'The champion of "{self.name}" was not made by foldwise. Promote another.'
        )

    def held_version(self) -> int | None:
        """The champion's number, if somebody rolled back to it."""
        model = self.reader.model(self.name)
        if model and str(model.aliases.get(CHAMPION)) == model.tags.get(HELD):
            return model.aliases[CHAMPION]
        return None

    def artifact(self, version: Version, name: str) -> AbstractContextManager[Path]:
        """A file of the version's run."""
        return self.reader.run_file(version.card.run_id, name)

    def suite(self, version: Version) -> AbstractContextManager[Path]:
        """The suite that the version's run met."""
        name = f"{self.name}.json" if version.card.format == 1 else suite_file(self.name)
        return self.artifact(version, name)

    def stored_json(self, version: Version, name: str) -> Any:
        with self.artifact(version, name) as file:
            return json.loads(file.read_text("utf-8"))

    def schema(self, version: Version) -> Schema:
        """How the version's columns are read."""
        return Schema.from_json(self.stored_json(version, SCHEMA_FILE))

    def load(self, version: Version) -> tuple[Schema, Model]:
        """The version's schema, and its model in service."""
        schema = self.schema(version)
        return schema, load_model(self.reader, version.card.model_id, schema)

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
            return replace(champion, model=load_model(self.reader, version.card.model_id, schema))
        except RunError as error:
            return replace(champion, fault=str(error))
        except Exception as error:
            if not (is_store_error(error) or isinstance(error, _DAMAGE)):
                raise
            # A store that is down must fail the run, and not cost the champion its place.
            self.reader.model(self.name)
            return replace(champion, fault=f"Its files are gone or damaged: {one_line(error)}.")

    def left_unfinished(self, fingerprint: str) -> Version | None:
        """The newest version, if a run with this fingerprint was cut off after registering it."""
        for version in self.versions()[-1:]:
            card = version.card
            if card.fingerprint == fingerprint and self.reader.has_model(card.model_id):
                return None if self.reader.is_finished(card.run_id) else version
        return None


def reader_of(workspace: Workspace) -> Reader | None:
    """The quickest way to read the store; None if the workspace has none yet."""
    if local_store.is_in_use(workspace):
        database = local_store.database_of(workspace)
        if not database.exists():
            return None
        reader = LocalReader(workspace)
        is_writable = os.access(database, os.W_OK) and os.access(database.parent, os.W_OK)
        if not (is_writable and reader.needs_tidying()):
            return reader
    from foldwise.tracking.store import Store

    return Store(workspace)


@contextmanager
def open_registry(workspace: Workspace, name: str) -> Iterator[Registry]:
    """The versions of a job that has been trained. The store's failures become clear errors."""
    with explained():
        if (reader := reader_of(workspace)) is None:
            raise InputError(
                f"Nothing has been trained in {workspace.root}. Use foldwise run first, "
                "or name another --workspace."
            )
        registry = Registry(reader, name)
        registry.require()
        yield registry


def list_jobs(workspace: Workspace) -> list[dict[str, Any]]:
    """For each job that has a version, the `JOB_KEYS`. The last ones are its champion's."""
    found = []
    with explained():
        if (reader := reader_of(workspace)) is None:
            return []
        for name in sorted(reader.names()):
            registry = Registry(reader, name)
            if versions := registry.versions():
                champion = registry.champion()
                facts = champion.to_json(None) if champion else {}
                facts |= {"name": name, "versions": len(versions), "champion": facts.get("version")}
                facts["last_trained"] = versions[-1].created.isoformat(timespec="seconds")
                found.append({key: facts.get(key) for key in JOB_KEYS})
    return found
