"""foldwise against GridSearchCV: python search.py DATA_FOLDER [NAME ...]"""

import sys
from pathlib import Path
from statistics import geometric_mean

from measure import FOLDWISE, measure, print_heading, print_row

SCRIPT = Path(__file__).resolve().with_name("script.py")
TABLES = {
    "digits": ("digits", "target"),
    "phoneme": ("phoneme.csv", "last"),
    "SMS": ("SMSSpamCollection", "first"),
    "Titanic": ("titanic.csv", "Survived"),
    "California": ("california_housing.csv", "median_house_value"),
}


def main(folder: str, *names: str) -> None:
    sources = {
        name: (file if file == "digits" else Path(folder, file).resolve(), target)
        for name, (file, target) in TABLES.items()
        if name in (names or TABLES)
    }
    if absent := [f.name for f, _ in sources.values() if isinstance(f, Path) and not f.is_file()]:
        sys.exit(f"{folder} lacks {', '.join(absent)}. Name the folder: python search.py FOLDER")
    ratios = []
    print_heading("Table", "`GridSearchCV`", "foldwise", "Its winner, test score", "Our best alone")
    for name, (source, target) in sources.items():
        script = measure(sys.executable, SCRIPT, source, target).json
        result = measure(FOLDWISE, "run", source, "--target", target, "--json").json
        seconds = result["seconds"]["search"]
        ratios.append(script["search"] / seconds)
        best = next(entry for entry in result["leaderboard"] if entry["algorithm"] != "blend")
        print_row(
            name,
            f"{script['search']:.0f} s",
            f"{seconds:.1f} s ({ratios[-1]:.1f}×)",
            f"{script['winner']}, {script['scores'][script['winner']]['test']:.5g}",
            f"{best['algorithm']}, {best['test'][result['metric']]:.5g}",
        )
    print_row("Geometric mean", "", f"**{geometric_mean(ratios):.1f}×**", "", "")


if __name__ == "__main__":
    main(*sys.argv[1:])
