"""``model.json``. docs/formats.md describes it well enough to score a note in another language."""

import json
import math
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from sigterms.errors import SigtermsError, check_format
from sigterms.models.calibration import Calibration
from sigterms.models.linear import LinearModel
from sigterms.models.saved import SavedModel
from sigterms.models.weighting import Weighting
from sigterms.tokens.context import is_term
from sigterms.tokens.settings import TokenizerSettings
from sigterms.writing import write_text

FORMAT = 1

_SHAPE = {
    "model": str,
    "positive": str,
    "negative": str,
    "about": dict,
    "columns": {"text": str, "id": str},
    "tokenizer": {
        "phrases": bool,
        "negation": bool,
        "keep_sections": [str],
        "drop_sections": [str],
    },
    "weighting": {
        "frequency": ("count", "log", "bm25"),
        "norm": ("none", "l1", "l2"),
        "k1": float,
        "b": float,
        "average_length": float,
    },
    "calibration": {"slope": float, "intercept": float},
    "threshold": float,
    "intercept": float,
    "length_weight": float,
    "terms": [{"term": str, "weight": float, "scale": float}],
}


def model_text(model: SavedModel) -> str:
    """The file's content, with one term on each line."""
    linear = model.linear
    head = {
        "format": FORMAT,
        "model": model.name,
        "positive": model.positive,
        "negative": model.negative,
        "about": model.about,
        "columns": model.columns,
        "tokenizer": model.tokenizer.as_json(),
        "weighting": asdict(linear.weighting),
        "calibration": asdict(model.calibration),
        "threshold": model.threshold,
        "intercept": linear.intercept,
        "length_weight": linear.length_weight,
    }
    encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode
    scales = np.ones(len(model.terms)) if linear.scales is None else linear.scales
    terms = ",\n".join(
        "  " + encode({"term": term, "weight": weight, "scale": scale})
        for term, weight, scale in zip(model.terms, linear.weights, scales, strict=True)
    )
    fields = "".join(f' "{key}": {encode(value)},\n' for key, value in head.items())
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
    try:
        content = dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError, RecursionError):
        raise _damaged(path, "it is not a whole JSON object") from None
    check_format(str(path), content.get("format"), FORMAT)
    if (place := _misfit(content, _SHAPE)) is not None:
        raise _damaged(path, f"{place.lstrip('.')} is missing or wrong")
    known = {key: content[key] for key in _SHAPE}
    for part in "columns", "weighting", "calibration":
        known[part] = {key: known[part][key] for key in _SHAPE[part]}  # type: ignore[attr-defined]
    terms = [row["term"] for row in known["terms"]]
    weights, scales = (
        np.array([row[k] for row in known["terms"]], float) for k in ("weight", "scale")
    )
    weighting = Weighting(**known["weighting"])
    tokenizer = TokenizerSettings.from_json(known["tokenizer"])
    for cause, holds in {
        "a term is repeated": len(set(terms)) == len(terms),
        "a term is not one that the tokeniser gives": all(is_term(t, tokenizer) for t in terms),
        "its threshold is not from 0 to 1": 0 <= known["threshold"] <= 1,
        "its weighting is out of range": weighting.average_length > 0
        and weighting.k1 >= 0
        and 0 <= weighting.b <= 1,
    }.items():
        if not holds:
            raise _damaged(path, cause)
    columns, intercept = np.arange(len(terms)), known["intercept"]
    return SavedModel(
        name=known["model"],
        positive=known["positive"],
        negative=known["negative"],
        tokenizer=tokenizer,
        terms=terms,
        linear=LinearModel(columns, weights, intercept, weighting, scales, known["length_weight"]),
        calibration=Calibration(**known["calibration"]),
        threshold=known["threshold"],
        columns=known["columns"],
        about=known["about"],
    )


def _damaged(path: Path, cause: str) -> SigtermsError:
    return SigtermsError(
        f"{path} is damaged, or not a sigterms model: {cause}. "
        "Restore it, or run sigterms evaluate again."
    )


def _misfit(value: Any, shape: Any) -> str | None:
    """Where, if anywhere, a value departs from its shape."""
    if isinstance(shape, dict) and isinstance(value, dict):
        parts = [(key, value.get(key), part) for key, part in shape.items()]
    elif isinstance(shape, list) and isinstance(value, list):
        parts = [(place, item, shape[0]) for place, item in enumerate(value)]
    elif shape is float:
        return None if type(value) in (int, float) and abs(value) < math.inf else ""
    else:
        return None if type(value) is shape or (type(shape) is tuple and value in shape) else ""
    for key, item, part in parts:
        if (place := _misfit(item, part)) is not None:
            return f".{key}{place}"
    return None
