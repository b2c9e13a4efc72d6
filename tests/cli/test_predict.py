import io
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from support import ROOT, cli, customers, run, save

import foldwise

NEW = customers(30, seed=9).drop(columns="churn")


@pytest.fixture(scope="module")
def trained(tmp_path_factory, prefect):
    folder = tmp_path_factory.mktemp("trained")
    frame = customers().assign(joined=lambda f: pd.to_datetime(f["joined"]).dt.strftime("%d/%m/%Y"))
    words = ("--algorithms", "logistic_ovr", "--workspace", folder)
    run(save(frame, folder / "table.csv"), "--target", "churn", "--name", "churn", *words)
    save(pd.read_csv(ROOT / "data/messages.csv"), folder / "sms", sep="\t", header=False)
    run(folder / "sms", "--target", "first", "--name", "sms", *words)
    return folder


@pytest.fixture
def predict(trained, here):
    def predict(frame, *words, name="churn", **options):
        file = frame if isinstance(frame, str) else save(frame, "new.csv", **options)
        return cli("predict", name, file, "--workspace", trained, *words)

    return predict


def chances(reply, label="Yes"):
    assert reply.code == 0, reply.err
    return pd.read_csv(io.StringIO(reply.out))[f"probability_{label}"].tolist()


def test_output_is_the_input_then_the_answers(predict):
    rows = pd.read_csv(io.StringIO(predict(NEW).out))
    assert list(rows) == [*NEW, "prediction", "probability_No", "probability_Yes"]
    pd.testing.assert_frame_equal(rows[list(NEW)], NEW)
    assert (rows["prediction"] == customers(30, seed=9)["churn"]).mean() > 0.8


def test_a_row_gets_the_same_answer_however_it_comes(predict):
    expected = pytest.approx(chances(predict(NEW)), rel=1e-12)
    assert [chances(predict(NEW.iloc[[n]]))[0] for n in range(30)] == expected
    shouted = (
        NEW.drop(columns="id")
        .assign(extra=1, plan=NEW["plan"].str.upper())
        .rename(columns=str.upper)
    )
    assert chances(predict(shouted[shouted.columns[::-1]])) == expected
    assert chances(predict(NEW, sep=";", decimal=",", encoding="utf-16")) == expected
    assert chances(predict(NEW, header=False)) == expected
    assert chances(predict(NEW.assign(churn="No"), header=False)) == expected


def test_dates_are_read_as_in_training(predict):
    one = NEW.head(1)
    assert chances(predict(one.assign(joined="03/09/2024"))) == chances(
        predict(one.assign(joined="2024-09-03"))
    )
    reply = predict(NEW.head(2).assign(joined=["03/09/2024", "12/25/2024"]))
    assert reply.code == 2 and "--dates" in reply.err and '"12/25/2024"' in reply.err


def test_blanks_and_new_levels_work_and_are_counted(predict):
    reply = predict(NEW.assign(spend=None, plan=["gold"] * 4 + ["pro"] * 26))
    assert len(chances(reply)) == 30
    assert '"plan" has unseen levels in 4 rows: "gold"' in reply.err
    assert '"age" is far outside' in predict(NEW.assign(age=NEW["age"] * 12)).err
    assert "1 row without a value (line 3)" in predict(NEW.reindex([0, 99, 1])).err
    assert (
        len(chances(predict(pd.DataFrame({"column2": ["hi", None, "ok"]}), name="sms"), "ham")) == 3
    )
    assert predict(NEW.head(0)).out.count("\n") == 1


def test_a_single_text_column_may_hold_commas(predict):
    Path("bare.txt").write_text("FREE prize, claim now!\nSee you at lunch, then\n")
    found = chances(predict("bare.txt", name="sms"), "spam")
    assert len(found) == 2 and found[0] > 0.5 > found[1]
    for text in ("column2\n{}\n{}\n", "spam\t{}\nham\t{}\n", 'id,column2\n1,"{}"\n2,"{}"\n'):
        Path("other.txt").write_text(text.format(*Path("bare.txt").read_text().splitlines()))
        assert chances(predict("other.txt", name="sms"), "spam") == found


def test_mistakes_are_exit_2(predict):
    for reply, words in [
        (predict(NEW.drop(columns="age")), '"age"'),
        (predict(NEW, name="chrun"), 'Did you mean "churn"'),
        (predict(NEW, "--version", 7), "no version 7"),
        (predict(NEW, "--out", "new.csv"), "overwrite the input"),
        (predict(NEW, "--out", "new.txt"), "can't write"),
    ]:
        assert reply.code == 2 and words in reply.err
    assert len(pd.read_csv("new.csv").columns) == len(NEW.columns)


def test_formulas_stay_text(predict):
    frame = NEW.head(3).assign(**{"=name": ["=1+1", "@SUM(A1)", "-2.5"]})
    assert pd.read_csv(io.StringIO(predict(frame).out))["'=name"].tolist() == [
        "'=1+1",
        "'@SUM(A1)",
        "-2.5",
    ]
    assert (
        predict(frame, "--out", "out.xlsx").code == predict(frame, "--out", "out.parquet").code == 0
    )
    cells = openpyxl.load_workbook("out.xlsx").active["F"]
    assert [(cell.value, cell.data_type) for cell in cells[:2]] == [("=name", "s"), ("=1+1", "s")]
    assert (
        pd.read_parquet("out.parquet")["=name"][0]
        == predict(frame, "--json").json[0]["=name"]
        == "=1+1"
    )


def test_a_failed_write_leaves_the_old_file(predict):
    Path("out.xlsx").write_text("old")
    assert predict(NEW.assign(note="x" * 40_000), "--out", "out.xlsx").code == 2
    assert sorted(path.name for path in Path().iterdir()) == ["new.csv", "out.xlsx"]
    assert Path("out.xlsx").read_text() == "old"


def test_python_errors_are_the_command_lines(trained, here):
    with pytest.raises(foldwise.InputError) as raised:
        foldwise.run(trained / "table.csv", target="chrun")
    assert str(raised.value) == cli("run", trained / "table.csv", "--target", "chrun").err
    with pytest.raises(foldwise.InputError, match='Did you mean "target"'):
        foldwise.run(NEW, tagret="age")
    with pytest.raises(foldwise.InputError, match='lacks "age"'):
        foldwise.predict("churn", NEW.drop(columns="age"), workspace=trained)
