"""``model.json``. docs/formats.md describes it well enough to score a note in another language."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from sigterms.errors import SigtermsError, check_format
from sigterms.features.base import Block
from sigterms.features.covariates import Bands, Covariate, Levels
from sigterms.features.length import Length
from sigterms.features.terms import Terms, Weighting
from sigterms.models.calibration import Calibration
from sigterms.models.linear import LinearModel
from sigterms.models.saved import SavedModel
from sigterms.models.shapes import Each, Optional, misfit
from sigterms.tokens.context import is_term
from sigterms.tokens.patterns import STAR, Concept, Family, term_of
from sigterms.tokens.settings import TokenizerSettings
from sigterms.writing import write_text

FORMAT = 2

_PROFILE_SHAPE = {
    "signals": [
        {"kind": ("term", "covariate", "other"), "name": str, "level": str, "notes": int}
        | dict.fromkeys(("share", "mean_score", "design_effect"), float)
        | {"other_estimate": Optional(float)}
    ],
    "median_length": float,
    "familiar": {"words": str, "least_share": float},
    "digests": str,
}
_LABEL_RULE_SHAPE = {"classes": [str], "column": str, "listed": [str], "wording": Each(str)}
FIGURES = (
    *("roc_auc", "average_precision", "flagged", "precision", "recall", "specificity"),
    *("prevalence", "mean_risk", "brier", "calibration_slope", "calibration_intercept"),
)
"""Those of ``tested`` that new notes are compared with."""
_TESTED_SHAPE = {"intervals": Each([float])} | dict.fromkeys(FIGURES, Optional(float))
_SHAPE: dict[str, Any] = {
    "model": str,
    "positive": str,
    "negative": str,
    "labels": Optional(list),
    "about": {
        "training_notes": Optional(int),
        "prevalence": Optional(float),
        "training_flagged": Optional(float),
        "held_out_roc_auc": Optional(float),
        "held_out": Optional(Each(float)),
        "cutoff": Optional(Each(float)),
        "label_rule": Optional(_LABEL_RULE_SHAPE),
    },
    "settings": Optional({"weight": Optional(float)}),
    "tested": Optional(_TESTED_SHAPE),
    "profile": Optional(_PROFILE_SHAPE),
    "columns": {"text": str, "id": str, "label": Optional(str), "group": Optional(str)},
    "tokenizer": {
        "phrases": bool,
        "negation": bool,
        "keep_sections": [str],
        "drop_sections": [str],
        "rules": Optional(int),
    },
    "weighting": {
        "frequency": ("count", "presence", "log", "bm25"),
        "norm": ("none", "l1", "l2"),
        "k1": float,
        "b": float,
        "average_length": float,
    },
    "calibration": {"slope": float, "intercept": float},
    "threshold": float,
    "intercept": float,
    "length_weight": float,
    "terms": [dict],
}
# An entry of "terms" is known by one of its keys.
_ENTRY_SHAPES: dict[str, Any] = {
    "concept": {"concept": str, "members": [str], "weight": float, "scale": float},
    "prefix": {"prefix": str, "forms": Optional([str]), "weight": float, "scale": float},
    "term": {"term": str, "weight": float, "scale": float},
    "cuts": {"covariate": str, "cuts": [float], "weights": [float], "blank": float},
    "levels": {"covariate": str, "levels": Each(float), "other": float, "blank": float},
}


class _DamageError(Exception):
    """What is wrong with a file's content."""


def model_text(model: SavedModel) -> str:
    """The file's content, with one term on each line."""
    head = {
        "format": FORMAT,
        "id": model.id,
        "model": model.name,
        "positive": model.positive,
        "negative": model.negative,
        "labels": model.labels,
        "about": model.about,
        "settings": model.settings,
        "tested": model.tested,
        "profile": model.profile,
        "columns": model.columns,
        **model.formula(),
    }
    encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode
    terms = ",\n".join(f"  {encode(entry)}" for entry in head.pop("terms"))
    fields = "".join(f' "{k}": {encode(v)},\n' for k, v in head.items() if v is not None)
    return f'{{\n{fields} "terms": [\n{terms}\n ]\n}}\n'


def save_model(model: SavedModel, path: Path | str) -> None:
    write_text(Path(path), model_text(model))


def load_model(path: Path | str) -> SavedModel:
    """Open a ``model.json``, or the one in a work folder. It is ready for ``predict_proba``."""
    path = Path(path)
    if path.is_dir():
        path /= "model.json"
    if not path.exists():
        raise SigtermsError(f"There is no model at {path}. sigterms evaluate saves one.")
    return parse_model(path.read_bytes(), str(path))


def parse_model(text: bytes | str, name: str) -> SavedModel:
    """The model in a file's content. ``name`` is what a message calls the file."""
    try:
        content = _parse(text)
        check_format(name, content.get("format"), FORMAT)
        return _model(content)
    except _DamageError as cause:
        raise SigtermsError(
            f"{name} is damaged, or not a sigterms model: {cause}. "
            "Restore it, or run sigterms evaluate again."
        ) from None


def _parse(text: bytes | str) -> dict[str, Any]:
    try:
        content = json.loads(text)
        json.dumps(content, ensure_ascii=False).encode()  # An escape can spell half a character.
    except (ValueError, RecursionError):
        content = None
    _require(isinstance(content, dict), "it is not a whole JSON object")
    return content


def _model(content: dict[str, Any]) -> SavedModel:
    _check_shape(content, _SHAPE)
    for place, entry in enumerate(content["terms"]):
        kind = next((key for key in _ENTRY_SHAPES if key in entry), "term")
        _check_shape(entry, _ENTRY_SHAPES[kind], f"terms.{place}")
    tokenizer = TokenizerSettings.from_json(content["tokenizer"])
    terms = [term_of(entry) for entry in content["terms"] if "covariate" not in entry]
    calibration = Calibration(
        *(float(content["calibration"][key]) for key in _SHAPE["calibration"])
    )
    labels = content.get("labels")
    _require(len(set(terms)) == len(terms), "a term is repeated")
    _require(
        all(_is_countable(t, tokenizer) for t in terms),
        "a term is not one that the tokeniser gives",
    )
    _require(0 <= content["threshold"] <= 1, "its threshold is not from 0 to 1")
    _require(calibration.slope > 0, "its calibration is out of range")
    _require(
        labels is None or (len(labels) == 2 and all(map(np.isscalar, labels))),
        "its labels are not two",
    )
    intervals = (content.get("tested") or {}).get("intervals", {}).values()
    _require(all(len(bounds) == 2 for bounds in intervals), "an interval lacks a bound")
    for signal in (content.get("profile") or {}).get("signals", ()):
        in_range = 0 <= signal["share"] <= 1 and min(signal["notes"], signal["design_effect"]) >= 1
        _require(in_range, "its profile is out of range")
    return SavedModel(
        name=content["model"],
        positive=content["positive"],
        negative=content["negative"],
        tokenizer=tokenizer,
        terms=terms,
        linear=_linear(content),
        calibration=calibration,
        threshold=float(content["threshold"]),
        columns={role: name for role, name in content["columns"].items() if name is not None},
        about=content["about"],
        labels=labels,
        settings=content.get("settings") or {},
        tested=content.get("tested"),
        profile=content.get("profile"),
        id_in_file=content.get("id"),
    )


def _is_countable(term: str, tokenizer: TokenizerSettings) -> bool:
    if isinstance(term, Concept):
        members = (Family(m) if m.endswith(STAR) else m for m in term.members)
        return bool(term.members) and all(_is_countable(member, tokenizer) for member in members)
    word = term.removesuffix(STAR) if isinstance(term, Family) and " " not in term else term
    return STAR not in word and is_term(word, tokenizer)


def _linear(content: dict[str, Any]) -> LinearModel:
    frequency, norm, *numbers = (content["weighting"][key] for key in _SHAPE["weighting"])
    weighting = Weighting(frequency, norm, *map(float, numbers))
    in_range = weighting.average_length > 0 and weighting.k1 >= 0 and 0 <= weighting.b <= 1
    _require(in_range, "its weighting is out of range")
    entries = [entry for entry in content["terms"] if "covariate" not in entry]
    terms = Terms(weighting, np.array([entry["scale"] for entry in entries], float))
    _require((terms.scales >= 0).all(), "a term's scale is below 0")
    weights = [entry["weight"] for entry in entries]
    others: list[Block] = []
    if content["length_weight"]:
        others.append(Length(weighting.average_length))
        weights.append(content["length_weight"])
    for table, effects in map(_covariate, (e for e in content["terms"] if "covariate" in e)):
        others.append(table)
        weights += effects
    _require(len({block.label for block in others}) == len(others), "a covariate is repeated")
    columns = np.arange(terms.width)
    return LinearModel(
        columns, terms, tuple(others), np.array(weights, float), float(content["intercept"])
    )


def _covariate(entry: dict[str, Any]) -> tuple[Covariate, list[float]]:
    """A table with one feature for each row, and the rows' effects."""
    name = entry["covariate"]
    _require("term" not in entry, "a covariate is a term too")
    if "cuts" not in entry:
        effects = [*entry["levels"].values(), entry["other"], entry["blank"]]
        return Levels(name, np.eye(len(effects)), tuple(entry["levels"])), effects
    cuts, effects = np.array(entry["cuts"], float), [*entry["weights"], entry["blank"]]
    in_order = (np.diff(cuts) > 0).all() and len(effects) == len(cuts) + 2
    _require(in_order, f"the bands of {name!r} do not match their weights")
    return Bands(name, np.eye(len(effects)), cuts), effects


def _check_shape(value: Any, shape: Any, name: str = "") -> None:
    place = misfit(value, shape)
    _require(place is None, f"{name}{place} is missing or wrong".lstrip("."))


def _require(holds: Any, cause: str) -> None:
    if not holds:
        raise _DamageError(cause)
