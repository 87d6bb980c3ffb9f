"""``sigterms predict``."""

import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sigterms.cli import options as shared
from sigterms.cli.destinations import check_out
from sigterms.cli.opening import SYNTHETIC_MODEL
from sigterms.cli.output import say
from sigterms.errors import SigtermsError
from sigterms.workdir import Workdir
from sigterms.writing import whole_file


def predict(
    file: Annotated[Path, Argument(help="New notes: CSV, TSV, JSON Lines, Parquet or xlsx.")],
    model: Annotated[
        Path | None, Option(help="A saved model. [default: model.json in --workdir]")
    ] = None,
    out: Annotated[Path | None, Option(help="The CSV. [default: standard output]")] = None,
    explain: Annotated[
        bool, Option("--explain", help="Add each note's score, and what each term adds to it.")
    ] = False,
    text: shared.TextColumn = None,
    id: shared.IdColumn = None,
    encoding: shared.Encoding = None,
    workdir: shared.Workdir = shared.DEFAULT_WORKDIR,
) -> None:
    """Give each new note its risk, as CSV with the columns id, risk and flag."""
    from sigterms.models.file import load_model
    from sigterms.models.predictions import write_predictions
    from sigterms.reading.new_notes import read_new_notes
    from sigterms.reading.roles import ColumnChoice

    folder = Workdir(workdir)
    saved = load_model(model or folder.model)
    if not model and folder.current().get("fingerprint") not in (
        None,
        saved.about.get("fingerprint"),
    ):
        raise SigtermsError(
            f"{folder.model} was trained before the last index, on other notes. "
            "Run sigterms evaluate, or name the model with --model."
        )
    check_out(out, folder, text or saved.columns["text"], [file, model or folder.model])
    if saved.about.get("synthetic"):
        say(SYNTHETIC_MODEL)
    if outdated := saved.tokenizer.outdated():
        say(outdated)
    choice = ColumnChoice(text=text, id=id, encoding=encoding)
    notes = read_new_notes(file, choice, say, saved.columns)
    with whole_file(out) if out else nullcontext(sys.stdout.buffer) as stream:
        count, flagged, wordless = write_predictions(saved, notes, stream, explain)
        stream.flush()
    say(f"Flagged {flagged:,} of {count:,} notes, at a risk of {saved.threshold:.3g} or more.")
    if wordless:
        say(f"Notes with no words, whose risk says nothing about them: {wordless:,}.")
