"""Giving new notes their risks."""

import io
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from sigterms.models.saved import SavedModel
from sigterms.reading.new_notes import read_new_notes
from sigterms.reading.roles import ColumnChoice
from sigterms.workflow.destinations import check_out
from sigterms.workflow.options import File, Names, each_given
from sigterms.workflow.predictions import write_predictions
from sigterms.workflow.results import Result
from sigterms.workflow.sources import Query, Source, resolve
from sigterms.workflow.workspace import Workspace
from sigterms.writing import whole_file


@dataclass(repr=False)
class PredictResult(Result):
    """Its table has a row for each note."""

    written: Path | IO[bytes]

    def headline(self) -> str:
        return (
            "Flagged {flagged:,} of {notes:,} notes, at a risk of {threshold:.3g} or more."
        ).format_map(self.content)

    def rows(self) -> Any:
        import pandas as pd

        if not isinstance(self.written, Path):
            self.written.seek(0)
        return pd.read_csv(self.written, dtype={"id": str}, float_precision="round_trip")


def predict(
    workspace: Workspace,
    source: Source,
    *,
    model: File | SavedModel | None = None,
    out: File | IO[bytes] | None = None,
    explain: bool = False,
    text: Names = None,
    id: str | None = None,
    encoding: str | None = None,
    query: Query = None,
) -> PredictResult:
    """Give each new note its risk, as ``sigterms predict`` does."""
    saved = workspace.model(model)
    order = id or saved.columns.get("id")
    source = resolve(source, engine_url=workspace.engine_url(), query=query, id=order)
    target = Path(out) if isinstance(out, str | Path) else out or io.BytesIO()
    if isinstance(target, Path):
        check_out(target, "table of risks")
    choice = ColumnChoice(text=each_given(text), id=id, encoding=encoding)
    notes = read_new_notes(source, choice, workspace.notify, saved.columns)
    with whole_file(target) if isinstance(target, Path) else nullcontext(target) as stream:
        count, flagged, wordless = write_predictions(saved, notes, stream, explain)
        stream.flush()
    if wordless:
        workspace.notify(f"Notes with no words, whose risk says nothing about them: {wordless:,}.")
    return PredictResult({"notes": count, "flagged": flagged, "threshold": saved.threshold}, target)
