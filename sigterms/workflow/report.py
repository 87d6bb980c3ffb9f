"""The HTML report."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from sigterms.errors import SigtermsError
from sigterms.evaluation.settings import Settings
from sigterms.models.file import parse_model
from sigterms.models.saved import SavedModel
from sigterms.reading.labels import find_class
from sigterms.workflow.destinations import check_figures, check_out
from sigterms.workflow.evaluate import EvaluateResult
from sigterms.workflow.options import File, as_label
from sigterms.workflow.workspace import Workspace
from sigterms.writing import write_text


@dataclass(repr=False)
class ReportResult(EvaluateResult):
    """``html`` is the page itself."""

    html: str

    def headline(self) -> str:
        return self.content["answer"]


def report(
    workspace: Workspace,
    *,
    positive: Any = None,
    out: File | None = None,
    figures: File | None = None,
) -> ReportResult:
    """Write one HTML page on the terms and models, with the last ``evaluate``'s settings.

    With no work folder and no ``out``, the page is only in the result's ``html``.
    """
    # A Study may never need these.
    from sigterms.report.figures import figures_of, words_of
    from sigterms.report.numbers.gathering import gather
    from sigterms.report.pages import report_page
    from sigterms.report.wording import headline

    corpus, folder = workspace.corpus(), workspace.folder
    path = Path(out) if out else folder.path / "report.html" if folder.on_disk else None
    figures = Path(figures) if figures else None
    if path:
        check_out(path, "report")
    if figures and figures.is_file():
        raise SigtermsError(f"--figures {figures} is a file. Name a folder.")
    saved = _saved_model(workspace)
    settings, last = _last_evaluation(workspace, as_label(positive))
    earlier = (last, saved) if last and saved and last["saved"].get("id") == saved.id else None
    findings = gather(corpus, settings, earlier, workspace.last("resample"))
    drawn, files = figures_of(findings), []
    if figures:
        check_figures(figures, drawn)
    html = report_page(findings, drawn, saved.id if saved else None)
    if path:
        write_text(path, html)
    if figures:
        from sigterms.report.figure_files import write_figures  # Only this imports matplotlib.

        files = write_figures(figures, drawn, findings)
    answer = " ".join(headline(findings.result, words_of(findings)))
    workspace.notify(*(f"Leak check: {leak['message']}" for leak in findings.result["leaks"]))
    written = {"report": path and str(path), "figures": list(map(str, files))}
    return ReportResult(findings.result | {"answer": answer} | written, html)


def _last_evaluation(
    workspace: Workspace, positive: str | None
) -> tuple[Settings, dict[str, Any] | None]:
    """The settings to use, and the result that ``evaluate`` got with them, if it ran."""
    if not (last := workspace.last("evaluate")):
        return Settings(positive=positive, method=workspace.last_method()), None
    settings, classes = Settings.from_json(last["settings"]), workspace.corpus().info.classes
    if positive and classes[find_class(classes, positive)] != last["positive"]:
        return replace(settings, positive=positive, keep=()), None  # Kept for another class.
    return settings, last


def _saved_model(workspace: Workspace) -> SavedModel | None:
    with suppress(SigtermsError):  # The report fits a missing or damaged model again.
        return parse_model(workspace.folder.model_text() or "", "model.json")
    return None
