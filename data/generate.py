"""Writes the generated tables again: python data/generate.py"""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import make_moons


def save(name: str, **columns: np.ndarray) -> None:
    pd.DataFrame(columns).round(3).to_csv(Path(__file__).with_name(name), index=False)


random = np.random.default_rng(0)

hours = random.uniform(0, 10, 200)
save("study.csv", hours=hours, mark=35 + 5 * hours + random.normal(0, 6, 200))

ripe = np.arange(120) % 2
weight, sugar = random.normal([140 + 25 * ripe, 9 + 3.5 * ripe], [[12], [1.2]])
save("apples.csv", weight=weight, sugar=sugar, state=np.where(ripe, "ripe", "unripe"))

places, moon = make_moons(1000, noise=0.22, random_state=0)
save("moons.csv", x=places[:, 0], y=places[:, 1], moon=np.where(moon, "lower", "upper"))

x = random.uniform(-3, 3, 30)
save("parabola.csv", x=x, y=0.5 * x**2 + x + 2 + random.normal(0, 0.7, 30))


months = random.integers(1, 72, 700)
plan = random.choice(["monthly", "yearly", "two years"], 700, p=[0.5, 0.3, 0.2])
bill = random.normal(65, 20, 700).clip(15).round(2)
calls = random.poisson(1.5, 700)
risk = 1.6 * (plan == "monthly") - months / 25 + 0.6 * calls + (bill - 65) / 40
customers = {
    "customer": np.array([f"C{1001 + number}" for number in range(700)]),
    "plan": plan,
    "months": months,
    "bill": bill,
    "support_calls": calls,
    "region": random.choice(["north", "south", "east", "west"], 700),
}
churned = np.where(risk + random.logistic(0, 0.5, 700) > 1, "yes", "no")
save(
    "customers.csv",
    **{name: cells[:600] for name, cells in customers.items()},
    churned=churned[:600],
)
save("new_customers.csv", **{name: cells[600:] for name, cells in customers.items()})
