"""Many columns and many classes, each beside a usual table of as many rows: python shapes.py"""

import tempfile

from generated import clouds, saved
from measure import FOLDWISE, measure, print_heading, print_row

# Rows, columns and classes.
PAIRS = [((300, 5000 - 1, 2), (300, 20, 2)), ((5000, 20, 500), (5000, 20, 5))]


def seconds(rows: int, columns: int, classes: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        file = saved(clouds(rows, columns, classes), folder)
        return measure(FOLDWISE, "run", file, "--target", "last").seconds


def main() -> None:
    print_heading("Rows, columns, classes", "Time", "The usual table", "Time", "Ratio")
    for extreme, usual in PAIRS:
        slow = seconds(*extreme)
        quick = seconds(*usual)
        print_row(extreme, f"{slow:.0f} s", usual, f"{quick:.0f} s", f"{slow / quick:.1f}")


if __name__ == "__main__":
    main()
