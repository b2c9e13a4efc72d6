"""Has Great Expectations check a frame."""

import re
from typing import Any

import great_expectations as gx
import pandas as pd
from great_expectations.data_context.types.base import ProgressBarsConfig
from great_expectations.expectations.expectation_configuration import ExpectationConfiguration

from foldwise.errors import InputError, one_line
from foldwise.validation.rules import Expectation

# A suite compares each new expectation with all that it holds, so large ones are slow.
_AT_ONCE = 50
_DAY = re.compile("[0-9]{4}-[0-9]{2}-[0-9]{2}")


def _with_times(kwargs: dict[str, Any], frame: pd.DataFrame) -> dict[str, Any]:
    """pandas can't compare its datetimes with a bound that is only a day."""
    if not pd.api.types.is_datetime64_dtype(frame.get(kwargs.get("column", ""))):
        return kwargs
    start, end = "T00:00:00", "T23:59:59"
    times = {
        "min_value": end if kwargs.get("strict_min") else start,
        "max_value": start if kwargs.get("strict_max") else end,
    }
    days = [bound for bound in times if _DAY.fullmatch(str(kwargs.get(bound)))]
    return kwargs | {bound: kwargs[bound] + times[bound] for bound in days}


def _built(number: int, expectation: Expectation, frame: pd.DataFrame) -> Any:
    try:
        kind = expectation["type"]
        kwargs = _with_times(expectation["kwargs"], frame)
        return ExpectationConfiguration(kind, kwargs, meta={"number": number}).to_domain_obj()
    except Exception as error:
        raise InputError(
            f"The suite's {expectation.get('type')} with {expectation['kwargs']} can't be used: "
            f"{one_line(error)}. Mend it in the job's file under expectations/."
        ) from None


def failures(expectations: list[Expectation], frame: pd.DataFrame) -> list[tuple[Expectation, Any]]:
    """The expectations that the frame fails, each with what was found."""
    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    asset = context.data_sources.add_pandas("foldwise").add_dataframe_asset("table")
    batch = asset.add_batch_definition_whole_dataframe("all").get_batch({"dataframe": frame})
    built = [_built(number, expectation, frame) for number, expectation in enumerate(expectations)]
    found = {}
    for start in range(0, len(built), _AT_ONCE):
        suite = gx.ExpectationSuite("foldwise", expectations=built[start : start + _AT_ONCE])
        for outcome in batch.validate(suite, result_format="BASIC").results:
            if not outcome.success and outcome.expectation_config:
                found[outcome.expectation_config.meta["number"]] = outcome.result
    return [(expectations[number], found[number]) for number in sorted(found)]
