"""``sigterms demo``."""

from pathlib import Path
from typing import Annotated

from typer import Option

from sigterms.cli import options as shared
from sigterms.cli.output import say, show, show_json, show_paragraph


def demo(
    workdir: Annotated[Path, Option(help="The demo's own folder.")] = Path("sigterms-demo"),
    as_json: shared.Json = False,
) -> None:
    """Run the whole job on built-in synthetic notes, and write its report."""
    from sigterms.workflow.demo import demo
    from sigterms.workflow.workspace import SYNTHETIC, Workspace

    say(SYNTHETIC)
    for step in demo(Workspace(workdir, engine="embedded")):
        if not as_json:
            show(f"\n$ sigterms {step.command}")
            for paragraph in step.paragraphs:
                show_paragraph(paragraph, initial_indent="  ", subsequent_indent="  ")
    report = step.result.to_dict()
    if as_json:
        show_json(report)
    else:
        show(f"\nOpen {report['report']} in a browser.")
        show("For your own notes, start with: sigterms index notes.csv")
