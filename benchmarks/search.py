"""foldwise against GridSearchCV: python search.py DATA_FOLDER [NAME ...]"""

import sys
from pathlib import Path
from statistics import geometric_mean

from measure import FOLDWISE, measure, print_heading, print_row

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
        sys.exit(f"{folder} lacks {', '.join(absent)}. Name the folder: make bench DATA=FOLDER")
    ratios, quality = [], []
    print_heading(
        "Table",
        "Search: script",
        "exhaustive",
        "race",
        "Command: script",
        "foldwise",
        "of it, report",
    )
    for name, (source, target) in sources.items():
        script = measure(
            sys.executable, Path(__file__).with_name("script.py").resolve(), source, target
        )
        full, race = (
            measure(FOLDWISE, "run", source, "--target", target, "--search", search, "--json")
            for search in ("exhaustive", "race")
        )
        slow, times = script.json["search"], [run.json["seconds"]["search"] for run in (full, race)]
        ratios.append([slow / time for time in times])
        searches = [f"{time:.1f} s ({slow / time:.1f}×)" for time in times]
        commands = [f"{run.seconds:.0f} s, {run.gigabytes:.1f} GB" for run in (script, race)]
        print_row(
            name, f"{slow:.1f} s", *searches, *commands, f"{race.json['seconds']['report']:.1f} s"
        )
        quality.append(_quality(name, script.json, full.json, race.json))
    means = [f"**{geometric_mean(column):.1f}×**" for column in zip(*ratios, strict=True)]
    print_row("Geometric mean", "", *means, "", "", "")
    print_heading(
        "Table",
        "Script's winner, test score",
        "foldwise's best algorithm, test score",
        "Race behind exhaustive, in standard errors",
        "Largest relative difference, exhaustive and script",
    )
    for line in quality:
        print_row(*line)


def _quality(name: str, script: dict, full: dict, race: dict) -> list[str]:
    best, raced = (
        next(entry for entry in one["leaderboard"] if entry["algorithm"] != "blend")
        for one in (full, race)
    )
    error = best["cv_std"] / 2  # five folds: the population deviation over the root of four
    apart = {
        entry["algorithm"]: abs(
            entry["cv_mean"] / script["scores"][entry["algorithm"]]["cv_mean"] - 1
        )
        for entry in full["leaderboard"]
        if entry["algorithm"] in script["scores"]
    }
    farthest = max(apart, key=apart.__getitem__)
    return [
        name,
        f"{script['winner']}, {script['scores'][script['winner']]['test']:.5g}",
        f"{raced['algorithm']}, {raced['test'][race['metric']]:.5g}",
        f"{abs(best['cv_mean'] - raced['cv_mean']) / error:.2f}",
        f"{apart[farthest]:.0e} ({farthest})" if apart[farthest] else "0",
    ]


if __name__ == "__main__":
    main(*sys.argv[1:])
