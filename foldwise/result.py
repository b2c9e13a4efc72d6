"""What a run returns."""

from __future__ import annotations

import re
from dataclasses import asdict, dataclass
from html import escape, unescape
from pathlib import Path
from typing import TYPE_CHECKING, Any

from foldwise.keywords import as_keywords

if TYPE_CHECKING:
    import pandas as pd

    from foldwise.notes import Note

# The codes of the notes that are about the champion, and not about the data.
OF_SERVICE = ("decision", "champion_slipped", "champion_broken")
_TEXT_WITH_OPTIONS = re.compile("(?<=>)(?=[^<>{]* --[a-z])[^<>{]*(?=<)")  # styles hold braces


def noted(notes: list[Note]) -> dict[str, Any]:
    """A result's `notes` and `findings`."""
    return {"notes": [note.text for note in notes], "findings": list(map(asdict, notes))}


def format_score(value: float | None, like: float | None = None) -> str:
    """A score with the digits that people compare, or with those of another score."""
    if value is None:
        return "–"
    size = abs(like or value)
    if (size and not 0.002 <= size < 1e12) or abs(value) >= 1e12:
        return f"{value:.3g}"
    return f"{value:,.{4 if 0 < size < 0.01 else 3 if size < 100 else 1 if size < 1e4 else 0}f}"


def setting_text(setting: dict[str, Any]) -> str:
    return ", ".join(f"{key}={value}" for key, value in setting.items())


@dataclass(frozen=True, repr=False)
class Result:
    """The keys of `foldwise run --json`, as attributes."""

    name: str
    task: str
    metric: str
    status: str
    rows: dict[str, int]
    columns: dict[str, str]
    encoding: str | None
    notes: list[str]
    findings: list[dict[str, Any]]  # the notes as data
    entries: list[dict[str, Any]]  # `leaderboard` in JSON
    winner: str
    beats_baseline: bool
    test_interval: list[float] | None
    rechecks: list[dict[str, Any]]
    verdict: list[str]
    cautions: list[str]  # those sentences of the verdict that warn
    model: dict[str, Any]  # what the version holds
    version: int
    champion: int | None
    service: list[str]  # what happened to the champion, and why
    decision: dict[str, Any]  # the same as data
    tracking_uri: str
    run_id: str
    link: str  # to this run's algorithms in MLflow's UI
    report: str
    split: str
    seconds: dict[str, float]

    def to_json(self) -> dict[str, Any]:
        return {"leaderboard" if k == "entries" else k: v for k, v in asdict(self).items()}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Result:
        return cls(**{"entries" if k == "leaderboard" else k: v for k, v in stored.items()})

    @property
    def leaderboard(self) -> pd.DataFrame:
        """A row for each algorithm, best first."""
        import pandas as pd

        frame = pd.DataFrame(self.entries)
        for part in ("train", "test"):
            frame[f"{part}_score"] = [(e[part] or {}).get(self.metric) for e in self.entries]
        first = ["algorithm", "cv_mean", "cv_std", "train_score", "test_score", "tied", "params"]
        return frame[first + [name for name in frame if name not in first]]

    def table(self) -> list[list[str]]:
        """The leaderboard for people, with its heading."""
        metric = self.metric
        lines = [["", "algorithm", f"cv {metric}", "±", "train", "test", "setting"]]
        for entry in self.entries:
            mark = "★" if entry["algorithm"] == self.winner else "≈" if entry["tied"] else ""
            scores = [(entry[part] or {}).get(metric) for part in ("train", "test")]
            numbers = [
                format_score(n, entry["cv_mean"])
                for n in (entry["cv_mean"], entry["cv_std"], *scores)
            ]
            remark = "; ".join(filter(None, [setting_text(entry["params"] or {}), entry["reason"]]))
            if entry["status"] != "ok":
                remark = f"{entry['status']}: {entry['reason']}"
            lines.append([mark, entry["algorithm"], *numbers, remark])
        return lines

    def __repr__(self) -> str:
        return f"<foldwise result {self.name}: {as_keywords(' '.join(self.verdict))}>"

    def _repr_html_(self) -> str | None:
        """In a notebook, the report itself; or if that has been deleted, the verdict."""
        report = Path(self.report)
        if not report.is_file():
            return None
        page = report.read_text("utf-8")
        main = page[page.index("<main") : page.rindex("</body>")]
        return _TEXT_WITH_OPTIONS.sub(lambda text: escape(as_keywords(unescape(text[0]))), main)
