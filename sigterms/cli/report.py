"""``sigterms report``."""

from pathlib import Path
from typing import Annotated

from typer import Context, Option

from sigterms.cli import options as shared
from sigterms.cli.output import say, show
from sigterms.cli.running import run


def report(
    context: Context,
    positive: Annotated[
        str | None, Option(help="The class to find. [default: the last evaluate's, or the rarer]")
    ] = None,
    out: Annotated[
        Path | None, Option(help="The page. [default: report.html in --workdir]")
    ] = None,
    figures: Annotated[
        Path | None, Option(metavar="DIR", help="Also write each figure as SVG, PNG and CSV.")
    ] = None,
    engine: shared.Engine = None,
    url: shared.Url = None,
    index: shared.Index = None,
    workdir: shared.Workdir = shared.DEFAULT_WORKDIR,
    as_json: shared.Json = False,
) -> None:
    """Write one HTML page on the terms and models, with the last evaluate's settings."""
    from sigterms.workflow.report import report

    written = run(context, report, lambda result: show(result.headline())).content
    more = f", and {len(written['figures'])} files in {figures}" if figures else ""
    say(f"Wrote {written['report']}{more}.")
