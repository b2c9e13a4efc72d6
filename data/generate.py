"""Writes the lessons' generated tables again: python data/generate.py"""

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
