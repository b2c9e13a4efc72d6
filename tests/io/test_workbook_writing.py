from datetime import UTC, date, datetime, time
from decimal import Decimal

import openpyxl
import pandas as pd

from foldwise.io.workbook_writing import write_workbook


def test_typed_cells_keep_their_types_and_text_stays_text(tmp_path):
    kept = ["=1+1", "<r><t>a</t></r>", "http://a.example", " a ", "_x0041_", 1.5, 7, True]
    kept += [datetime(2024, 1, 31, 12), time(7, 30)]
    changed = {
        10**17: "100000000000000000",
        float("inf"): "inf",
        Decimal("2.5"): 2.5,
        date(1850, 1, 2): "1850-01-02",
        datetime(2024, 1, 1, tzinfo=UTC): "2024-01-01 00:00:00+00:00",
        "a\x07": "a\ufffd",
    }
    frame = pd.DataFrame({"cell": pd.Series([*kept, *changed], dtype=object)})
    write_workbook([frame], ["cell"], tmp_path / "t.xlsx")
    assert pd.read_excel(tmp_path / "t.xlsx", engine="calamine", dtype=object)["cell"].tolist() == [
        *kept,
        *changed.values(),
    ]
    cells = openpyxl.load_workbook(tmp_path / "t.xlsx").active["A"]
    assert not any(cell.data_type == "f" or cell.hyperlink for cell in cells)
