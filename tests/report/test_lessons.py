from pathlib import Path

import pytest
from support import ROOT, run

pytestmark = pytest.mark.filterwarnings("ignore")


LESSONS = {
    "descents": ["Loss per epoch", "The fitted curves"],
    "perceptron": ["epoch by epoch", "margin"],
    "boundaries": ["Decision regions"],
    "adaboost": ["Complexity of adaboost"],
    "spam": ["Words that mark label = spam", "The PCA plane"],
    "knn": ["Complexity of knn", "p 5"],
    "pca": ["Denoising", "Explained variance"],
    "polynomial": ["Complexity of ridge", "The fitted curves"],
    "multiclass": ["logistic_ovo", "Confusion matrix"],
}


@pytest.mark.parametrize("lesson", sorted(path.stem for path in (ROOT / "data").glob("*.toml")))
def test_every_lesson_shows_its_pictures(here, lesson):
    quicker = ("--folds", 2) if lesson in ("knn", "pca", "multiclass", "spam") else ()
    result = run(ROOT / "data" / f"{lesson}.toml", *quicker)
    page = Path(result["report"]).read_text("utf-8")
    assert result["beats_baseline"]
    assert "lacks the picture" not in page
    assert all(title in page for title in LESSONS[lesson])
    assert f"data/{lesson}.toml" in (ROOT / "docs" / "lessons.md").read_text("utf-8")
