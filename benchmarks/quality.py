"""Test scores on scikit-learn's usual split: python quality.py DATA_FOLDER"""

import sys
import tempfile
from pathlib import Path

from measure import print_heading, print_row
from sklearn.metrics import accuracy_score, r2_score
from sklearn.model_selection import train_test_split

import foldwise
from foldwise.io.reading import read_file
from foldwise.job import ReadOptions

TABLES = {
    "Titanic": ("titanic.csv", "Survived"),
    "Housing": ("housing.csv", "column14"),
    "Phoneme": ("phoneme.csv", "column6"),
    "SMS": ("SMSSpamCollection", "column1"),
}


def main(folder: str) -> None:
    print_heading("Table", "Winner", "Test score")
    for name, (file, target) in TABLES.items():
        cells = read_file(Path(folder, file), ReadOptions()).cells
        classes = None if name == "Housing" else cells[target]
        train, test = train_test_split(cells, test_size=0.25, random_state=0, stratify=classes)
        with tempfile.TemporaryDirectory() as workspace:
            result = foldwise.run(
                train, target=target, test_size=0, workspace=workspace, quiet=True
            )
            guess = foldwise.predict(result.name, test, workspace=workspace)["prediction"]
        if classes is None:
            score = r2_score(test[target].astype(float), guess)
        else:
            score = accuracy_score(test[target], guess.astype(str))
        print_row(name, result.winner, f"{score:.3f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
