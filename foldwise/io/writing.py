"""Writes predictions so that a spreadsheet shows users' text as text."""

from datetime import date, time
from numbers import Number
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from foldwise.errors import InputError, one_line, suggestion
from foldwise.predictor.numbers import PLAIN
from foldwise.workspace import replacing

FORMATS = (".csv", ".xlsx", ".parquet")
_SHEET_ROWS = 1_048_575
_CELL_CHARACTERS = 32_767


def check_destination(out: Path, source: Path) -> None:
    if out.suffix.lower() not in FORMATS:
        raise InputError(f"--out can't write {out.name}. {suggestion(out.suffix, FORMATS)}")
    if out.is_dir():
        raise InputError(f"--out names the folder {out}. Name a file.")
    if out.exists() and source.exists() and out.samefile(source):
        raise InputError(f"--out would overwrite the input {source.name}. Name another file.")


def _guarded(cells: pd.Series) -> pd.Series:
    """An apostrophe before whatever a spreadsheet would run. Signed numbers are left alone."""
    if pd.api.types.is_numeric_dtype(cells):
        return cells
    texts = cells.astype("str")
    risky = texts.str.match(r"\s*[-=+@＝＋－＠]|[\t\r]") & ~texts.str.fullmatch(
        r"\s*(?:[-+=@]+|[-+][$€£¥]?[0-9][0-9., ]*(?:[eE][-+]?[0-9]+)? ?[%$€£¥]?|[-+]\.[0-9]+)\s*"
    )
    return texts.mask(risky, "'" + texts)


def to_csv(frame: pd.DataFrame) -> str:
    safe = frame.apply(_guarded).set_axis(_guarded(frame.columns.to_series()), axis=1)
    # A lone CR must be quoted too, and the csv module quotes only its line end's characters.
    has_cr = any(
        safe[name].astype("str").str.contains("\r").any() for name in safe.select_dtypes("str")
    )
    return str(safe.to_csv(index=False, lineterminator="\r\n" if has_cr else "\n"))


def to_records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """For JSON, with every digit of a number kept."""
    plain = frame.astype({name: "str" for name in frame if not _is_json(frame[name])})
    plain = plain.replace([np.inf, -np.inf], np.nan).astype(object)
    return list(plain.where(plain.notna(), None).to_dict("records"))


def _is_json(cells: pd.Series) -> bool:
    return bool(pd.api.types.is_numeric_dtype(cells.infer_objects()))


def write_table(frame: pd.DataFrame, out: Path) -> None:
    try:
        with replacing(out) as draft:
            if out.suffix.lower() == ".csv":
                text = to_csv(frame)
                # Excel needs the byte-order mark to show anything but ASCII.
                draft.write_bytes(text.encode("utf-8" if text.isascii() else "utf-8-sig"))
            elif out.suffix.lower() == ".xlsx":
                _write_workbook(frame, draft)
            else:
                storable(frame).to_parquet(draft, index=False)
    except OSError as error:
        raise InputError(f"Can't write {out}: {one_line(error)}") from None


def storable(frame: pd.DataFrame) -> pd.DataFrame:
    """For Parquet, whose columns have one type each."""
    frame = frame.infer_objects()
    loose = [name for name in frame if frame[name].dtype in (object, "category")]
    return frame.astype(dict.fromkeys(loose, "str"))


def _write_workbook(frame: pd.DataFrame, path: Path) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    frame = frame.infer_objects()
    texts = storable(frame).select_dtypes("str")
    if len(frame) > _SHEET_ROWS or any(texts[n].str.len().max() > _CELL_CHARACTERS for n in texts):
        raise InputError("The table has more rows or longer cells than a sheet holds. Use .csv.")
    for name, cells in frame.select_dtypes("str").items():
        numeric = cells.str.fullmatch(f"(?:{PLAIN})?") & ~cells.str.match(r"0[0-9]|\+|[0-9]{16}")
        if numeric.all() and name != "prediction":
            frame[name] = pd.to_numeric(cells.mask(cells == ""))
    book = Workbook(write_only=True)
    sheet = book.create_sheet("predictions")

    def cell(value: Any) -> Any:
        if pd.api.types.is_scalar(value) and pd.isna(value):
            return None
        if isinstance(value, Number | np.bool_ | date | time) and not getattr(
            value, "tzinfo", None
        ):
            return value
        text = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("\ufffd", str(value)))
        text.data_type = "s"
        return text

    sheet.append([cell(name) for name in frame.columns])
    for row in frame.itertuples(index=False):
        sheet.append([cell(value) for value in row])
    book.save(path)
