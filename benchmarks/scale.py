"""A generated table of 20 mixed columns, at two sizes: python scale.py"""

import sys
import tempfile

from generated import mixed, saved
from measure import FOLDWISE, measure, print_heading, print_row


def main(*cases: str) -> None:
    """A case is ROWS, or ROWS:BUDGET."""
    print_heading(
        "Rows",
        "Budget",
        "Command",
        "After reading",
        "Peak memory",
        "Models",
        "Winner, macro F1, accuracy",
    )
    for case in cases or ("100000", "1000000"):
        rows, _, budget = case.partition(":")
        with tempfile.TemporaryDirectory() as folder:
            file = saved(mixed(int(rows)), folder)
            limit = ["--budget", budget] if budget else []
            run = measure(FOLDWISE, "run", file, "--target", "outcome", "--json", *limit)
        result = run.json
        seconds = result["seconds"]
        best = result["leaderboard"][0]
        print_row(
            f"{int(rows):,}",
            budget or "none",
            f"{run.seconds:.0f} s",
            f"{run.seconds - seconds['reading']:.0f} s",
            f"{run.gigabytes:.1f} GB",
            sum(entry["status"] == "ok" for entry in result["leaderboard"]),
            f"{best['algorithm']}, {best['test']['f1_macro']:.3f}, {best['test']['accuracy']:.3f}",
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
