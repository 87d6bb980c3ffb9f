"""The body of the pipeline: one script, with the model and the tokeniser's rules as parameters."""

import unicodedata
from bisect import bisect_left
from functools import cache
from importlib.resources import files
from itertools import groupby
from typing import Any

import numpy as np

from sigterms.errors import SigtermsError
from sigterms.models import status
from sigterms.models.linear import DECIMALS
from sigterms.models.saved import SavedModel
from sigterms.reading.labels import MISSING, key_among, yes_of
from sigterms.tokens import markup, unicode
from sigterms.tokens.lexicon import has_letter
from sigterms.tokens.patterns import STAR, members_of
from sigterms.tokens.words import LONGEST_MARKER

Json = dict[str, Any]

FIELD = "sigterms"
TYPES = {"risk": "double", "flag": "boolean", "status": "keyword", "model_id": "keyword"}
MAPPING = {"properties": {FIELD: {"properties": {k: {"type": v} for k, v in TYPES.items()}}}}
UNSUPPORTED = "unsupported"
DESCRIPTION = "Made by sigterms deploy: "

_KIND_LETTERS = {unicode.SPACE: "  ", unicode.PUNCTUATION: "..", unicode.MARK: "mm"}
_KIND_LETTERS |= {unicode.WORD: "1a", unicode.PAIRED: "pP"}
_YES_AND_NO = ("1", "1.0", "yes", "y", "true", "t", "0", "0.0", "no", "n", "false", "f")
_EMOJI = range(0x1F300, 0x1FB00)
_KNOWN_POINTS = 0x20000


def pipeline_of(model: SavedModel, text_fields: list[str]) -> Json:
    """What ``PUT _ingest/pipeline`` takes. Whatever goes wrong in it, the document is written."""
    settings = model.tokenizer
    for option in "negation", "keep_sections", "drop_sections":
        if getattr(settings, option):
            raise SigtermsError(
                f"The model's notes were indexed with --{option.replace('_', '-')}, which a "
                "pipeline cannot follow exactly. Index and evaluate without it, or score the "
                "index with sigterms predict, which takes its URL."
            )
    script = {
        "tag": FIELD,
        "lang": "painless",
        "source": files(__package__).joinpath("score.painless").read_text(encoding="utf-8"),
        "params": {"text_fields": text_fields, "model": _model(model), "rules": _rules()},
    }
    unsupported = dict.fromkeys(TYPES) | {"status": UNSUPPORTED, "model_id": model.id}
    return {
        "description": f"{DESCRIPTION}the risks of the model {model.id}",
        "processors": [{"script": script}],
        "on_failure": [{"set": {"field": FIELD, "value": unsupported}}],
    }


def is_ours(pipeline: Json) -> bool:
    """Whether ``deploy`` made a pipeline, and nobody has since added a step to it."""
    tags = [step.get("script", {}).get("tag") for step in pipeline.get("processors", [])]
    return str(pipeline.get("description")).startswith(DESCRIPTION) and tags == [FIELD]


def _model(model: SavedModel) -> Json:
    formula = model.formula()
    entries = [entry for entry in formula["terms"] if "covariate" not in entry]
    exact: dict[str, list[int]] = {}
    prefixes: dict[str, list[int]] = {}
    for place, term in enumerate(model.terms):
        for member in dict.fromkeys(members_of(term)):
            table = prefixes if member.endswith(STAR) else exact
            table.setdefault(member.removesuffix(STAR), []).append(place)
    return {
        "id": model.id,
        "phrases": model.tokenizer.phrases,
        **{key: formula[key] for key in ("weighting", "calibration", "intercept", "length_weight")},
        "exact": exact,
        "prefixes": prefixes,
        # Java measures a string in UTF-16.
        "prefix_lengths": sorted({len(prefix.encode("utf-16-le")) // 2 for prefix in prefixes}),
        "weights": [entry["weight"] for entry in entries],
        "scales": [entry["scale"] for entry in entries],
        "covariates": [_respelled(entry) for entry in formula["terms"] if "covariate" in entry],
        "familiar": dict.fromkeys(model.counter.familiar, True),
        "least_share": model.least_familiar_share,
        "rounding": 10.0**DECIMALS,
        "least_flagged_score": _least_flagged_score(model),
    }


def _respelled(covariate: Json) -> Json:
    """Levels that say yes and no, with the other usual ways to say so."""
    effects = covariate.get("levels", {})
    if not yes_of(levels := list(effects)):
        return covariate
    keys = {word: key_among(word, levels) for word in _YES_AND_NO}
    return covariate | {
        "levels": {w: effects[k] for w, k in keys.items() if k in effects} | effects
    }


def _least_flagged_score(model: SavedModel) -> float:
    """Flags go by the score: a risk at the threshold may differ in its last bit in Java."""

    def is_flagged(steps: int) -> bool:
        return model.calibration.risks(np.array([steps / 10.0**DECIMALS]))[0] >= model.threshold

    steps = range(-(2**61), 2**61)
    return (steps.start + bisect_left(steps, True, key=is_flagged)) / 10.0**DECIMALS


@cache
def _rules() -> Json:
    """All that the script takes from the tokeniser and the readers, so that none has a twin."""
    characters = list(map(chr, range(_KNOWN_POINTS)))
    kinds = [*map(_kind_letter, characters), "?"]
    runs = [(kind, next(run)) for kind, run in groupby(range(len(kinds)), kinds.__getitem__)]
    return {
        "kinds": "".join(kind for kind, _ in runs),
        "kind_starts": [start for _, start in runs],
        "spaces": "".join(filter(str.isspace, characters)),
        "longest_marker": LONGEST_MARKER,
        "entities": markup.ENTITIES,
        "html_tags": [*markup.UNCLOSED_TAGS, *markup.TAGS_WITH_ATTRIBUTES],
        "inline_tags": list(markup.INLINE_TAGS),
        "rtf_controls": list(markup.RTF_CONTROLS),
        "no_text": sorted(status.NO_TEXT),
        "around_no_text": status.AROUND_NO_TEXT,
        "fewest_words": status.FEWEST_WORDS,
        "blank_levels": sorted({*MISSING, "unknown"}),
        "blank_numbers": sorted({*MISSING, "unknown", "none", "missing", "-"}),
    }


def _kind_letter(character: str) -> str:
    """As the script spells it, with ``i`` for invisible and ``?`` for one that Python lacks."""
    if unicode.INVISIBLE.match(character):
        return "i"
    if unicodedata.category(character) in ("Cn", "Cs") and ord(character) not in _EMOJI:
        return "?"
    return _KIND_LETTERS[unicode.kind_of(character)][has_letter(character)]
