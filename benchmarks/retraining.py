"""A seeded simulation of unattended retraining: python retraining.py [BIKE_DAY_CSV]

Twenty jobs run for fifty nights each. With the file, it replays bike rentals by month instead.
"""

import logging
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
from measure import print_heading, print_row
from sklearn.metrics import f1_score, root_mean_squared_error

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from nights import Nights

from foldwise.runtime.startup import quiet_libraries

JOBS = 20
NIGHTS = 50
ROWS = 400
EXPORTS = ("appended", "replaced", "renumbered")
BROKEN_SHARE = 0.12
JUNK_SHARE = 0.12
STUMP = {
    "algorithms": ["decision_tree"],
    "grid": {"decision_tree": {"max_depth": 1, "min_samples_leaf": 100}},
}
BREAKS = {
    "cents": lambda f: f.assign(spend=f["spend"] * 100),
    "blank": lambda f: f.assign(age=np.nan),
    "zeros": lambda f: f.assign(age=0),
    "swapped numbers": lambda f: f.assign(age=f["visits"], visits=f["age"]),
    "swapped levels": lambda f: f.assign(plan=f["region"], region=f["plan"]),
    "scrambled target": lambda f: f.assign(y=f["y"].sample(frac=1, random_state=0).to_numpy()),
    "reversed target": lambda f: f.assign(y=f["y"].max() + f["y"].min() - f["y"]),
}


def people(random: np.random.Generator, rows: int, classes: bool, turn: float) -> pd.DataFrame:
    """Rows of a world in which `turn` moves the effect from age to visits."""
    age = random.integers(18, 80, rows)
    visits = random.poisson(25, rows)
    spend = random.lognormal(6, 0.5, rows).round(2)
    plan = random.choice(["basic", "plus", "pro"], rows)
    effect = np.cos(turn) * (age - 49) / 18 + np.sin(turn) * (visits - 25) / 5
    signal = (
        effect + (np.log(spend) - 6) * 2 + 1.5 * (plan == "basic") + random.normal(0, 0.7, rows)
    )
    region = random.choice(["north", "south", "east", "west"], rows)
    y = (signal > 0.8).astype(int) if classes else (20 + signal).round(3)
    columns = {"age": age, "visits": visits, "spend": spend, "plan": plan, "region": region}
    return pd.DataFrame(columns | {"y": y})


def error_of(model: object, rows: pd.DataFrame, target: str = "y") -> float:
    guess = model.predict(rows)
    if model.labels:
        return 1 - f1_score(rows[target], guess, average="macro")
    return root_mean_squared_error(rows[target], guess)


def simulate(number: int, counts: Counter[str]) -> dict[str, float]:
    """One job's mean error in service, and under the two simple policies on its good nights."""
    random = np.random.default_rng(number)
    classes = number % 2 == 0
    export = EXPORTS[number % 3]
    drift = 0.03 if number % 4 < 2 else 0
    table = people(random, ROWS, classes, 0)
    errors: dict[str, list[float]] = {"served": [], "always": [], "never": []}
    with tempfile.TemporaryDirectory() as folder:
        options = {"target": "y", "algorithms": ["logistic_ovr" if classes else "ridge"]}
        job = Nights(Path(folder), options)
        job.retrain(table.assign(id=range(ROWS)))
        newest = job.models[0]
        for night in range(1, NIGHTS + 1):
            fresh = people(random, ROWS if export == "replaced" else 40, classes, drift * night)
            kept = {"appended": table, "replaced": table[:0], "renumbered": table[40:]}[export]
            table = pd.concat([kept, fresh], ignore_index=True)
            rows = table.assign(id=range(len(table)))
            draw = random.random()
            if draw < BROKEN_SHARE:
                kind = "broken"
                decision = job.retrain(BREAKS[random.choice(list(BREAKS))](rows))
            elif draw < BROKEN_SHARE + JUNK_SHARE:
                kind = "junk"
                decision = job.retrain(rows, **STUMP)
            else:
                kind = "good"
                decision = job.retrain(rows)
                newest = job.models[-1] if decision else newest
            counts[kind] += 1
            counts[f"{kind} promoted"] += bool(decision and decision.promoted)
            counts[f"{kind} stopped"] += decision is None or decision.rule == "needs_review"
            tomorrow = people(random, 1000, classes, drift * (night + 1))
            models = {"served": job.champion.model, "always": newest, "never": job.models[0]}
            for policy, model in models.items():
                errors[policy].append(error_of(model, tomorrow))
    return {policy: float(np.mean(found)) for policy, found in errors.items()}


def replay(path: str) -> None:
    days = pd.read_csv(path).drop(columns=["casual", "registered"])
    months = days["dteday"].str[:7]
    squares: dict[str, list[float]] = {"served": [], "always": []}
    with tempfile.TemporaryDirectory() as folder:
        job = Nights(Path(folder), {"target": "cnt", "time": "dteday"})
        for month in months.unique()[6:]:
            decision = job.retrain(days[months < month])
            print(month, decision.rule if decision else job.notes, file=sys.stderr)
            for policy, model in {"served": job.champion.model, "always": job.models[-1]}.items():
                squares[policy].append(error_of(model, days[months == month], "cnt") ** 2)
    print_heading("Bike rentals", "In service", "Always replace")
    print_row(
        "RMSE on the next month", *(f"{np.mean(one) ** 0.5:,.0f}" for one in squares.values())
    )


def main() -> None:
    counts: Counter[str] = Counter()
    errors = pd.DataFrame([simulate(number, counts) for number in range(JOBS)])
    print_heading("Nights", "How many", "Stopped, or held for a person", "Promoted")
    for kind in ("good", "broken", "junk"):
        print_row(kind, counts[kind], counts[f"{kind} stopped"], counts[f"{kind} promoted"])
    ratios = errors["served"] / errors[["always", "never"]].min(axis=1)
    print(f"\nOver the better simple policy: mean {ratios.mean():.3f}, worst {ratios.max():.3f}")


if __name__ == "__main__":
    quiet_libraries()
    logging.disable(logging.INFO)
    replay(sys.argv[1]) if sys.argv[1:] else main()
