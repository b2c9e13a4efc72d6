"""Predicting with one algorithm, for a large file and for a single row: python serving.py"""

import tempfile

from generated import mixed, saved
from measure import FOLDWISE, PYTHON, measure, print_heading, print_row

ONE_ROW = """
import statistics, timeit, mlflow, pandas
mlflow.set_tracking_uri("sqlite:///mlruns/mlflow.db")
model = mlflow.pyfunc.load_model("models:/{name}@champion")
row = pandas.read_csv("{file}", nrows=1).iloc[:, :-1]
print(statistics.median(timeit.repeat(lambda: model.predict(row), number=1, repeat=200)))
"""


def main() -> None:
    print_heading("Prediction", "Time", "Peak memory")
    with tempfile.TemporaryDirectory() as folder:
        rows = mixed(1_000_000)
        tables = {"wide": rows[:5000], "narrow": rows.iloc[:5000, [0, 1, 2, 13, -1]]}
        for name, table in tables.items():
            file = saved(table, folder, f"{name}.csv")
            words = ("--target", "last", "--name", name, "--algorithms", "logistic_ovr")
            measure(FOLDWISE, "run", file, *words, folder=folder)
            call = measure(PYTHON, "-c", ONE_ROW.format(name=name, file=file.name), folder=folder)
            what = f"One row of {table.shape[1] - 1} columns through pyfunc"
            print_row(what, f"{1000 * call.json:.1f} ms", "")
        for count in (250_000, 1_000_000):
            file = saved(rows[:count], folder, "new.csv")
            run = measure(FOLDWISE, "predict", "wide", file, "--out", "out.csv", folder=folder)
            print_row(f"{count:,} rows", f"{run.seconds:.1f} s", f"{run.gigabytes:.2f} GB")


if __name__ == "__main__":
    main()
