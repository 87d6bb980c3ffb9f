"""A model as a reader sees it, from the content of its ``model.json``."""

from dataclasses import dataclass
from itertools import groupby
from typing import Any, Self

import numpy as np

from sigterms.models.logistic import sigmoid

Row = dict[str, Any]


@dataclass(frozen=True)
class Card:
    """Every number is on the scale of the sum: whole points, or else calibrated log-odds.

    ``terms`` have a ``name`` and a ``weight``. ``covariates`` give each column's choices, with
    what each adds. ``unlisted`` counts the terms of a model of all words that are not shown.
    """

    model: Row
    terms: list[Row]
    covariates: dict[str, list[tuple[str, float]]]
    unlisted: int

    @classmethod
    def of(cls, model: Row, listed: list[Row]) -> Self:
        """``listed`` is the ``card`` of ``evaluate``'s saved model: the terms that may be shown."""
        slope = 1 if model["model"] == "points" else model["calibration"]["slope"]
        shares = {row["term"]: row for row in listed if "term" in row}
        entries = [entry for entry in model["terms"] if "covariate" not in entry]
        terms = [
            shares[name]
            | entry
            | {"name": name, "weight": slope * entry["weight"] * entry["scale"]}
            for entry in entries
            if (name := _name(entry)) in shares
        ]
        covariates = {
            entry["covariate"]: [(choice, slope * weight) for choice, weight in _choices(entry)]
            for entry in model["terms"]
            if "covariate" in entry
        }
        terms.sort(key=lambda row: -row["weight"])
        return cls(model, terms, covariates, len(entries) - len(terms))

    @property
    def is_points(self) -> bool:
        return bool(self.model["model"] == "points")

    @property
    def start(self) -> float:
        """The log-odds before anything is added."""
        calibration = self.model["calibration"]
        return float(calibration["slope"] * self.model["intercept"] + calibration["intercept"])

    @property
    def length_weight(self) -> float:
        return float(self.model["calibration"]["slope"] * self.model["length_weight"])

    @property
    def heaviest(self) -> float:
        weights = [row["weight"] for row in self.terms]
        weights += [weight for choices in self.covariates.values() for _, weight in choices]
        return max(map(abs, weights), default=0) or 1

    @property
    def obstacle(self) -> str | None:
        """Why a reader cannot work out the model's risk by hand, if that is so."""
        tokenizer = self.model["tokenizer"]
        if self.unlisted:
            return "it has too many terms to list"
        if self.model["weighting"]["norm"] != "none":
            return "each term’s value depends on all the other terms"
        if tokenizer["negation"]:
            return "it reads negation, so that a word that is denied is another term"
        if tokenizer["keep_sections"] or tokenizer["drop_sections"]:
            return "it reads only some sections, which it finds by their headings"
        return None

    @property
    def has_families(self) -> bool:
        return any(text.endswith("*") for row in self.terms for text in _spellings(row))

    @property
    def has_phrases(self) -> bool:
        return any(" " in text for row in self.terms for text in _spellings(row))

    def risks_by_total(self) -> list[Row]:
        """For a points card: each total that can occur, its risk, and whether it is flagged."""
        options = [{0, round(row["weight"])} for row in self.terms]
        options += [{round(points) for _, points in own} for own in self.covariates.values()]
        totals = {0}
        for points in options:
            totals = {total + added for total in totals for added in points}
        slope = self.model["calibration"]["slope"]
        risks = sigmoid(self.start + slope * np.array(sorted(totals)))
        return [
            {"total": total, "risk": risk, "flag": risk >= self.model["threshold"]}
            for total, risk in zip(sorted(totals), risks.tolist(), strict=True)
        ]


def _name(entry: Row) -> str:
    return f"{entry['prefix']}*" if "prefix" in entry else entry.get("concept") or entry["term"]


def _spellings(row: Row) -> list[str]:
    return row["members"] if "concept" in row else [row["name"]]


def _choices(entry: Row) -> list[tuple[str, float]]:
    """A covariate's levels or bands, in words. Neighbouring bands of one weight are one."""
    if "levels" in entry:
        others = [("anything else", entry["other"]), ("blank", entry["blank"])]
        return [*entry["levels"].items(), *others]
    edges = [None, *(f"{cut:.12g}".replace("-", "−") for cut in entry["cuts"]), None]
    choices, first = [], 0
    for weight, bands in groupby(entry["weights"]):
        last = first + len(list(bands))
        choices.append((_band(edges[first], edges[last]), weight))
        first = last
    return [*choices, ("blank", entry["blank"])]


def _band(low: str | None, high: str | None) -> str:
    if low and high:
        return f"{low} to under {high}"
    return f"{low} or more" if low else f"under {high}" if high else "any number"
