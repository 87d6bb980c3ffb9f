"""Filling the templates from plain results. All is escaped, but our drawings, style and script."""

import base64
import hashlib
import platform
import re
from datetime import date
from functools import partial
from html import escape
from importlib import metadata, resources
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from sigterms import __version__
from sigterms.evaluation.intervals import FEWEST_EVENTS
from sigterms.evaluation.metrics import Confusion
from sigterms.models.saved import SavedModel
from sigterms.report.charts.chart import key_of
from sigterms.report.charts.svg import drawing, swatch
from sigterms.report.figures import PHONE, Figure, period_figures, risk_figures, words_of
from sigterms.report.numbers.card import Card, patterns_of, reading_obstacle
from sigterms.report.numbers.curves import FEWEST_NOTES, can_pool, operating_points
from sigterms.report.numbers.findings import (
    PERIOD,
    Findings,
    evaluate_options,
    index_options,
    subgroup_tables,
)
from sigterms.report.wording import VERDICTS, Words, headline, percent, shorten
from sigterms.writing import records

LIBRARIES = ("numpy", "scipy", "pyarrow")


def report_page(findings: Findings, figures: dict[str, Figure], saved_id: str | None) -> str:
    """``saved_id`` is that of the model in the work folder, which may be another."""
    result, words = findings.result, words_of(findings)
    versions = {"sigterms": __version__, "Python": platform.python_version()}
    return _render(
        "report.html",
        words,
        figures,
        synthetic=findings.info.synthetic,
        headline=headline(result, words),
        info=findings.info,
        source=findings.info.source,
        summary=findings.summary,
        result=result,
        saved=result["saved"],
        measured=result["saved"]["roc_auc"] is not None,
        card=Card.of(findings.model, result["saved"]),
        saved_id=saved_id,
        terms=findings.terms,
        subgroups=subgroup_tables(result.get("subgroups", {}), result["saved"]["roc_auc"]),
        study=findings.resampling,
        steps=_steps(findings) if can_pool(findings.truth) else [],
        index_options=index_options(findings.info),
        evaluate_options=evaluate_options(result),
        versions=versions | {name: metadata.version(name) for name in LIBRARIES},
    )


def validation_page(
    result: dict[str, Any], model: SavedModel, truth: np.ndarray | None, risks: np.ndarray
) -> str:
    """``result`` is what ``validate --json`` prints. ``truth`` goes with ``risks``, if known."""
    source = {"columns": model.columns, "label_rule": model.about.get("label_rule")}
    words = Words.of(source, [model.negative, model.positive], model.positive)
    verdict, overall, periods = result["verdict"], result["figures"], result.get("periods", [])
    figures = period_figures(periods, overall)
    if truth is not None and overall:
        figures |= risk_figures(truth, risks, model.threshold, words)
    subgroups = result.get("subgroups", {}) | ({PERIOD: periods} if periods else {})
    return _render(
        "validation.html",
        words,
        figures,
        synthetic=result["synthetic"],
        headline=(VERDICTS[verdict["kind"]], words.reword(verdict["reason"])),
        result=result,
        subgroups=subgroup_tables(subgroups, overall and overall["roc_auc"]),
    )


def _render(template: str, words: Words, figures: dict[str, Figure], **content: Any) -> str:
    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        optimized=False,  # Optimising takes longer than rendering once.
    )
    templates.filters |= {
        "percent": percent,
        "shorten": shorten,
        "number": "{:,}".format,
        "formatted": _formatted,
        "as_html": partial(_as_html, words),
        "drawing": drawing,
        "swatch": swatch,
        "key": key_of,
        "patterns": patterns_of,
        "reading_obstacle": reading_obstacle,
    }
    templates.globals |= {
        "words": words,
        "phone_size": PHONE,
        "period": PERIOD,
        "fewest_notes": FEWEST_NOTES,
        "fewest_events": FEWEST_EVENTS,
    }
    folder = resources.files(__package__) / "templates"
    style, script = ((folder / name).read_text("utf-8") for name in ("report.css", "report.js"))
    return templates.get_template(template).render(
        content,
        figures=figures,
        style=style,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        today=date.today().isoformat(),
    )


def _formatted(value: float, form: str = ".3f") -> str:
    """A number in a format of Python's, or as a percentage for ``.0%`` and the like."""
    text = percent(value, int(form[1])) if form.endswith("%") else format(value, form)
    return text.replace("-", "−")


def _as_html(words: Words, message: str) -> str:
    """A message meant for the terminal, escaped, in this page's words and with options as code."""
    return re.sub(r"--[a-z][a-z-]+", r"<code>\g<0></code>", escape(words.reword(message)))


def _steps(findings: Findings) -> list[dict[str, Any]]:
    """The slider's positions, from the lightest workload up, written as the page shows them."""
    cutoff, steps = findings.model.threshold, []
    for point in records(operating_points(findings.truth, findings.risks, cutoff)):
        threshold = point.pop("threshold")
        counted = Confusion(**point)
        digits = 3 if threshold == cutoff and cutoff < 0.99 else 6
        steps.append(
            {name: f"{count:,}" for name, count in point.items()}
            | {
                "threshold": f"{100 * threshold:.{digits}g}%",
                "is_cutoff": threshold == cutoff,
                "flagged": percent(counted.flagged()),
                "recall": percent(counted.sensitivity()),
                "precision": percent(counted.precision()) if counted.flagged() else "–",
                "false_alarms": percent(1 - counted.specificity()),
                "per_catch": f"{1 / counted.precision():.1f}" if counted.tp else "–",
            }
        )
    return steps
