import io
import json
import os
import resource
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import date
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from support import BIN, ROOT, amounts, cli, customers, needs_mounts, run, save, shell, with_mounts

import foldwise
from foldwise.io import contents

NEW = customers(30, seed=9).drop(columns="churn")


@pytest.fixture(scope="module")
def trained(tmp_path_factory, prefect):
    folder = tmp_path_factory.mktemp("trained")
    frame = customers().assign(joined=lambda f: pd.to_datetime(f["joined"]).dt.strftime("%d/%m/%Y"))
    words = ("--algorithms", "logistic_ovr", "--workspace", folder)
    run(save(frame, folder / "table.csv"), "--target", "churn", "--name", "churn", *words)
    save(pd.read_csv(ROOT / "data/messages.csv"), folder / "sms", sep="\t", header=False)
    run(folder / "sms", "--target", "first", "--name", "sms", *words)
    run(
        save(amounts(600), folder / "amounts.csv"),
        "--target",
        "y",
        "--name",
        "y",
        *words[2:],
        "--algorithms",
        "linear_regression",
    )
    return folder


@pytest.fixture
def predict(trained, folder):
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
    reply = predict(NEW.assign(spend=None, plan=["gold"] * 4 + ["pro"] * 26), "--no-check")
    assert len(chances(reply)) == 30
    assert '"plan" has unseen levels in 4 rows: "gold"' in reply.err
    assert '"age" is far outside' in predict(NEW.assign(age=NEW["age"] * 12), "--no-check").err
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


@pytest.mark.parametrize(
    ("change", "column"), [({"spend": NEW["spend"] * 100}, "spend"), ({"age": None}, "age")]
)
def test_a_broken_batch_is_refused_and_nothing_is_written(predict, change, column):
    reply = predict(NEW.assign(**change), "--out", "out.csv")
    assert reply.code == 3 and f'"{column}"' in reply.err and "--no-check" in reply.err
    assert not Path("out.csv").exists()
    assert predict(NEW.assign(**change)).out == ""


def test_the_users_edits_to_the_suite_have_the_last_word(trained, folder):
    shutil.copytree(trained, folder, dirs_exist_ok=True)
    path = Path("expectations/churn.json")
    suite = json.loads(path.read_text())
    suite["expectations"] = [one for one in suite["expectations"] if "spend" not in str(one)]
    limit = {"column": "age", "max_value": 90}
    suite["expectations"].append({"type": "expect_column_values_to_be_between", "kwargs": limit})
    path.write_text(json.dumps(suite))
    assert cli("predict", "churn", save(NEW.assign(spend=NEW["spend"] * 100))).code == 0
    assert cli("predict", "churn", save(NEW.assign(age=[91, *NEW["age"][1:]]))).code == 3


def test_a_clean_batch_imports_none_of_the_slow_libraries(trained, folder):
    words = (
        "-X",
        "importtime",
        "-m",
        "foldwise",
        "predict",
        "churn",
        save(NEW),
        "--workspace",
        trained,
    )
    reply = shell(*words, program=sys.executable)
    imported = {line.rpartition("|")[2].strip() for line in reply.err.splitlines()}
    assert reply.code == 0 and "pandas" in imported
    assert not imported & {"great_expectations", "mlflow", "prefect"}


@pytest.mark.parametrize("header", [True, False])
def test_a_batch_in_many_parts_gives_the_same_output_and_notes(predict, monkeypatch, header):
    frame = customers(400, seed=4).assign(note=[f'say "{n}",\nthen go' for n in range(400)])
    frame.loc[::90, ["plan", "note"]] = ["gold", "中"]
    frame = frame if header else frame.drop(columns="note")
    whole = predict(frame, header=header)
    monkeypatch.setattr(contents, "_CHUNK_CHARACTERS", 1500)
    parts = predict(frame, header=header)
    assert "in 5 rows" in whole.err and parts.err == whole.err
    pd.testing.assert_frame_equal(*(pd.read_csv(io.StringIO(one.out)) for one in (parts, whole)))
    for name, read in (("out.parquet", pd.read_parquet), ("out.xlsx", pd.read_excel)):
        assert (
            len(predict(frame, "--out", name, "--json", header=header).json)
            == len(read(name))
            == 400
        )
    assert predict(frame.assign(spend=frame["spend"] * 100), header=header).code == 3


def test_keep_intervals_and_reasons(predict):
    rows = pd.DataFrame({"x0": [2.0, 0.1], "x1": [1.0, 2.0], "x2": [0.0, 0.0], "key": ["a", "b"]})
    words = ("--keep", "KEY", "--interval", 0.9, "--reasons", 2, "--json")
    first, second = predict(rows, *words, name="y").json
    assert list(first) == [
        "key",
        "prediction",
        "prediction_low",
        "prediction_high",
        "reason_1",
        "reason_2",
    ]
    assert first["prediction_high"] - first["prediction_low"] == pytest.approx(1.65, rel=0.3)
    assert first["reason_1"].startswith("x0 = 2.0 (raises it by ")
    assert second["reason_1"].startswith("x1 = 2.0 (lowers it by ")
    assert "is for numbers" in predict(NEW, "--interval", 0.9).err
    assert 'Did you mean "age"' in predict(NEW, "--keep", "agee").err


def test_a_table_is_replaced_whole_and_other_data_is_never_touched(predict):
    with closing(sqlite3.connect("shop.db")) as database:
        NEW.assign(id=[None, *(2**60 + NEW["id"][1:])]).astype({"id": "Int64"}).to_sql(
            "people", database, index=False
        )
        NEW.to_sql("orders", database, index=False)
        words = (
            "sqlite:///shop.db",
            "--query",
            "SELECT * FROM people",
            "--out",
            "sqlite:///shop.db",
        )
        for more in ([], ["--reasons", 1]):
            assert predict(*words, "--keep", "id", "--table", "scores", *more).code == 0
        stored = database.execute("SELECT id, reason_1 FROM scores").fetchall()
        assert [row[0] for row in stored] == [
            row[0] for row in database.execute("SELECT id FROM people")
        ]
        assert all(row[1] for row in stored)
        for table in ("people", "orders"):
            assert predict(*words, "--table", table).code == 2
            assert database.execute(f"SELECT count(*) FROM {table}").fetchone() == (30,)


def test_score_leaves_out_the_rows_that_were_trained_on(trained, folder):
    def score(frame):
        return cli("score", "y", save(frame), "--workspace", trained, "--json")

    later = amounts(200, seed=1)
    found = score(pd.concat([amounts(600).head(50), later])).json
    assert (found["rows"], found["rows_seen"], found["as_expected"]) == (200, 50, True)
    assert found["interval"][0] < found["score"] == found["metrics"]["rmse"] < 0.6
    assert score(later.assign(y=later["y"] + later["x2"])).json["as_expected"] is False
    assert "trained on all" in score(amounts(600)).err
    assert 'lacks "y"' in score(later.drop(columns="y")).err


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_lost_output_is_never_a_success(trained, folder, unbuffered):
    def small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1_500, 1_500))

    command = [BIN / "foldwise", "models", "churn", "--workspace", trained, "--json"]
    environment = os.environ | {"PYTHONUNBUFFERED": unbuffered}
    Path("out").write_text("x" * 1400)
    with Path("out").open("a") as out:
        assert (
            subprocess.run(command, stdout=out, env=environment, preexec_fn=small_files).returncode
            == 1
        )
    if Path("/dev/full").exists():
        command[1:3] = ["predict", "churn", save(NEW)]
        with Path("/dev/full").open("w") as out:
            assert subprocess.run(command, stdout=out, env=environment).returncode == 1


@needs_mounts
def test_a_read_only_copy_of_a_workspace_predicts(predict, trained):
    shutil.copytree(trained, "deployed")
    script = "mount --bind -o ro deployed deployed && $0 predict churn new.csv --workspace deployed"
    assert predict(NEW).out == with_mounts(script).out != ""


def test_a_job_files_predict_section_writes_a_dated_file_and_names_what_drifted(trained, here):
    shutil.copytree(trained, here, dirs_exist_ok=True)
    later = customers(600, seed=2)
    save(later[later["age"] > 55], "new.csv")
    Path("job.toml").write_text('name = "churn"\n[predict]\ndata = "new.csv"\nout = "{date}.csv"\n')
    batch = cli("predict", "job.toml", "--json").json
    assert batch["drifted"] == ["age"] and batch["mix"]["Yes"] > 0.8
    assert len(pd.read_csv(f"{date.today()}.csv")) == batch["rows"]
    assert '"data" is missing' in cli("run", "job.toml").err
    Path("job.toml").write_text('name = "churn"\n[predict]\nuot = "a.csv"\n')
    assert 'Unknown key "uot" in [predict] of job.toml' in cli("predict", "job.toml").err
