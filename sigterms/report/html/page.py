"""Filling the templates. All is escaped, except the drawings and our own style and script."""

import base64
import hashlib
import platform
import re
import shlex
from datetime import date
from functools import partial
from importlib import metadata, resources
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from sigterms import __version__
from sigterms.evaluation.bootstrap import FEWEST_EVENTS
from sigterms.evaluation.metrics import Confusion
from sigterms.report.numbers.curves import FEWEST_NOTES, operating_points
from sigterms.report.numbers.findings import Findings
from sigterms.report.plots.plates import Plate
from sigterms.report.plots.rendering import inline_panels
from sigterms.report.wording import Words, headline, percent, shorten
from sigterms.writing import records

LIBRARIES = ("numpy", "scipy", "pyarrow", "matplotlib")


def page(findings: Findings, words: Words, plates: dict[str, Plate], model_file: str) -> str:
    """``model_file`` says if the work folder's model is the ``same``, ``another`` or ``none``."""
    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "percent": percent,
        "shorten": shorten,
        "number": "{:,}".format,
        "quote": shlex.quote,
        "spell": _spell,
        "in_our_words": partial(_in_our_words, words),
    }
    files = resources.files(__package__)
    style, script = (files.joinpath(f"report.{end}").read_text("utf-8") for end in ("css", "js"))
    versions = {"sigterms": __version__, "Python": platform.python_version()}
    return templates.get_template("report.html").render(
        style=Markup(style),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        words=words,
        headline=headline(findings.result, words),
        info=findings.info,
        source=findings.info.source,
        summary=findings.summary,
        result=findings.result,
        saved=findings.result["saved"],
        measured=bool(findings.scores),
        model=findings.model,
        model_file=model_file,
        terms=findings.terms,
        subgroups=findings.subgroups(),
        study=findings.resampling,
        steps=_steps(findings) if findings.has_curves else [],
        plates={name: _drawn(name, plate) for name, plate in plates.items()},
        fewest_notes=FEWEST_NOTES,
        fewest_events=FEWEST_EVENTS,
        versions=versions | {name: metadata.version(name) for name in LIBRARIES},
        today=date.today().isoformat(),
    )


def _spell(value: float, form: str = ".3f") -> str:
    """A number in a format of Python's, or as a percentage for ``.0%`` and the like."""
    text = percent(value, int(form[1])) if form.endswith("%") else format(value, form)
    return text.replace("-", "−")


def _in_our_words(words: Words, message: str) -> Markup:
    """A message meant for the terminal, with this page's word for notes, and options as code."""
    parts = message.split('"')  # Those at odd places are the user's terms.
    text = '"'.join(p if i % 2 else p.replace("notes", words.texts) for i, p in enumerate(parts))
    return Markup(re.sub(r"--[a-z]+", r"<code>\g<0></code>", str(escape(text))))


def _drawn(name: str, plate: Plate) -> dict[str, Any]:
    panels, key = inline_panels(name, plate, plate.size)
    for_phones = inline_panels(name, plate, plate.phone_size)[0] if plate.phone_size else []
    return {
        "title": plate.title,
        "panels": list(map(Markup, panels)),
        "for_phones": list(map(Markup, for_phones)),
        "key": key,
    }


def _steps(findings: Findings) -> list[dict[str, Any]]:
    """The slider's positions, from the lightest workload up, spelt as the page shows them."""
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
