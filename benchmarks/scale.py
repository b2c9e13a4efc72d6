"""A generated table of 20 mixed columns, at two sizes and under a budget: python scale.py"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from measure import FOLDWISE, measure, print_heading, print_row


def table(rows: int) -> pd.DataFrame:
    """Twelve numbers, some with blanks; six categories of 2 to 2,000 levels; a date; a class."""
    random = np.random.default_rng(0)
    numbers = random.normal(size=(rows, 12))
    frame = pd.DataFrame((numbers * 10 + 50).round(2)).add_prefix("amount")
    signal = numbers[:, 0] + numbers[:, 1] * numbers[:, 2] + np.sin(2 * numbers[:, 3])
    for position, size in enumerate((2, 3, 5, 12, 100, 2000)):
        codes = random.integers(size, size=rows)
        frame[f"kind{position}"] = "k" + pd.Series(codes).astype(str)
        signal += random.normal(0, 0.4, size)[codes]
    frame["day"] = np.datetime64("2022-01-01") + random.integers(1000, size=rows)
    for name in ("amount1", "amount5", "kind2"):
        frame[name] = frame[name].mask(random.random(rows) < 0.05)
    return frame.assign(outcome=np.where(signal + random.normal(size=rows) > 0.5, "yes", "no"))


def main(*cases: str) -> None:
    """A case is ROWS, or ROWS:BUDGET."""
    print_heading("Rows", "Budget", "Command", "After reading", "Peak memory", "Models", "Winner")
    for case in cases or ("100000", "1000000", "1000000:60"):
        rows, _, budget = case.partition(":")
        with tempfile.TemporaryDirectory() as folder:
            table(int(rows)).to_csv(file := Path(folder, "table.csv"), index=False)
            limit = ["--budget", budget] if budget else []
            run = measure(FOLDWISE, "run", file, "--target", "outcome", "--json", *limit)
        result, seconds = run.json, run.json["seconds"]
        best = result["leaderboard"][0]
        print_row(
            f"{int(rows):,}",
            budget or "none",
            f"{run.seconds:.0f} s",
            f"{run.seconds - seconds['reading']:.0f} s",
            f"{run.gigabytes:.1f} GB",
            sum(entry["status"] == "ok" for entry in result["leaderboard"]),
            f"{best['algorithm']}, accuracy {best['test']['accuracy']:.3f}",
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
