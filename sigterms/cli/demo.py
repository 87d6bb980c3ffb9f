"""``sigterms demo``."""

import io
import json
import shlex
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from textwrap import fill
from typing import Annotated, Any

from typer import Context, Option

from sigterms.cli import options as shared
from sigterms.cli.opening import SYNTHETIC
from sigterms.cli.output import say, show, show_json

SUBGROUPS = "sex,age_band,admission_type"
WIDTH = 88


def demo(
    context: Context,
    workdir: Annotated[Path, Option(help="The demo's own folder.")] = Path("sigterms-demo"),
    as_json: shared.Json = False,
) -> None:
    """Run the whole job on built-in synthetic notes, and write its report."""

    def run(*command: str) -> dict[str, Any]:
        """What one of the other commands prints with ``--json``."""
        own = "--engine", "embedded", "--workdir", str(workdir), "--json"
        with redirect_stdout(io.StringIO()) as printed, redirect_stderr(io.StringIO()):
            context.find_root().command.main([*command, *own], standalone_mode=False)
        if not as_json:
            show(f"\n$ sigterms {shlex.join(command)}")
        return json.loads(printed.getvalue())

    def tell(*sentences: str) -> None:
        if not as_json:
            show(fill(" ".join(sentences), WIDTH, initial_indent="  ", subsequent_indent="  "))

    say(SYNTHETIC)
    corpus = run("index", "--keep-columns", SUBGROUPS)
    tell(
        f"{corpus['documents']:,} discharge notes of {corpus['groups']:,} patients;",
        f"{corpus['classes']['1'] / corpus['documents']:.1%} ended in a readmission.",
        f"{corpus['test']:,} notes are set aside for the test, and no patient is on both sides.",
    )
    classes = run("extract", "--size", "6")["classes"]
    for label, name in ("1", "a readmission"), ("0", "the rest"):
        tell(f"Terms of {name}:", ", ".join(row["term"] for row in classes[label]))
    result = run("evaluate", "--by", SUBGROUPS)
    saved = result["saved"]
    low, high = saved["intervals"]["roc_auc"]
    tell(
        f"Fitted {len(result['models'])} models, and saved {saved['name']}, which has",
        f"{saved['term_count']} terms. On the test notes its ROC area is {saved['roc_auc']:.2f}",
        f"(95% interval {low:.2f} to {high:.2f}), and {saved['precision']:.0%} of the patients",
        f"that it flags are readmitted, against {result['prevalence']:.0%} of all.",
    )
    report = run("report")
    tell(report["answer"])
    if as_json:
        show_json(report)
    else:
        show(f"\nOpen {report['report']} in a browser.")
        show("For your own notes, start with: sigterms index notes.csv")
