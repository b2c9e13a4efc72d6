"""`foldwise run`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from foldwise.cli import options as shared
from foldwise.cli.grids import parse_grid
from foldwise.cli.options import option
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
    target: Annotated[Text, option("The column to predict; or first, or last.", "COL")] = None,
    name: Annotated[
        Text, option("Names the experiment, model and suite.", "NAME", "--name")
    ] = None,
    task: Annotated[Text, option("Default: inferred.", "classification|regression")] = None,
    query: shared.Query = None,
    ignore: Annotated[Texts, option("Leaves a column out. Repeatable.", "COL")] = None,
    use: Annotated[
        Texts,
        option("Uses a column, or sets its role: number, category, text, date.", "COL[=ROLE]"),
    ] = None,
    group: Annotated[Text, option("Rows with one value stay together.", "COL")] = None,
    time: Annotated[Text, option("Tests on the latest rows; folds look forward.", "COL")] = None,
    algorithms: Annotated[
        Texts, option("Default: all that fit the task. Your own: NAME=MODULE:ATTRIBUTE.", "A,B")
    ] = None,
    grid: Annotated[Texts, option("Replaces a key's values. Repeatable.", "ALGO.KEY=V1,V2")] = None,
    metric: Annotated[Text, option("Default: f1_macro, or rmse.", "M")] = None,
    positive: Annotated[Text, option("The class that f1 and costs refer to.", "LABEL")] = None,
    miss_cost: Annotated[
        float | None, option("A missed positive costs this many false alarms.", "N")
    ] = None,
    folds: Annotated[Text, option("Default: 5.", "N|loo")] = None,
    test_size: Annotated[float | None, option("Default: 0.2; 0 trains on all rows.", "X")] = None,
    seed: Annotated[int | None, option("Default: 0.", "N")] = None,
    scaling: Annotated[Text, option("Default: standard.", "standard|minmax|none")] = None,
    search: Annotated[
        Text, option("race drops hopeless settings early.", "race|exhaustive")
    ] = None,
    budget: Annotated[float | None, option("A time limit.", "SECONDS")] = None,
    workers: Annotated[int | None, option("Local cores. Default: all.", "N")] = None,
    cluster: Annotated[Text, option("A Dask scheduler.", "ADDRESS")] = None,
    missing: shared.Missing = None,
    encoding: shared.Encoding = None,
    sheet: shared.Sheet = None,
    header: shared.Header = None,
    decimal: shared.Decimal = None,
    dates: shared.Dates = None,
    relearn: Annotated[bool | None, Option("--relearn", help="Learn the suite afresh.")] = None,
    force: Annotated[bool | None, Option("--force", help="Train although nothing changed.")] = None,
    no_promote: Annotated[bool | None, Option("--no-promote", help="Leave the champion.")] = None,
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
