"""A job's model versions, and which of them is the champion."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

import numpy as np
from mlflow.entities.model_registry import ModelVersion
from mlflow.exceptions import MlflowException

from foldwise.errors import InputError, suggestion
from foldwise.schema.batch import Schema
from foldwise.tracking.store import Store, is_absent
from foldwise.workspace import FORMAT, check_format

CHAMPION = "champion"
_CARD = "foldwise.card"
_HELD = "foldwise.held"


@dataclass(frozen=True)
class Card:
    """What a version's tag says about it."""

    run_id: str  # the parent run
    algorithm: str
    metric: str
    cv_mean: float
    test_score: float | None
    test_interval: list[float] | None
    beats_baseline: bool
    rows: int
    task: str
    explicit_task: str | None
    purpose: str  # a digest of the target, ignore, use, group and time
    model_id: str  # the model in service
    scored_model_id: str  # the held-out fit; another model only where `refitted`
    refitted: bool
    format: int = FORMAT


@dataclass(frozen=True)
class Version:
    number: int
    created: datetime
    card: Card

    def to_json(self, champion: int | None) -> dict[str, Any]:
        card = asdict(self.card)
        for key in ("purpose", "explicit_task", "format", "model_id", "scored_model_id"):
            del card[key]
        own = {"version": self.number, "champion": self.number == champion}
        return own | {"created": self.created.isoformat(timespec="seconds")} | card


def _version(stored: ModelVersion) -> Version:
    if _CARD not in stored.tags:
        raise InputError(f'Version {stored.version} of "{stored.name}" was not made by foldwise.')
    fields = json.loads(stored.tags[_CARD])
    check_format(fields["format"], f'Version {stored.version} of "{stored.name}"')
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
        found = []
        token = None
        while self._model():
            page = self._client.search_model_versions(f"name = '{self.name}'", page_token=token)
            found += [_version(stored) for stored in page if _CARD in stored.tags]
            if not (token := page.token):
                break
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

    def is_held(self) -> bool:
        """Whether the champion is one that somebody rolled back to."""
        model = self._model()
        return bool(model) and str(model.aliases.get(CHAMPION)) == model.tags.get(_HELD)

    def register(self, card: Card) -> Version:
        if self._model() is None:
            with suppress(MlflowException):  # another workspace was quicker
                self._client.create_registered_model(self.name)
        logged = self._client.get_logged_model(card.model_id)
        source = logged.artifact_location
        run_id = logged.source_run_id
        tags = {_CARD: json.dumps(asdict(card)), "algorithm": card.algorithm}
        tags["fit"] = "refitted on all rows" if card.refitted else "training rows"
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

    def shape(self, version: Version) -> Schema:
        with self.artifact(version, "shape.json") as file:
            return Schema.from_json(json.loads(file.read_text("utf-8")))

    def remembered(self, version: Version, part: str) -> dict[str, np.ndarray]:
        """The fingerprints of the rows that it was `trained` on, or of all that were `seen`."""
        with self.artifact(version, f"{part}_rows.npz") as file, np.load(file) as arrays:
            return {str(key): arrays[f"arr_{n}"] for n, key in enumerate(arrays["keys"])}


def registered_names(store: Store) -> list[str]:
    return [model.name for model in store.client.search_registered_models(max_results=1000)]
