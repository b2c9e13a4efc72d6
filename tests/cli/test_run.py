"""The main job, through the command line."""

from pathlib import Path

import pytest
from support import alone, cli, customers, line, run, save, shell

QUICK = ("--target", "churn", "--algorithms", "logistic_ovr,logistic_ovo,decision_tree,svm_linear")


def test_the_person_at_the_terminal_sees_no_noise(here):
    reply = shell("run", save(customers()), *QUICK, env=alone() | {"FORCE_COLOR": "1"})
    assert reply.code == 0
    for words in ("★", "95% interval", "foldwise predict table-churn", "Report: "):
        assert words in reply.out
    assert 'identifier "id"' in reply.err
    known = ("Read ", "The task", "  ", "Training on", "Learned", "Comparing", "Tuned")
    assert [text for text in reply.err.splitlines() if not text.startswith(known)] == []


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["tabel.csv"], 'Did you mean "table.csv"?'),
        (["table.csv"], "--target"),
        (["table.csv", "--target", "chrun"], 'Did you mean "churn"?'),
        (["table.csv", "--target", "churn", "--ignore", "agee"], 'Did you mean "age"?'),
        (["iris", "--algorithms", "knnn"], 'Did you mean "knn"?'),
        (["iris", "--grid", "knn.n_neighbours=3"], 'Did you mean "n_neighbors"?'),
        (["iris", "--grid", "knn"], "knn.n_neighbors=3,5,9"),
        (["iris", "--metric", "acuracy"], 'Did you mean "accuracy"?'),
        (["iris", "--folds", "1"], '"folds"'),
        (["iris", "--name", "../up"], '"name"'),
        (["job.toml"], 'Unknown key "tagret" in job.toml. Did you mean "target"?'),
    ],
)
def test_mistakes_are_named_before_any_server_starts(folder, monkeypatch, words, message):
    save(customers())
    Path("job.toml").write_text('data = "table.csv"\ntagret = "churn"')
    monkeypatch.delenv("PREFECT_API_URL", raising=False)
    reply = cli("run", *words)
    assert (reply.code, reply.out) == (2, "")
    assert message in reply.err
    assert sorted(path.name for path in folder.iterdir()) == ["job.toml", "table.csv"]


def test_an_error_is_one_line_without_a_traceback(folder):
    reply = shell("run", "nothing.csv")
    assert (reply.code, reply.err.count("\n")) == (2, 1)


def test_a_job_file_is_relative_to_itself_and_options_override_it(folder, prefect):
    (folder / "jobs").mkdir()
    save(customers(), folder / "jobs" / "people.csv")
    Path("jobs/job.toml").write_text(
        'name = "流失"\ndata = "people.csv"\ntarget = "churn"\nalgorithms = ["knn"]\nseed = 4\n'
        "[grid.knn]\nn_neighbors = [3]\np = [1]\n",
        "utf-8",
    )
    result = run("jobs/job.toml", "--grid", "knn.p=3", "--workspace", "工作 100%")
    assert line(result, "knn")["params"].items() >= {("n_neighbors", 3), ("p", 3)}
    assert cli("models", "流失", "--workspace", "工作 100%", "--json").json[0]["champion"]
    assert sorted(path.name for path in folder.iterdir()) == ["jobs", "工作 100%"]


def test_algorithms_are_listed_with_their_grids():
    listed = {entry["name"]: entry for entry in cli("algorithms", "--json").json}
    assert len(listed) == 24
    assert {"n_components", "solver", "p"} <= set(listed["pca_knn"]["keys"])
    assert "n_neighbors=" in cli("algorithms").out
