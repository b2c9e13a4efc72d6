import csv
import gzip
import io
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from support import customers, prepared

from foldwise.errors import InputError
from foldwise.io import limits
from foldwise.io.reading import read_file
from foldwise.job import ReadOptions
from foldwise.predictor.columns import Column, distinct_cells, parse_column, parse_texts

TABLE = customers(60).assign(spend=lambda frame: frame["spend"] * 4).round(2)
CLEAN = TABLE.to_csv(index=False)


def dataset(path, content, target="churn", **options):
    if content is not None:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return prepared(path, target, **options)


def respelt(name, spell, **options):
    return TABLE.assign(**{name: TABLE[name].map(spell, "ignore")}).to_csv(index=False, **options)


def dated(pattern):
    return respelt("joined", lambda text: pd.Timestamp(text).strftime(pattern))


def german(value):
    return f"{value:,.2f}".translate(str.maketrans(",.", ".,"))


def workbook(**options):
    with pd.ExcelWriter(content := io.BytesIO()) as book:
        pd.DataFrame([["Read me first"]]).to_excel(book, sheet_name="notes", header=False)
        dates = TABLE.assign(joined=pd.to_datetime(TABLE["joined"]))
        dates.to_excel(book, sheet_name="data", index=False, **options)
    return content.getvalue()


SAVED = {
    "semicolons, decimal commas": TABLE.to_csv(index=False, sep=";", decimal=","),
    "tabs": TABLE.to_csv(index=False, sep="\t"),
    "pipes": TABLE.to_csv(index=False, sep="|"),
    "aligned": TABLE.to_string(index=False),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode()),
    "all quoted": TABLE.to_csv(index=False, quoting=csv.QUOTE_ALL),
    "padded": CLEAN.replace(",", " , "),
    "declared separator": "sep=;\n" + TABLE.to_csv(index=False, sep=";"),
    "title": "Customers of 2024\n\n" + CLEAN,
    "padded title": "Customers,,,,,\nExported:,2024-05-01,,,,\n,,,,,\n" + CLEAN,
    "units row": CLEAN.replace("\n", "\n,years,EUR,,,\n", 1),
    "totals and a footnote": CLEAN + "Total,,81000.5,,,\n\nSource: the shop\n",
    "empty rows and columns": CLEAN.replace("\n", ",,\n,,,,,,,\n"),
    "header repeated": CLEAN.replace("\n31,", "\n" + CLEAN.split("\n")[0] + "\n31,"),
    "columns reversed": TABLE[TABLE.columns[::-1]].to_csv(index=False),
    "thousands": respelt("spend", "{:,.2f}".format),
    "German thousands": respelt("spend", german, sep=";"),
    "currency": respelt("spend", "${:,.2f}".format),
    "unit": respelt("spend", "{}平米".format).encode("gb18030"),
    "question marks": TABLE.to_csv(index=False, na_rep="?"),
    "error cells": TABLE.to_csv(index=False, na_rep="#DIV/0!"),
    "infinities": TABLE.to_csv(index=False, na_rep="inf"),
    "stray words": TABLE.to_csv(index=False, na_rep="unknown"),
    "day first": dated("%d/%m/%Y"),
    "month first": dated("%m/%d/%y"),
    "dotted dates": dated("%d.%m.%Y"),
    "month names": dated("%b %d, %Y"),
    "Chinese dates": dated("%Y年%m月%d日"),
    "compact dates": dated("%Y%m%d"),
    "letter case": CLEAN.replace("basic", "Basic ", 5).replace("Yes", "yes", 3),
    "JSON Lines": TABLE.to_json(orient="records", lines=True),
    "Parquet": TABLE.to_parquet(),
    "xlsx": workbook(),
    "xlsx, offset": workbook(startrow=3, startcol=2),
}


@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_gives_the_same_data(tmp_path, way):
    clean, saved = dataset(tmp_path / "clean", CLEAN), dataset(tmp_path / "saved", SAVED[way])
    assert saved.roles == clean.roles
    assert saved.labels == clean.labels == ("No", "Yes")
    assert saved.y.tolist() == clean.y.tolist()
    pd.testing.assert_frame_equal(saved.values, clean.values, check_categorical=False)


def test_the_clean_table_has_the_right_values(tmp_path):
    values = dataset(tmp_path / "clean", CLEAN).values
    np.testing.assert_array_equal(values["spend"], TABLE["spend"])
    np.testing.assert_array_equal(
        values["joined"], TABLE["joined"].to_numpy("datetime64[D]").astype(int)
    )


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("gb18030", ["青绿色的西瓜", "乌黑而且蜷缩"]),
        ("gb18030", ["男", "女"]),
        ("gb18030", ["是", "否"]),
        ("cp932", ["東京都の天気", "大阪は晴れです"]),
        ("cp932", ["はい", "いいえ"]),
        ("windows-1252", ["Müller", "España"]),
        ("windows-1252", ["20 °C", "it’s €5"]),
        ("windows-1252", ["crème brûlée", "Müller Straße"]),
    ],
)
def test_encodings_are_found_and_shown(tmp_path, encoding, words):
    (path := tmp_path / "t.csv").write_bytes(
        ("n,word\n" + "".join(f"{n},{words[n % 2]}\n" for n in range(20))).encode(encoding)
    )
    table = read_file(path, ReadOptions())
    assert (table.encoding, table.cells["word"].tolist()[:2]) == (encoding, words)


def test_stray_quotes_lose_no_row(tmp_path):
    texts = ['"Hello there', "plain", 'it ends here"', '"Hi" she said', "last"] * 3
    (path := tmp_path / "sms").write_text("".join(f"ham\t{text}\n" for text in texts))
    assert read_file(path, ReadOptions()).cells["column2"].tolist() == texts


def test_odd_headers(tmp_path):
    rows = "".join(f"{n / 7:.2f},{n / 3:.2f},{n / 9:.2f},{n % 3}.5\n" for n in range(20))
    for header, names in [
        ("a,a,b (%),a", ["a", "a.1", "b (%)", "a.2"]),
        ("2020,2021,2022,2023", ["2020", "2021", "2022", "2023"]),
        ("0,1,2,3", ["0", "1", "2", "3"]),
        ("0.5,0.25,1,2.5", ["column1", "column2", "column3", "column4"]),
    ]:
        (path := tmp_path / "t.csv").write_text(f"{header}\n{rows}")
        assert list(read_file(path, ReadOptions()).cells) == names


def test_none_and_codes_are_levels_and_percentages_are_shares(tmp_path):
    rows = "".join(
        f"{['None', 'Brick'][n % 2]},00{n % 3},{n}%,{n % 2 == 0},{n * n}\n" for n in range(30)
    )
    data = dataset(tmp_path / "t.csv", "wall,code,rate,flag,y\n" + rows, "y")
    assert set(data.values["wall"]) == {"none", "brick"}
    assert set(data.values["code"]) == {"000", "001", "002"}
    assert set(data.values["flag"]) == {"true", "false"}
    assert data.values["rate"][7] == 0.07


def test_a_stray_word_is_pointed_at(tmp_path):
    data = dataset(
        tmp_path / "t.csv", respelt("age", str).replace(f"\n5,{TABLE['age'][4]},", "\n5,forty,")
    )
    assert data.roles["age"] == "number"
    assert any('"forty" (line 6)' in note.text for note in data.notes)


def test_missing_tokens_match_other_spellings(tmp_path):
    saved = TABLE.fillna(-200).to_csv(index=False, sep=";", decimal=",")
    data = dataset(tmp_path / "t.csv", saved, missing=["-200"])
    np.testing.assert_array_equal(data.values["spend"], TABLE["spend"])


def test_dates_that_stay_ambiguous_name_the_option(tmp_path):
    saved = "when,y\n" + "".join(f"0{n % 9 + 1}/1{n % 3}/2024,{n * n}\n" for n in range(30))
    with pytest.raises(InputError, match=r'"when".*--dates day-first'):
        dataset(tmp_path / "t.csv", saved, "y")
    first = dataset(tmp_path / "t.csv", saved, "y", dates="day-first").values["when"][0]
    assert np.datetime64(int(first), "D") == np.datetime64("2024-10-01")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"\n \n", "is empty"),
        (bytes(range(256)) * 9, "binary"),
        (b"PK\x03\x04 broken", "spreadsheet"),
        (b"PAR1\x15 broken", "Parquet"),
        (gzip.compress(CLEAN.encode())[:99], "Can't read"),
        (CLEAN.split("\n")[0], "too few"),
        (CLEAN + "61,30,1,234.5,pro,2024-01-01,No\n", "Line 62 .* 7 cells"),
        (json.dumps({"churn": 1}) + "\nnot json\n", "Line 2"),
    ],
    ids=range(9),
)
def test_unusable_files_say_why(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        dataset(tmp_path / "t.csv", content)


@pytest.mark.parametrize(
    ("kind", "most"), [("bytes", 1500), ("rows", 50), ("columns", 5), ("classes", 1)]
)
def test_limits_hold_after_unpacking(tmp_path, monkeypatch, kind, most):
    monkeypatch.setitem(limits.MOST, kind, most)
    with pytest.raises(InputError, match=f"limit of {most:,} {kind}"):
        dataset(tmp_path / "t.csv.gz", gzip.compress(CLEAN.encode()))


WORDS = st.text('ab ,;"\n中é', min_size=0, max_size=8).map(lambda text: f"w{text}z")


@given(
    st.lists(
        st.tuples(st.integers(-999, 999), WORDS, st.floats(-1e6, 1e6)), min_size=3, max_size=25
    ),
    st.sampled_from(",;\t|"),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_whatever_the_csv_module_writes_comes_back(tmp_path_factory, rows, separator, end, quoting):
    path = tmp_path_factory.mktemp("csv") / "t.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, delimiter=separator, lineterminator=end, quoting=quoting)
        writer.writerows([("count", "words", "size"), *rows])
    cells = read_file(path, ReadOptions(encoding="utf-8"), ["size"]).cells
    assert cells.to_numpy().tolist() == [list(map(str, row)) for row in rows]


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["2.9万", "5157", "1.2亿"], [29_000, 5157, 1.2e8]),
        (["350万", "99.5万", "120万"], [350, 99.5, 120]),
        (["3万元", "800元", "1.5亿元"], [30_000, 800, 1.5e8]),
        (["$5k", "$800", "$1.5K"], [5000, 800, 1500]),
        (["5kg", "7 kg", "1.5KG"], [5, 7, 1.5]),
        (["57.5 m²", "80㎡", "61m2"], [57.5, 80, 61]),
        (["约12.5公里", "3公里", "40公里"], [12.5, 3, 40]),
        (["18.00.00", "06.00.00", "12.00.00"], [0.75, 0.25, 0.5]),
        (["01.01.70", "02.01.70", "25.01.70"], [0, 1, 24]),
        (["01.01.23", "02.01.23", "03.01.23"], [19_358, 19_359, 19_360]),
    ],
)
def test_magnitudes_units_and_dotted_times(tmp_path, cells, numbers):
    rows = "".join(f"{cells[n % 3]},{n * n}\n" for n in range(30))
    assert dataset(tmp_path / "t.csv", "x,y\n" + rows, "y").values["x"][:3].tolist() == numbers


def test_the_negative_class_comes_first(tmp_path):
    data = dataset(tmp_path / "t.csv", CLEAN.replace("Yes", "阳性").replace("No", "阴性"))
    assert data.labels == ("阴性", "阳性")
    assert data.y.tolist() == (TABLE["churn"] == "Yes").tolist()


@given(st.lists(st.text("0123456789+-.eE xnaif,", max_size=6), min_size=1, max_size=4))
@example(["1e400", "-0", "+.5", "7.", "1_0", "0x10"])
def test_the_quick_way_to_read_numbers_agrees_with_the_careful_one(texts):
    column = Column("x", "number")
    for cells in (
        pd.Series(part, dtype="str") for part in [texts * 21, *([one] * 21 for one in texts)]
    ):
        careful = parse_texts(*distinct_cells(cells), column)
        np.testing.assert_array_equal(parse_column(cells, column), careful)
