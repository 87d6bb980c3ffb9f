"""What to do with a model, from its figures on new notes.

A change counts if it is beyond chance, by its 95% interval, and large enough to matter.
"""

import math
from typing import Any

from sigterms.monitoring.drift import FLAGGED

AREA_LOST = 0.03
USELESS_AREA = 0.6
"""A model that may be no better than chance, and is surely below this, is of no use."""
MEAN_RISK_RATIOS, SLOPES = (0.9, 1.1), (0.8, 1.25)
AMPLE_EVENTS = 100
TITLES = {
    "holds": "The model holds.",
    "recalibrate": "Recalibrate the model.",
    "train_again": "Train the model again.",
    "unknown": "These notes give no verdict.",
}


def verdict(result: dict[str, Any]) -> tuple[str, str]:
    """One of ``TITLES``, and the reason, for what ``validate`` has found."""
    figures, expected, drift = result["figures"], result["expected"], result["drift"]
    if (result["training_notes"] or {}).get("found"):
        return "unknown", (
            f"About {result['training_notes']['share']:.0%} of them are the training notes that "
            "the model learnt from, which flatter it. Validate on notes that it has not seen."
        )
    if result["unfamiliar"] > result["scored"]:
        return "train_again", "Most of these notes are nothing like its training notes."
    if not result["scored"]:
        return "unknown", "None of them has words to score."
    if not figures:
        changed = " They have drifted, so label them soon." * bool(drift["found"])
        return "unknown", f"No note that was scored has a label, so nothing was measured.{changed}"
    if figures["too_few_events"]:
        return "unknown", figures["warning"]

    area, (low, high) = figures["roc_auc"], figures["intervals"]["roc_auc"]
    ranking = f"Its ROC area is {area:.2f} (95% interval {low:.2f} to {high:.2f})"
    if expected.get("roc_auc") is not None:
        ranking += f", where {expected['roc_auc']:.2f} was expected"
    if _ranks_worse(figures, expected) or (low <= 0.5 and high < USELESS_AREA):
        return "train_again", f"{ranking}. Recalibration cannot mend a ranking."
    if figures["warning"]:
        return "unknown", f"{figures['warning']} More notes would tell."
    if fault := _miscalibration(figures, result["prevalence"], drift):
        terms = " Its terms have drifted too: a new model may do better." * bool(drift["terms"])
        return "recalibrate", f"{fault} {ranking}.{terms}"
    events = result["events"]
    doubt = f" With {events} events, only a large change would show." * (events < AMPLE_EVENTS)
    doubt += " The notes have drifted, so far without harm." * bool(drift["found"])
    return "holds", f"{ranking}. {_mean_risk(figures, result['prevalence'])}{doubt}"


def _ranks_worse(figures: dict[str, Any], expected: dict[str, Any]) -> bool:
    """A small test set can be lucky, so the held-out training notes must have done better too."""
    area, tested = figures["roc_auc"], expected.get("roc_auc")
    if tested is None:
        return False
    bounds = expected["intervals"].get("roc_auc") or [tested]
    chance = math.hypot(figures["intervals"]["roc_auc"][1] - area, tested - bounds[0])
    lowest = min(tested, expected.get("held_out_roc_auc") or tested)
    return tested - area > chance and lowest - area > AREA_LOST


def _miscalibration(figures: dict[str, Any], prevalence: float, drift: dict[str, Any]) -> str:
    def excludes(name: str, value: float) -> bool:
        low, high = figures["intervals"].get(name, (value, value))
        return not low <= value <= high

    ratio, slope = figures["mean_risk"] / prevalence, figures.get("calibration_slope", 1)
    if excludes("calibration_intercept", 0) and not _within(ratio, MEAN_RISK_RATIOS):
        return _mean_risk(figures, prevalence)
    if excludes("calibration_slope", 1) and not _within(slope, SLOPES):
        spread = "extreme" if slope < 1 else "close together"
        return f"Its risks are too {spread}: the calibration slope is {slope:.2f}, not 1."
    if any(row["what"] == FLAGGED.name for row in drift["other"]):
        return "It flags {flagged:.0%} of the notes, not {expected_flagged:.0%}.".format_map(drift)
    return ""


def _mean_risk(figures: dict[str, Any], prevalence: float) -> str:
    return f"Its mean risk is {figures['mean_risk']:.1%}, and the true rate {prevalence:.1%}."


def _within(value: float, bounds: tuple[float, float]) -> bool:
    return bounds[0] <= value <= bounds[1]
