"""What the comparisons with an existing score, and with the covariates alone, come to in words."""

from typing import Any

from sigterms.models.registry import WITHOUT_TEXT

_VERSUS_BASELINE = {
    "better": "{model} ranks the notes better than {other}",
    "worse": "{model} ranks the notes worse than {other}",
    "unclear": "The test notes cannot tell {model} from {other}",
}
_VERSUS_COVARIATES = {
    "better": "The notes add to the covariates",
    "worse": "The notes add nothing to the covariates, and {model} does worse with them",
    "unclear": "It is unclear whether the notes add to the covariates",
}


def conclusions(models: dict[str, Any], saved: str) -> list[str]:
    """A sentence or two for each comparison of the saved model. ``models`` are evaluate's."""
    found, ours = [], models[saved]
    if gap := ours.get("versus_baseline"):
        score = models["baseline"]
        column = score["column"]
        said = _VERSUS_BASELINE[gap["verdict"]].format(model=saved, other=column)
        said += f": {_areas(score, gap)}."
        if gap["flagged"]:
            said += (
                f" When each flags {gap['flagged']:.1%} of the notes, {saved} catches "
                f"{score['recall'] + gap['recall']:.0%} of the class, and {column} "
                f"{score['recall']:.0%}."
            )
        if missing := score["without_score"]:
            said += f" Test notes with no {column}, which are left out of this: {missing:,}."
        found.append(said)
    if gap := ours.get(f"versus_{WITHOUT_TEXT}"):
        said = _VERSUS_COVARIATES[gap["verdict"]].format(model=saved)
        found.append(f"{said}: {_areas(models[WITHOUT_TEXT], gap)}.")
    return found


def _areas(theirs: dict[str, Any], gap: dict[str, Any]) -> str:
    said = f"ROC area {theirs['roc_auc'] + gap['roc_auc']:.3f} against {theirs['roc_auc']:.3f}"
    if bounds := gap["intervals"].get("roc_auc"):
        said += f" (95% interval of the gap: {bounds[0]:+.3f} to {bounds[1]:+.3f})"
    return said
