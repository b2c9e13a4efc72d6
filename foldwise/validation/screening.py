"""Finds the learned expectations that a frame surely meets, without Great Expectations.

Importing it takes longer than most predictions. Whatever is not sure goes to it all the same.
"""

from math import inf

import pandas as pd

from foldwise.validation.rules import Expectation, is_edited


def surely_meets(expectation: Expectation, frame: pd.DataFrame) -> bool:
    terms = expectation["kwargs"]
    kind = str(expectation.get("type")).removeprefix("expect_")
    if kind == "table_columns_to_match_set" and terms.get("exact_match") is False:
        return set(terms.get("column_set", [None])) <= set(frame)
    if is_edited(expectation):
        return False
    cells = frame[terms["column"]].dropna()
    match kind:
        case "column_values_to_not_be_null":
            return bool(len(cells) >= terms["mostly"] * len(frame))
        case "column_values_to_be_in_set":
            return bool(cells.isin(terms["value_set"]).sum() >= terms["mostly"] * len(cells))
        case "column_values_to_be_between":
            is_within = cells.between(terms.get("min_value", -inf), terms.get("max_value", inf))
            return bool(is_within.sum() >= terms["mostly"] * len(cells))
        case "column_distinct_values_to_be_in_set":
            return bool(cells.isin(terms["value_set"]).all())
        case "column_distinct_values_to_contain_set":
            return set(terms["value_set"]) <= set(cells.unique())
        case "column_unique_value_count_to_be_between":
            return bool(cells.nunique() >= terms["min_value"])
        case "column_median_to_be_between":
            return bool(terms["min_value"] <= cells.median() <= terms["max_value"])
        case "column_mean_to_be_between":
            return bool(terms["min_value"] <= cells.mean() <= terms["max_value"])
    return False
