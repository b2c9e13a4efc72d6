"""Kinds of files that people really have."""

import json
import zipfile
from datetime import datetime, timedelta
from decimal import Decimal

import mlflow.pyfunc
import numpy as np
import openpyxl
import pandas as pd
import pyarrow
import pyarrow.parquet
import pytest
from support import amounts, compare, entry_of, prepared, said, table_of

from foldwise.errors import InputError
from foldwise.tracking.models import save_model

pytestmark = pytest.mark.filterwarnings("ignore")
ROWS = 60
Y = np.arange(ROWS) ** 1.5


@pytest.fixture
def read(tmp_path):
    def read(target="y", sep=",", **columns):
        cells = {name: np.resize(np.array(one, object), ROWS) for name, one in columns.items()}
        pd.DataFrame({"z": np.sin(Y), "y": Y} | cells).to_csv(
            tmp_path / "t.csv", index=False, sep=sep
        )
        return prepared(tmp_path / "t.csv", target)

    return read


def workbook(path, rows, merged=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    book.save(path)
    return path


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["959k", "2.3M", "1.1B", "800"], [959e3, 2.3e6, 1.1e9, 800]),
        (["1.2m", "40k", "7k"], [1.2e6, 4e4, 7e3]),
        (["€35M", "€1.5M", "€2M"], [35e6, 1.5e6, 2e6]),
        (["35m", "1.5m", "2m"], [35, 1.5, 2]),
        (["2h 25m", "45m", "1h"], [8700, 2700, 3600]),
        (["1小时5分钟", "2天3小时", "30分钟"], [3900, 183_600, 1800]),
        (["5'7", "6' 1\"", "5 ft 11 in"], [67, 73, 71]),
        (["10,000+", "100+", "0"], [10_000, 100, 0]),
        (["24k-34k", "8-12k", "15k"], [29_000, 10_000, 15_000]),
        (["1-1.5万", "2万-3万", "8000-1万"], [12_500, 25_000, 9000]),
        (["1.8 kg", "652 g", "40 g"], [1.8, 0.652, 0.04]),
        (["89平米", "75.1㎡", "60 m²", "102平米"], [89, 75.1, 60, 102]),
        (["2 km", "350 m", "1.5km"], [2, 0.35, 1.5]),
    ],
)
def test_amounts(read, cells, numbers):
    assert read(x=cells).values["x"][: len(cells)].tolist() == numbers


@pytest.mark.parametrize(
    ("cell", "moment"),
    [
        ("Wed Jan 24 23:12:10 +0100 2024", "2024-01-24T22:12:10"),
        ("Wed Jan 24 23:12:10 2024", "2024-01-24T23:12:10"),
        ("29/Jun/2022:12:28:31 -0700", "2022-06-29T19:28:31"),
        ("2021-11-08 15:03:50 EST", "2021-11-08T20:03:50"),
        ("October 14, 2023 at 07:37 PM", "2023-10-14T19:37"),
        ("Feb-21", "2021-02-01"),
        ("2023Q3", "2023-07-01"),
        ("Q4 2023", "2023-10-01"),
        ("9999-12-31", "9999-12-31"),
    ],
)
def test_dates(read, cell, moment):
    days = read(x=[cell, "2020-01-01"]).values["x"][0]
    assert np.datetime64(round(days * 86_400), "s") == np.datetime64(moment)


@pytest.mark.parametrize(
    ("name", "cells", "first"),
    [
        ("born", ["9/17/49", "1/30/01"], "1949-09-17"),
        ("hired", [f"9/17/{year}" for year in range(55, 99)], "1955-09-17"),
        ("due", [f"9/17/{year}" for year in range(45, 60)], "2045-09-17"),
        (
            "sold",
            [f"{19 + n % 6}/{n % 12 + 1:02}/{n % 28 + 1:02}" for n in range(40)],
            "2019-01-01",
        ),
        (
            "sold",
            [f"{n % 28 + 1:02}/{n % 12 + 1:02}/{19 + n % 6}" for n in range(40)],
            "2019-01-01",
        ),
    ],
)
def test_two_digit_years(read, name, cells, first):
    assert np.datetime64(int(read(**{name: cells}).values[name][0]), "D") == np.datetime64(first)


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("campaign", [f"91234567890123456{n}" for n in range(6)]),
        ("version", ["1.4.12", "2.10.13", "12.1.20"]),
        ("app", ["1.4.12", "2.10.13", "3.1.20"]),
        ("part", ["12E3", "14E2", "4410"]),
        ("zip_code", ["94110", "73301", "10001"]),
        ("phone", ["555-0132", "312-9981", "841-0007"]),
        ("result", ["2-1", "0-3", "1-1", "1-2"]),
    ],
)
def test_codes_are_levels(read, name, cells):
    data = read(**{name: cells})
    assert (data.roles[name], data.values[name].nunique()) == ("category", len(cells))


def test_one_odd_cell_or_a_column_of_lists_changes_no_other_reading(read):
    data = read(visitors=["4,416", "603"], floor=["1,2", *"123456789" * 7])
    assert data.values["visitors"][0] == 4416 and np.isnan(data.values["floor"][0])
    assert '"1,2" (line 2)' in said(data.notes)
    thousands = [f"4,{100 + n % 20 * 37}" for n in range(59)]
    assert read(visitors=["1,2", *thousands]).values["visitors"][1] == 4100
    listed = read(length=["8.520", "3.555"], gates=["2,3", "1,2"])
    assert (listed.values["length"][0], listed.roles["gates"]) == (8.52, "category")
    german = read(sep="\t", z=[1], y=range(ROWS), count=["8.520", "355"], price=["12,5", "0,75"])
    assert german.values["count"][0] == 8520


def test_stray_words_and_a_unit_that_does_not_convert_are_missing_with_a_note(read):
    areas = ["pending", "tbc", "ask", "soon", *(np.arange(26) * 3.5)]
    data = read(area=areas, use=[f"{n}.5 {'kmpl' if n % 5 else 'km/kg'}" for n in range(30)])
    assert [data.values[name].isna().sum() for name in ("area", "use")] == [8, 12]
    assert '"pending"' in said(data.notes) and "km/kg" in said(data.notes)


def test_a_level_that_fixes_the_other_features_is_no_identifier(read):
    assert read(z=range(6), plan=list("abcdef")).roles["plan"] == "category"


def test_targets(read):
    assert read(y=["APAC", "NA", "EU"]).labels == ("APAC", "EU", "NA")
    assert '"NA" is a label' in said(read(y=["yes", "no", "NA"]).notes)
    assert read(y=["18-24", "25-34", "65+"]).labels == ("18-24", "25-34", "65+")
    with pytest.raises(InputError, match='several ways: "Y", "Yes"'):
        read(y=["No", "Yes", "Y"])
    salaries = read(y=[f"{n}k-{n + 10}k" for n in range(24, 54)])
    assert salaries.y[0] == 29_000 and "middle" in said(salaries.notes)


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("big5hkscs", ["縣市", "面積", "台北市", "高雄市"]),
        ("cp949", ["지역", "면적", "부산", "합격"]),
        ("cp1251", ["город", "площадь", "Москва", "нет"]),
        ("cp1252", ["Genève", "£5"]),
        ("cp1252", ["años", "niño", "sí"]),
    ],
)
def test_encodings(tmp_path, encoding, words):
    rows = "".join(f"{n},{words[n % len(words)]}\n" for n in range(20))
    (tmp_path / "t.csv").write_bytes(f"n,word\n{rows}".encode(encoding))
    assert set(table_of(tmp_path / "t.csv").cells["word"]) == set(words)


@pytest.mark.parametrize(
    ("line", "cell"),
    [
        (r'"Frame \"Oslo\", oak"', 'Frame "Oslo", oak'),
        (r'"C:\dir\"', "C:\\dir\\"),
        ("```print it```", "```print it```"),
        ("  padded ", "  padded "),
    ],
)
def test_cells_come_as_they_were_written(tmp_path, line, cell):
    (tmp_path / "t.csv").write_text("PAR1,y\n" + "".join(f"{line},{n}\n" for n in range(20)))
    assert table_of(tmp_path / "t.csv").cells["PAR1"].tolist() == [cell] * 20


def test_archives_nested_objects_and_a_counting_header(tmp_path):
    with zipfile.ZipFile(tmp_path / "t.zip", "w") as archive:
        archive.writestr("data/t.csv", "0,1,2,3\n" + "3,1,2,0\n0,3,1,3\n1,0,3,2\n" * 9)
        archive.writestr("__MACOSX/._t.csv", "")
    assert table_of(tmp_path / "t.zip").cells.shape == (27, 4)
    lines = (json.dumps({"flat": {"area": n / 3, "rooms": n % 5}, "y": n}) for n in range(30))
    (tmp_path / "t.jsonl").write_text("\n".join(lines))
    pasted = f"```json\n# exported today\n{(tmp_path / 't.jsonl').read_text()}\n```"
    (tmp_path / "pasted.txt").write_text(pasted)
    assert table_of(tmp_path / "pasted.txt").cells.shape == (30, 3)
    assert list(prepared(tmp_path / "t.jsonl").values) == ["flat.area", "flat.rooms"]
    outcome = compare(tmp_path / "t.jsonl", algorithms=["linear_regression"], use=["flat.area"])
    model = outcome.ranking.winner.model
    logged = mlflow.pyfunc.load_model(str(save_model(model, [], tmp_path)))
    rows = pd.read_json(tmp_path / "t.jsonl", lines=True)
    assert logged.predict(rows) == pytest.approx(rows["y"].to_numpy(), abs=1e-6)


@pytest.mark.parametrize(
    ("text", "kind"), [("% days\n@RELATION days\n@data\n", "ARFF"), ("<html>\n<table>", "HTML")]
)
def test_other_formats_are_named(tmp_path, text, kind):
    (tmp_path / "t.xls").write_text(text)
    with pytest.raises(InputError, match=kind):
        table_of(tmp_path / "t.xls")


def test_spreadsheets(tmp_path):
    rows = [
        ["North" if n < 15 else "South", timedelta(hours=35 - n, minutes=32), n**1.5]
        for n in range(30)
    ]
    path = workbook(tmp_path / "a.xlsx", [["region", "worked", "y"], *rows], ["A2:A16", "A17:A31"])
    values = prepared(path).values
    assert values["region"].tolist() == ["north"] * 15 + ["south"] * 15
    assert values["worked"][[0, 29]].tolist() == [127_920, 23_520]
    rows = [[n, f"=A{n + 2}*2", n**1.5] for n in range(30)]
    with pytest.raises(InputError, match=r'"area" .* formulas that were never calculated'):
        table_of(workbook(tmp_path / "b.xlsx", [["side", "area", "y"], *rows]))


def test_a_model_takes_the_frame_that_pandas_reads_under_number_headings(tmp_path):
    path = workbook(
        tmp_path / "t.xlsx", [[2021, 2022, 2023, "y"], *amounts(60).to_numpy().tolist()]
    )
    model = compare(path, algorithms=["linear_regression"]).ranking.winner.model
    logged = mlflow.pyfunc.load_model(str(save_model(model, [], tmp_path)))
    assert np.std(logged.predict(pd.read_excel(path)) - amounts(60)["y"]) < 0.6


def test_parquets_own_types(tmp_path):
    columns = {
        "size": pyarrow.array([Decimal("3.106"), Decimal("12.500")] * 30, pyarrow.decimal128(8, 3)),
        "price": ["12,5", "0,75"] * 30,
        "tags": [["a"], ["a", "b"]] * 30,
        "ends": [datetime(9999, 12, 31), datetime(2020, 1, 1)] * 30,
        "y": Y,
    }
    pyarrow.parquet.write_table(
        pyarrow.table(columns), tmp_path / "t", use_deprecated_int96_timestamps=True
    )
    data = prepared(tmp_path / "t")
    assert data.values["size"][0] == 3.106
    assert (data.roles["tags"], data.values["ends"][0]) == ("category", 2_932_896)


def test_a_small_file_that_unpacks_past_the_limit_is_refused_without_unpacking(tmp_path):
    cells = pyarrow.DictionaryArray.from_arrays(np.zeros(400_000, "int32"), ["x" * 20_000])
    pyarrow.parquet.write_table(pyarrow.table({"note": cells}), tmp_path / "t", store_schema=False)
    with pytest.raises(InputError, match="unpacked, is past the limit"):
        table_of(tmp_path / "t")


def test_a_lone_class_leaves_the_area_under_the_curve_alone():
    frame = amounts(noise=2).assign(y=lambda f: np.where(f["y"] > 0, "up", "down"))
    frame.loc[0, "y"] = "odd"
    outcome = compare(frame, algorithms=["logistic_ovr"], metric="roc_auc")
    assert entry_of(outcome, "baseline").cv["roc_auc"] == 0.5
    assert outcome.ranking.winner.cv["roc_auc"] > 0.85 and outcome.ranking.beats_baseline


def test_huge_numbers_are_not_used_unscaled():
    with pytest.raises(InputError, match='"x2" are too large'):
        compare(amounts().assign(x2=lambda f: f["x2"] * 1e45), algorithms=["ridge"], scaling="none")
