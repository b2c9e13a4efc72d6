"""`foldwise run`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from foldwise.cli import options as shared
from foldwise.cli.grids import parse_grid
from foldwise.cli.options import of_job, switch
from foldwise.cli.output import command, print_json, print_table, progress_shown, say
from foldwise.result import Result

Text = str | None
Texts = list[str] | None


def run(
    source: Annotated[
        str,
        Argument(
            help="A table, a job file (.toml), a database URL, or an example: "
            "iris, wine, cancer, digits, diabetes.",
            metavar="SOURCE",
        ),
    ],
    target: Annotated[Text, of_job("target", "COL")] = None,
    name: Annotated[Text, of_job("name", "NAME")] = None,
    task: Annotated[Text, of_job("task", "classification|regression")] = None,
    query: shared.Query = None,
    ignore: Annotated[Texts, of_job("ignore", "COL", repeatable=True)] = None,
    use: Annotated[Texts, of_job("use", "COL[=ROLE]", repeatable=True)] = None,
    group: Annotated[Text, of_job("group", "COL")] = None,
    time: Annotated[Text, of_job("time", "COL")] = None,
    algorithms: Annotated[Texts, of_job("algorithms", "A,B")] = None,
    grid: Annotated[Texts, of_job("grid", "ALGO.KEY=V1,V2", repeatable=True)] = None,
    metric: Annotated[Text, of_job("metric", "M")] = None,
    positive: Annotated[Text, of_job("positive", "LABEL")] = None,
    miss_cost: Annotated[float | None, of_job("miss_cost", "N")] = None,
    folds: Annotated[Text, of_job("folds", "N|loo")] = None,
    test_size: Annotated[float | None, of_job("test_size", "X")] = None,
    seed: Annotated[int | None, of_job("seed", "N")] = None,
    scaling: Annotated[Text, of_job("scaling", "standard|minmax|none")] = None,
    search: Annotated[Text, of_job("search", "race|exhaustive")] = None,
    budget: Annotated[float | None, of_job("budget", "SECONDS")] = None,
    workers: Annotated[int | None, of_job("workers", "N")] = None,
    cluster: Annotated[Text, of_job("cluster", "ADDRESS")] = None,
    missing: shared.Missing = None,
    encoding: shared.Encoding = None,
    sheet: shared.Sheet = None,
    header: shared.Header = None,
    decimal: shared.Decimal = None,
    dates: shared.Dates = None,
    relearn: Annotated[bool | None, switch("relearn")] = None,
    force: Annotated[bool | None, switch("force")] = None,
    no_promote: Annotated[bool | None, switch("no_promote")] = None,
    workspace: shared.Folder = Path(),
    as_json: shared.Json = False,
) -> None:
    """Validate a table, compare the algorithms on it, and register the winner."""
    typed = shared.given(**locals())
    from foldwise.actions.launch import launch
    from foldwise.job import job_from
    from foldwise.workspace import Workspace

    for key in ("source", "workspace", "as_json"):
        del typed[key]
    job = job_from(source, typed | {"grid": parse_grid(grid or [])})
    with progress_shown():
        result = launch(job, Workspace.at(workspace))
    if as_json:
        print_json(result.to_json())
    else:
        show(result, workspace)


def show(result: Result, workspace: Path) -> None:
    if notes := [note for note in result.notes if note not in result.service]:
        say("\nNotes", "bold")
        for note in notes:
            say(f"- {note}")
    say()
    print_table(result.table(), numbers=range(2, 6), bold=0)
    say("★ winner   ≈ tied with it\n", "dim")
    for sentence in result.verdict:
        say(sentence, "bold yellow" if sentence in result.cautions else None)
    for sentence in result.service:
        say(sentence)
    say(f"\nReport: {result.report}\n")
    version = [] if result.champion else ["--version", str(result.version)]
    say("Next", "bold")
    say(f"  {command('predict', result.name, 'NEW_ROWS.csv', *version, workspace=workspace)}")
    say(f"  {command('models', result.name, workspace=workspace)}")
    say(f"  {command('ui', workspace=workspace)}")
    say(f"\nWhile foldwise ui runs, compare the algorithms in MLflow:\n  {result.link}", "dim")
