"""`foldwise models`, `promote` and `prune`."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from foldwise.cli import options as shared
from foldwise.cli.output import command, print_json, print_table, say
from foldwise.errors import InputError, counted
from foldwise.result import format_score

if TYPE_CHECKING:
    from foldwise.tracking.registry import Registry
    from foldwise.tracking.store import Store


@contextmanager
def _registry(name: str, workspace: Path) -> Iterator["Registry"]:
    from foldwise.runtime.startup import quiet_libraries
    from foldwise.workspace import Workspace

    quiet_libraries()
    from foldwise.tracking.registry import open_registry

    with open_registry(Workspace.at(workspace), name) as registry:
        yield registry


@contextmanager
def _store(name: str, workspace: Path) -> Iterator["Store"]:
    """The store of a job that has been trained, to write to."""
    with _registry(name, workspace) as registry:
        from foldwise.tracking.store import Store

        yield Store(registry.reader.workspace)


def models(
    name: shared.Name, workspace: shared.Folder = Path(), as_json: shared.Json = False
) -> None:
    """List a job's versions, their scores and the champion."""
    with _registry(name, workspace) as registry:
        if as_json:
            print_json(registry.listing())
            return
        versions = registry.versions()
        champion = registry.champion()
        held = registry.held_version()
    number = champion.number if champion else None
    lines = [["version", "trained", "algorithm", "rows", "metric", "cv", "test", ""]]
    for version in versions:
        card = version.card
        remarks = {
            "champion": version.number == number,
            "held by a rollback": version.number == held,
            card.fit_in_words(): card.refitted or card.fitted_rows is not None,
            "doesn't beat the baseline": not card.beats_baseline,
        }
        facts = [f"{version.created:%Y-%m-%d %H:%M}", card.algorithm, f"{card.rows:,}", card.metric]
        remark = ", ".join(text for text, holds in remarks.items() if holds)
        lines.append(
            [
                str(version.number),
                *facts,
                format_score(card.cv_mean),
                format_score(card.test_score),
                remark,
            ]
        )
    print_table(lines, numbers=(0, 3, 5, 6))
    if len({version.card.metric for version in versions}) > 1:
        say("Only scores of one metric can be compared with each other.")
    say(f"\nTo free disk space: {command('prune', name, workspace=workspace)}", "dim")


def promote(
    name: shared.Name,
    version: Annotated[
        int | None, Argument(help="A number from `foldwise models`.", metavar="[VERSION]")
    ] = None,
    algorithm: Annotated[
        str | None, shared.option("Make a version of this algorithm of the latest run.", "ALGO")
    ] = None,
    workspace: shared.Folder = Path(),
    as_json: shared.Json = False,
) -> None:
    """Make a version the champion. A rollback holds until the next promote."""
    if (version is None) == (algorithm is None):
        raise InputError(
            "Name either a VERSION, as in: foldwise promote NAME 3, or an --algorithm."
        )
    with _store(name, workspace) as store:
        from foldwise.tracking import registering

        if version is None:
            from foldwise.actions.promotion import version_of_algorithm

            made = version_of_algorithm(store, name, algorithm or "")
            version = made.number
            say(f"Version {version} is {algorithm}, {made.card.fit_in_words()}.", stderr=as_json)
        held = registering.promote(store, name, version)
    if as_json:
        print_json({"name": name, "champion": version, "held": held})
    else:
        hold = " This rollback holds: no run replaces it until the next promote." if held else ""
        say(f"Version {version} is the champion of {name}.{hold}")


def prune(
    name: shared.Name,
    keep: Annotated[int, Option(min=1, help="The newest runs to keep.", metavar="N")] = 5,
    dry_run: Annotated[bool, Option("--dry-run", help="Only say what would go.")] = False,
    workspace: shared.Folder = Path(),
    as_json: shared.Json = False,
) -> None:
    """Delete a job's old runs and their models. The champion is spared."""
    with _store(name, workspace) as store:
        from foldwise.tracking import pruning

        with store.workspace.lock(f"job-{name}"):
            pruned = pruning.prune(store, name, keep, dry_run)
    if as_json:
        print_json(asdict(pruned))
        return
    versions = f" (versions {', '.join(map(str, pruned.versions))})" if pruned.versions else ""
    verb = "Would delete" if dry_run else "Deleted"
    say(f"{verb} {counted(len(pruned.runs), 'run')}{versions}: {pruned.bytes / 1e6:,.1f} MB here.")
    if pruned.runs and not store.is_local:
        say("On a shared server, `mlflow gc` frees the space of deleted runs.")
