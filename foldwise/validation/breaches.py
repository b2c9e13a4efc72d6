"""A failed expectation in words: the column, what was expected and what was found."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from foldwise.errors import quoted
from foldwise.validation.frame import size_view, type_view
from foldwise.validation.luck import Sample, lost_classes, swapped_with
from foldwise.validation.rules import Expectation, is_edited


@dataclass(frozen=True)
class Breach:
    """An expectation that the data doesn't meet."""

    column: str | None
    expected: str
    found: str
    rows: str = "all"  # or "added": those since the last accepted file
    rule: str | None = None  # the learned rule; None for a user's own expectation
    example: str | None = None  # a cell of the wrong type, with its line

    def __str__(self) -> str:
        subject = f'"{self.column}"' if self.column else "The table"
        scope = ", in the rows added since the last run" if self.rows == "added" else ""
        example = f" One is {self.example}." if self.example else ""
        return f"{subject}{scope}: expected {self.expected}; found {self.found}.{example}"


def column_of(expectation: Expectation) -> str | None:
    view = expectation["kwargs"].get("column")
    return view and str(view).removesuffix(type_view("")).removesuffix(size_view(""))


def _label(value: Any) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)


def describe(expectation: Expectation, result: dict[str, Any], sample: Sample) -> tuple[str, str]:
    kwargs = expectation["kwargs"]
    observed = result.get("observed_value")
    cells = sample.frame.get(kwargs.get("column"), pd.Series()).dropna()
    share = f"{result.get('unexpected_percent') or 0:.0f}%"
    floor = f"at least {kwargs.get('mostly', 1):.0%}"
    span = f"from {_label(kwargs.get('min_value'))} to {_label(kwargs.get('max_value'))}"
    match (expectation["meta"] or {}).get("rule"):
        case "blanks":
            return f"{floor} of cells filled", f"{share} blank or unreadable"
        case "type":
            others = result.get("partial_unexpected_list", [])[:1]
            wanted = " or ".join(kwargs["value_set"])
            return f"the type {wanted} in {floor} of cells", f"{' '.join(others)} in {share}"
        case "units":
            return f"a typical size {span}", f"{_label(observed)}, as if the units had changed"
        case "huge":
            largest = _label(kwargs.get("max_value"))
            return f"sizes up to {largest}", f"larger ones in {share}, as if the units had changed"
        case "sign":
            return "numbers that aren't negative", f"negative ones in {share}"
        case "drift":
            return f"a mean {span}", _label(observed)
        case "classes":
            lost = quoted(map(_label, lost_classes(expectation, cells)))
            return f"the class {lost}", f"none in {len(cells):,} rows"
        case "renamed":
            new = quoted(map(_label, sorted(set(cells) - set(kwargs["value_set"]))))
            return f"the classes {quoted(map(_label, kwargs['value_set']))}", f"{new} in {share}"
        case "constant" if cells.nunique() == 1:
            return "values that vary", f'only "{_label(cells.iloc[0])}" in {len(cells):,} rows'
        case "unknown":
            new = quoted(map(_label, sorted(set(cells) - set(kwargs["value_set"]))), most=3)
            return f"known levels in {floor} of cells", f"others in {share}, such as {new}"
        case "swapped" if not is_edited(expectation):
            other = swapped_with(expectation, sample)
            return "its usual numbers", f'those of "{other}", as if the two had changed places'
        case "levels":
            return (
                "the known levels",
                f"also {quoted(map(_label, sorted(set(cells) - set(kwargs['value_set']))))}",
            )
    rule = expectation["type"].removeprefix("expect_").removeprefix("column_").replace("_", " ")
    terms = ", ".join(f"{key} {value}" for key, value in kwargs.items() if key != "column")
    found = (
        "that the suite's terms don't fit the column's type"
        if observed is None
        else _label(observed)
    )
    if "unexpected_count" in result:
        examples = quoted(map(_label, dict.fromkeys(result.get("partial_unexpected_list", []))), 3)
        found = f"{result['unexpected_count']:,} that are not, such as {examples}"
    return f"{rule} ({terms})" if terms else rule, found[:300]
