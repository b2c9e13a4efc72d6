"""How a table's cells get their types: every decision that was made in reading it."""

from dataclasses import asdict, dataclass, replace
from typing import Any, Self

from .columns import Column


@dataclass(frozen=True)
class Schema:
    """The columns that a model reads and predicts. Models and suites store it."""

    inputs: tuple[Column, ...]
    target: Column
    names: tuple[str, ...]  # all columns, in the file's order
    separator: str | None = None
    labels: tuple[Any, ...] = ()  # the classes, in the user's own types; none for numbers
    categories: tuple[Any, ...] = ()  # those of a target that came as a pandas Categorical
    ordered: bool = False  # whether that Categorical was
    given_roles: tuple[str, ...] = ()  # the columns whose role an option set

    @property
    def columns(self) -> tuple[Column, ...]:
        return (*self.inputs, self.target)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        """Format 1 stored only the first four fields."""
        return cls(
            inputs=tuple(map(_column, stored["inputs"])),
            target=_column(stored["target"]),
            names=tuple(stored["names"]),
            separator=stored["separator"],
            labels=tuple(stored.get("labels", ())),
            categories=tuple(stored.get("categories", ())),
            ordered=stored.get("ordered", False),
            given_roles=tuple(stored.get("given_roles", ())),
        )


def _column(fields: dict[str, Any]) -> Column:
    return replace(Column(**fields), missing=tuple(fields["missing"]))
