"""Measuring a frozen model on new notes, and recalibrating it."""

from pathlib import Path
from typing import Any

from sigterms.errors import SigtermsError
from sigterms.evaluation.validating import Validation
from sigterms.models.file import FIGURES, save_model
from sigterms.models.saved import SavedModel
from sigterms.monitoring.verdict import TITLES, verdict
from sigterms.reading.columns import first_column
from sigterms.reading.roles import ColumnChoice
from sigterms.workflow.destinations import check_out
from sigterms.workflow.options import File, Names, each_given, listed
from sigterms.workflow.predict import open_notes, summary_of
from sigterms.workflow.results import Result
from sigterms.workflow.sources import Query, Source
from sigterms.workflow.workspace import Workspace
from sigterms.writing import write_text


class ValidateResult(Result):
    """Its table has a row for each figure, with its interval and what was expected."""

    def headline(self) -> str:
        found = self.content["verdict"]
        return f"{TITLES[found['kind']]} {found['reason']}"

    def rows(self) -> list[dict[str, Any]]:
        result, drift = self.content, self.content["drift"]
        now = {"flagged": drift["flagged"], "prevalence": result["prevalence"], "intervals": {}}
        now |= result["figures"] or {}
        return [
            {"figure": name, "expected": result["expected"].get(name), "value": now[name]}
            | dict(zip(("low", "high"), now["intervals"].get(name) or (None, None), strict=True))
            for name in FIGURES
            if now.get(name) is not None
        ]


def validate(
    workspace: Workspace,
    source: Source,
    *,
    model: File | SavedModel | None = None,
    by: Names = None,
    period: str | None = None,
    recalibrate: File | None = None,
    report: File | None = None,
    text: Names = None,
    label: str | None = None,
    id: str | None = None,
    group: str | None = None,
    no_group: bool = False,
    date_order: str | None = None,
    encoding: str | None = None,
    query: Query = None,
) -> ValidateResult:
    """Measure a saved model on new notes, as ``sigterms validate`` does.

    With no labels, only drift is checked. ``recalibrate`` and ``report`` are files to write.
    """
    saved = workspace.model(model)
    if recalibrate:
        check_out(Path(recalibrate), "model", "--recalibrate")
    if report:
        check_out(Path(report), "validation report", "--report")
    if recalibrate and report and Path(recalibrate).resolve() == Path(report).resolve():
        raise SigtermsError("--recalibrate and --report name one file. Give each its own.")
    choice = ColumnChoice(
        text=each_given(text), label=label, id=id, group=group, no_group=no_group, encoding=encoding
    )
    extra = dict.fromkeys(listed(by), "--by") | ({period: "--period"} if period else {})
    notes = open_notes(workspace, saved, source, query, choice, extra, labelled=True)
    for role in "text", "id", "group":
        if name := first_column(listed(by), listed(notes.columns.get(role))):
            raise SigtermsError(f"The column {name!r} is the {role}. Take it out of --by.")
    workspace.announce("Columns: " + ", ".join(map(" = ".join, notes.columns.items())))
    if "label" not in notes.columns:
        workspace.notify("No labels were found, so only drift is checked. --label names them.")
    with workspace.progress("Reading") as progress:
        validation = Validation(saved, notes, list(extra), progress)

    result = summary_of(workspace, validation.scorer) | _measured(validation)
    result["expected"] = _expected(workspace, saved, result["drift"]["expected_flagged"])
    if "label" in notes.columns and result["unlabelled"]:
        workspace.notify(f"Notes with no label, which are not measured: {result['unlabelled']:,}.")
    if by:
        result["subgroups"] = {name: validation.by_subgroup(name) for name in listed(by)}
    if period:
        result["periods"] = validation.by_quarter(period, date_order)
    kind, reason = verdict(result)
    result["verdict"] = {"kind": kind, "reason": reason}
    if recalibrate:
        save_model(new := validation.recalibration(), recalibrate)
        result["recalibrated"] = {
            "path": str(recalibrate),
            "model_id": new.id,
            "slope_refitted": new.about["recalibrated"]["slope_refitted"],
            "threshold": new.threshold,
        }
    if report:
        write_text(Path(report), _page(result, validation))
        result["report"] = str(report)
    return ValidateResult(result)


def _measured(validation: Validation) -> dict[str, Any]:
    truth = validation.truth[validation.measured]
    return {
        "unlabelled": int((~validation.has_label).sum()),
        "events": int(truth.sum()) if len(truth) else None,
        "prevalence": float(truth.mean()) if len(truth) else None,
        "figures": validation.figures(),
        "training_notes": validation.overlap,
    }


def _expected(workspace: Workspace, model: SavedModel, flagged: float | None) -> dict[str, Any]:
    """The model's test figures, or else those of its held-out training notes.

    ``evaluate`` leaves its test figures in the work folder, and ``fit`` puts them in the model.
    """
    about, folder = model.about, workspace.folder
    last = folder.result("evaluate", about.get("fingerprint"))
    if last and last["saved"].get("id") == model.id and not model.tested:
        tested = last["saved"] | {"prevalence": last["prevalence"]}
    else:
        tested = model.tested or {}
    if tested.get("roc_auc") is not None:
        figures = {name: tested[name] for name in FIGURES if name in tested}
        figures["held_out_roc_auc"] = about.get("held_out_roc_auc")
        return figures | {"intervals": tested.get("intervals", {}), "from": "test notes"}
    held_out = about.get("held_out") or {"roc_auc": about.get("held_out_roc_auc")}
    known = held_out | {"prevalence": about.get("prevalence"), "flagged": flagged}
    return known | {"intervals": {}, "from": "held-out training notes"}


def _page(result: dict[str, Any], validation: Validation) -> str:
    from sigterms.report.pages import validation_page  # Only a page needs its templates.

    if result["figures"] is None:
        return validation_page(result, validation.model, None, validation.risks[validation.scored])
    rows = validation.measured
    return validation_page(result, validation.model, validation.truth[rows], validation.risks[rows])
