"""What a finished run shows in MLflow: its verdict, its ranks and its main plots."""

import re
from collections.abc import Mapping

from mlflow.entities import RunTag

from foldwise.result import Result
from foldwise.summary import summary_of
from foldwise.tracking.reader import DESCRIPTION
from foldwise.tracking.recording import Run

_LONGEST_FILE_NAME = 40


def log_result(run: Run, result: Result, plots: Mapping[str, str]) -> None:
    """`plots` are pages of HTML, by title."""
    run.log_json("leaderboard.json", result.entries)
    run.log_json("result.json", result.to_json())
    for number, (title, page) in enumerate(plots.items(), 1):
        name = "-".join(re.findall(r"\w+", title.lower()))[:_LONGEST_FILE_NAME]
        run.log_text(f"plots/{number:02}-{name}.html", page)
    times = {f"{part}_seconds": value for part, value in result.seconds.items()}
    tags = {"winner": result.winner, DESCRIPTION: summary_of(result)}
    run.log({"winner": result.winner}, times, tags)
    run.store.save_view(run.stored, result.metric)
    for rank, entry in enumerate(result.entries, 1):
        if entry["run_id"]:
            # Tags sort as text.
            tags = {"rank": f"{rank:02}", "winner": str(rank == 1).lower()}
            run.store.client.log_batch(entry["run_id"], tags=[RunTag(*tag) for tag in tags.items()])
