"""Builds the golden workspace with the released code, and records that code's answers.

The tests run this as `python -m golden.build FOLDER`, with their Prefect server, and keep FOLDER in
`.pytest_cache/d/golden/`. It becomes the workspace, with the tables and `recorded.json` in it.
After a change to the tables or the jobs, and only then, commit its `answers.json` beside this file.
"""

import json
import os
import subprocess
import sys
import warnings
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from golden import logged, tables
from typer.testing import CliRunner

RELEASE = "bf0bb5d7b80ca85a1159cf4ebb198f60bbfcd311"
REPOSITORY = Path(__file__).resolve().parents[2]
AGE_LIMIT = {
    "type": "expect_column_values_to_be_between",
    "kwargs": {"column": "age", "max_value": 120},
}

FOR_BOTH = {
    "svm_linear": "C=1",
    "svm_poly": "degree=2 C=1",
    "svm_rbf": "gamma=0.1 C=1",
    "knn": "n_neighbors=5 weights=distance p=2",
    "pca_knn": "n_components=3 solver=gradient_ascent n_neighbors=5 weights=distance",
    "decision_tree": "max_depth=3 min_samples_leaf=5",
    "adaboost": "max_depth=2 n_estimators=5",
    "random_forest": "n_estimators=5 max_features=sqrt min_samples_leaf=4",
    "extra_trees": "n_estimators=5 max_features=sqrt min_samples_leaf=4",
    "gradient_boosting": "max_leaf_nodes=7 max_iter=5",
}
CLASSIFIERS = {
    "naive_bayes": "alpha=1 var_smoothing=0.001",
    "perceptron": "max_iter=5",
    "logistic_ovr": "C=1",
    "logistic_ovo": "C=1",
    **FOR_BOTH,
}
REGRESSORS = {
    "linear_regression": "",
    "gd_batch": "",
    "gd_stochastic": "",
    "gd_minibatch": "",
    "polynomial": "",
    "ridge": "degree=2 alpha=10",
    "lasso": "degree=1 alpha=0.01",
    **FOR_BOTH,
}
LOGISTIC, RIDGE = {"logistic_ovr": "C=1"}, {"ridge": "degree=1 alpha=1"}


@dataclass(frozen=True)
class Job:
    name: str
    table: str
    options: str
    grids: dict[str, str]
    batches: tuple[str, ...] = ()  # more files for `predict`, each with its options

    @property
    def new_rows(self):
        return f"{self.table}.new.csv"

    def run_words(self, file, grids=None):
        grids = grids or self.grids
        words = ["run", file, "--name", self.name, *self.options.split()]
        words += ["--folds", "2", "--workers", "1", "--algorithms", ",".join(grids)]
        for algorithm, settings in grids.items():
            words += [f"--grid={algorithm}.{setting}" for setting in settings.split()]
        return [*words, "--json"]


CHURN = Job(
    "churn",
    "customers",
    "--target churn",
    LOGISTIC,
    ("customers.headerless.csv", "customers.semicolons.csv", "customers.new.csv --missing=-200"),
)
HOMES = Job("homes", "homes", "--target price", RIDGE, ("homes.semicolons.csv",))
SALES = Job(
    "sales",
    "sales",
    "--target sold --time day --missing=-200",
    RIDGE,
    ("sales.semicolons.csv", "sales.semicolons.csv --missing=999"),
)
VISITS = Job("visits", "visits", "--target cured --group patient", LOGISTIC)
EVERY_CLASSIFIER = Job("classifiers", "tickets", "--target topic", CLASSIFIERS)
EVERY_REGRESSOR = Job("regressors", "homes", "--target price --ignore remarks", REGRESSORS)
LINEAR_JOBS = (CHURN, HOMES, SALES, VISITS)
JOBS = (*LINEAR_JOBS, EVERY_CLASSIFIER, EVERY_REGRESSOR)


def python_prediction(job, version):
    """What `foldwise.predict` says of the job's new rows, as a DataFrame."""
    import foldwise

    with warnings.catch_warnings(record=True, action="always") as caught:
        predicted = foldwise.predict(job.name, pd.read_csv(job.new_rows), version=version)
    rows = json.loads(predicted.to_json(orient="records", double_precision=15))
    return {"rows": rows, "notes": [str(warning.message) for warning in caught]}


def use_released_code(folder):
    archive = subprocess.check_output(["git", "archive", RELEASE], cwd=REPOSITORY)
    subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    sys.path.insert(0, str(folder))
    os.environ["PYTHONPATH"] = str(folder)  # for the workers
    from foldwise.flows.startup import quiet_libraries

    import foldwise

    quiet_libraries()
    where = [sys.executable, "-P", "-c", "import foldwise; print(foldwise.__file__)"]
    in_a_worker = subprocess.check_output(where, text=True).strip()
    assert foldwise.__file__ == in_a_worker == str(folder / "foldwise/__init__.py")


def command(*words, code=0):
    from foldwise.cli.app import app

    result = CliRunner().invoke(app, list(words))
    actual = getattr(result.exception, "exit_code", result.exit_code)
    assert actual == code, f"{words}: {result.stderr}{result.exception!r}"
    return {
        "words": words,
        "code": code,
        "json": json.loads(result.stdout),
        "notes": result.stderr.splitlines(),
    }


def train(job, grids=None):
    """The run's models by algorithm."""
    result = command(*job.run_words(f"{job.table}.csv", grids))["json"]
    for entry in result["leaderboard"]:
        assert entry["status"] == "ok", entry
    return {entry["algorithm"]: entry["model_uri"] for entry in result["leaderboard"]}


def edit_suite(job):
    path = Path(f"expectations/{job.name}.json")
    suite = json.loads(path.read_text("utf-8"))
    suite["expectations"].append(AGE_LIMIT)
    path.write_text(json.dumps(suite, indent=4), "utf-8")


def record(job, model_uris):
    models = command("models", job.name, "--json")["json"]
    versions = [model["version"] for model in models]
    choices = [[], *(["--version", str(version)] for version in versions)]
    uris = [f"models:/{job.name}@champion", *(f"models:/{job.name}/{n}" for n in versions)]
    return {
        "models": models,
        "algorithms": sorted(model_uris),
        # The first is the champion's answer for the new rows.
        "predict": [
            command("predict", job.name, *batch.split(), *choice, "--json")
            for batch in (job.new_rows, *job.batches)
            for choice in choices
        ],
        "python": {version: python_prediction(job, version) for version in versions},
        "validate": [
            command("validate", job.name, f"{job.table}.good.csv", "--json"),
            command("validate", job.name, f"{job.table}.bad.csv", "--json", code=3),
        ],
        "pyfunc": logged.answers_of(dict.fromkeys([*uris, *model_uris.values()], job.new_rows)),
    }


def stable_answers(recorded):
    """The linear champions' answers, which hardly depend on scikit-learn's version."""

    def rounded(value):
        return round(value, 3) if isinstance(value, float) else value

    return {
        " ".join(reply["words"][1:-1]): {
            column: [rounded(row[column]) for row in reply["json"]]
            for column in reply["json"][0]
            if column.startswith(("prediction", "probability_"))
        }
        for job in LINEAR_JOBS
        for reply in recorded[job.name]["predict"]
        if "--version" not in reply["words"]
    }


def build():
    tables.write_all()
    model_uris = {job.name: train(job) for job in JOBS}
    edit_suite(CHURN)
    train(CHURN, {"logistic_ovr": "C=0.1"})
    assert command("promote", CHURN.name, "2", "--json")["json"]["champion"] == 2
    assert command("promote", CHURN.name, "1", "--json")["json"]["held"]
    offered = {one["name"] for one in command("algorithms", "--json")["json"]}
    assert offered == {algorithm for uris in model_uris.values() for algorithm in uris}
    recorded = {job.name: record(job, model_uris[job.name]) for job in JOBS}
    for file, content in (("recorded.json", recorded), ("answers.json", stable_answers(recorded))):
        Path(file).write_text(json.dumps(content, indent=1, ensure_ascii=False) + "\n", "utf-8")


def main(workspace):
    workspace.mkdir(parents=True)
    os.chdir(workspace)
    with TemporaryDirectory() as released:
        use_released_code(Path(released))
        build()
        for name, module in list(sys.modules.items()):
            if name.partition(".")[0] == "foldwise":
                assert Path(module.__file__).is_relative_to(released), module


if __name__ == "__main__":
    main(Path(sys.argv[1]))
