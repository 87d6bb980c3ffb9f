"""``sigterms fit``."""

from pathlib import Path
from typing import Annotated

from typer import Context, Option

from sigterms.cli import options as shared
from sigterms.cli.output import say, show_paragraph
from sigterms.cli.running import run


def fit(
    context: Context,
    out: Annotated[Path, Option(metavar="FILE", help="The model's file, which must be new.")],
    engine: shared.Engine = None,
    url: shared.Url = None,
    index: shared.Index = None,
    workdir: shared.Workdir = shared.DEFAULT_WORKDIR,
    as_json: shared.Json = False,
) -> None:
    """Fit the tested model on all the notes, to deploy it."""
    from sigterms.workflow.fit import fit

    run(context, fit, lambda result: show_paragraph(result.headline()))
    say(f"Wrote {out}. Next: sigterms predict NEW_NOTES --model {out}")
