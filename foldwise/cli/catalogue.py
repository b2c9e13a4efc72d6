"""`foldwise algorithms`."""

from pathlib import Path

from foldwise.cli import options as shared
from foldwise.cli.output import print_json, print_table, say


def algorithms(workspace: shared.Folder = Path(), as_json: shared.Json = False) -> None:
    """List the algorithms and their default grids."""
    from foldwise.algorithms import ALGORITHMS, typical_problem

    lines = [["algorithm", "for", "what it is, and its grid"]]
    listed = []
    for algorithm in ALGORITHMS.values():
        problem = typical_problem(algorithm.tasks[0])
        grid = algorithm.grid(problem)
        keys = algorithm.keys(problem)
        facts = {"name": algorithm.name, "tasks": algorithm.tasks, "summary": algorithm.summary}
        listed.append(facts | {"grid": grid, "keys": keys})
        values = "  ".join(f"{key}={','.join(map(str, grid[key]))}" for key in grid)
        task = "both" if len(algorithm.tasks) > 1 else algorithm.tasks[0]
        lines.append([algorithm.name, task, f"{algorithm.summary}\n{values}".strip()])
    if as_json:
        print_json(listed)
        return
    print_table(lines)
    say("\nGrids adapt to a table's size. --grid ALGO.KEY=V1,V2 takes any of scikit-learn's keys.")
