"""Giving new notes their risks."""

import io
import re
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any

from sigterms.errors import SigtermsError
from sigterms.models.saved import SavedModel
from sigterms.monitoring.drift import NO_PROFILE
from sigterms.monitoring.scoring import Scorer, column_names, csv_rows
from sigterms.progress import silent
from sigterms.reading.labels import LabelRule
from sigterms.reading.new_notes import NewNotes
from sigterms.reading.roles import ColumnChoice
from sigterms.workflow.destinations import check_out
from sigterms.workflow.options import File, Names, each_given
from sigterms.workflow.results import Result
from sigterms.workflow.sources import Query, Source, resolve
from sigterms.workflow.workspace import Workspace
from sigterms.writing import FORMULA_STARTS, whole_file

DRIFTED = 3


@dataclass(repr=False)
class PredictResult(Result):
    """Its table has a row for each note. ``to_dict()`` has the counts, and ``drift``."""

    written: Path | IO[bytes]
    exit_code: int
    """The command's: with ``check``, 3 if the notes have drifted."""

    def headline(self) -> str:
        return (
            "Flagged {flagged:,} of {notes:,} notes, at a risk of {threshold:.3g} or more. "
            "The risk is of the class {class}."
        ).format_map(self.content)

    def rows(self) -> Any:
        from pyarrow import csv

        if not isinstance(self.written, Path):
            self.written.seek(0)
        types = {"id": "string", "risk": "double", "flag": "int64", "model_id": "string"}
        frame = csv.read_csv(
            self.written,
            parse_options=csv.ParseOptions(newlines_in_values=True),
            convert_options=csv.ConvertOptions(column_types=types),
        ).to_pandas()
        # The apostrophe that guards a spreadsheet is no part of an id.
        guard = f"^'([{re.escape(''.join(FORMULA_STARTS))}])"
        return frame.assign(id=frame["id"].str.replace(guard, r"\1", regex=True))


def predict(
    workspace: Workspace,
    source: Source,
    *,
    model: File | SavedModel | None = None,
    out: File | IO[bytes] | None = None,
    explain: bool = False,
    audit: bool = False,
    check: bool = False,
    text: Names = None,
    id: str | None = None,
    encoding: str | None = None,
    query: Query = None,
) -> PredictResult:
    """Give each new note its risk, and check the notes for drift, as ``sigterms predict`` does.

    ``model`` is a path or a loaded model, by default the one that ``evaluate`` saved last.
    """
    saved = workspace.model(model)
    if check and not saved.profile:
        raise SigtermsError(f"--check cannot be done. {NO_PROFILE}")
    target = Path(out) if isinstance(out, str | Path) else out or io.BytesIO()
    if isinstance(target, Path):
        check_out(target, "table of risks")
    choice = ColumnChoice(text=each_given(text), id=id, encoding=encoding)
    notes, scorer = open_notes(workspace, saved, source, query, choice), Scorer(saved)
    header = ",".join(column_names(explain, audit)).encode() + b"\n"
    with (
        whole_file(target) if isinstance(target, Path) else nullcontext(target) as stream,
        workspace.progress("Reading") if isinstance(target, Path) else nullcontext(silent) as bar,
    ):
        for rows in scorer.score(notes.batches(bar), partial(csv_rows, saved, explain, audit)):
            stream.write(header)  # Not before the file has been found good.
            stream.write(rows)
            header = b""
        stream.write(header)
        stream.flush()
    content = summary_of(workspace, scorer)
    return PredictResult(content, target, DRIFTED if check and content["drift"]["found"] else 0)


def open_notes(
    workspace: Workspace,
    model: SavedModel,
    source: Source,
    query: Query,
    choice: ColumnChoice,
    extra: dict[str, str] | None = None,
    labelled: bool = False,
) -> NewNotes:
    """The notes with the model's covariates, and the ``extra`` columns that options name."""
    id_column = choice.id or model.columns["id"]
    return NewNotes(
        resolve(source, engine_url=workspace.engine_url(), query=query, id=id_column),
        choice,
        workspace.notify,
        model.columns,
        labels=(label_rule(model), model.positive) if labelled else None,
        groups=labelled,
        extra=dict.fromkeys(model.covariates, "") | (extra or {}),
    )


def label_rule(model: SavedModel) -> LabelRule:
    is_one_of_many = model.negative == f"not {model.positive}"
    classes = [] if is_one_of_many else [model.negative, model.positive]
    return LabelRule.from_json(model.about.get("label_rule"), classes)


def summary_of(workspace: Workspace, scorer: Scorer) -> dict[str, Any]:
    """What was scored, and by which model. The user hears of all that is amiss in it."""
    model, counts, drift = scorer.model, scorer.counts(), scorer.drift.result()
    if counts["empty"]:
        workspace.notify(f"Notes with no words, which get no risk: {counts['empty']:,}.")
    if counts["unfamiliar"]:
        workspace.notify(
            "Unfamiliar notes, nothing like the training notes, which get no risk: "
            f"{counts['unfamiliar']:,}."
        )
    if drift["found"] is not False:
        workspace.notify(drift["message"])
    return {
        "model_id": model.id,
        "model": model.name,
        "positive": model.positive,
        "class": label_rule(model).describe(model.positive),
        "threshold": model.threshold,
        "synthetic": bool(model.about.get("synthetic")),
        **counts,
        "drift": drift,
    }
