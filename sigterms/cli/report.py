"""``sigterms report``."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Context, Option

from sigterms.cli import options as shared
from sigterms.cli.destinations import check_report_out
from sigterms.cli.evaluate import evaluation_of
from sigterms.cli.opening import last_method, open_corpus
from sigterms.cli.output import say, show, show_json
from sigterms.workdir import Workdir

if TYPE_CHECKING:
    from sigterms.corpus.base import Corpus
    from sigterms.evaluation.settings import Settings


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
    from sigterms.report.numbers.findings import Findings, with_every_model
    from sigterms.report.publishing import publish
    from sigterms.report.wording import Words, headline

    folder, _, corpus = open_corpus(context, workdir)
    out = out or folder.path / "report.html"
    check_report_out(out, figures)
    evaluation = evaluation_of(corpus, with_every_model(_last_settings(folder, corpus, positive)))
    findings = Findings.of(evaluation, folder.result("resample", corpus.info.fingerprint))
    files = publish(findings, out, figures, folder.model)
    answer = " ".join(headline(findings.result, Words.of(corpus.info, findings.model.positive)))
    if as_json:
        written = {"report": str(out), "figures": list(map(str, files))}
        show_json(findings.result | {"answer": answer} | written)
    else:
        show(answer)
    for leak in findings.result["leaks"]:
        say(f"Leak check: {leak['message']}")
    say(f"Wrote {out}" + (f", and {len(files)} files in {figures}." if figures else "."))


def _last_settings(folder: Workdir, corpus: "Corpus", positive: str | None) -> "Settings":
    from sigterms.evaluation.settings import Settings
    from sigterms.reading.labels import find_class

    if not (last := folder.result("evaluate", corpus.info.fingerprint)):
        return Settings(positive=positive, method=last_method(folder, corpus))
    settings, classes = Settings.from_json(last["settings"]), corpus.info.classes
    if positive and classes[find_class(classes, positive)] != last["positive"]:
        return replace(settings, positive=positive, keep=())  # They were kept for another class.
    return settings
