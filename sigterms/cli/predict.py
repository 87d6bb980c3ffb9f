"""``sigterms predict``."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Exit, Option

from sigterms.cli import options as shared
from sigterms.cli.output import say
from sigterms.cli.running import run


def predict(
    context: Context,
    source: Annotated[
        str, Argument(metavar="FILE", help="New notes: a file, or the URL of an index.")
    ],
    model: shared.Model = None,
    out: Annotated[Path | None, Option(help="The CSV. [default: standard output]")] = None,
    explain: Annotated[
        bool, Option("--explain", help="Add each note's score, and what each term adds to it.")
    ] = False,
    audit: Annotated[
        bool, Option("--audit", help="Add each note's status, and the model's id.")
    ] = False,
    check: Annotated[
        bool, Option("--check", help="Exit with 3 if the notes have drifted.")
    ] = False,
    text: shared.TextColumn = None,
    id: shared.IdColumn = None,
    encoding: shared.Encoding = None,
    query: shared.Query = None,
    workdir: shared.Workdir = shared.DEFAULT_WORKDIR,
) -> None:
    """Give each new note its risk, as CSV with the columns id, risk and flag."""
    from sigterms.workflow.predict import predict

    result = run(context, predict, out=out or sys.stdout.buffer)
    say(result.headline())
    raise Exit(result.exit_code)
