"""The `foldwise` command."""

from typing import Annotated

import typer

from foldwise import __version__
from foldwise.cli import catalogue, rows, servers, training, versions
from foldwise.cli.lifetime import run_command

app = typer.Typer(
    help="Validate a table, compare the classic supervised algorithms honestly, track every model."
    "\n\nTry: foldwise run iris",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for command in (
    training.run,
    rows.predict,
    rows.score,
    rows.validate,
    versions.models,
    versions.promote,
    versions.prune,
    servers.schedule,
    servers.ui,
    catalogue.algorithms,
):
    app.command()(command)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"foldwise {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print it.")
    ] = False,
) -> None:
    pass


def main() -> None:
    run_command(lambda: app(prog_name="foldwise"))
