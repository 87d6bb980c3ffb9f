"""A model as a reader sees it, and whether a reader can work out its risk by hand."""

from dataclasses import dataclass
from typing import Self

from sigterms.models.saved import SavedModel
from sigterms.report.numbers.findings import Row
from sigterms.tokens.settings import TokenizerSettings


@dataclass(frozen=True)
class Card:
    """Weights are on the scale of the calibrated log-odds, so that they need only be added up.

    ``covariates`` has a row for each of a column's levels or bands. ``unlisted`` counts the terms
    of a model of all words that are not shown.
    """

    model: SavedModel
    terms: list[Row]
    covariates: dict[str, list[Row]]
    unlisted: int

    @classmethod
    def of(cls, model: SavedModel, saved: Row) -> Self:
        """``saved`` is the model's entry in ``evaluate``'s result."""
        terms = sorted(saved["card"], key=lambda row: -row["weight"])
        return cls(model, terms, saved.get("covariates", {}), len(model.terms) - len(terms))

    @property
    def start(self) -> float:
        """The log-odds before anything is added."""
        calibration = self.model.calibration
        return calibration.slope * self.model.linear.intercept + calibration.intercept

    @property
    def length_weight(self) -> float:
        return self.model.calibration.slope * self.model.linear.length_weight

    @property
    def heaviest(self) -> float:
        rows = [*self.terms, *(row for own in self.covariates.values() for row in own)]
        return max((abs(row["weight"]) for row in rows), default=0) or 1

    @property
    def obstacle(self) -> str | None:
        """Why the model cannot be scored by hand, if that is so."""
        if self.unlisted:
            return "it has too many terms to list"
        if self.model.linear.terms.weighting.norm != "none":
            return "each term’s value depends on all the other terms"
        return reading_obstacle(self.model.tokenizer)


def reading_obstacle(tokenizer: TokenizerSettings) -> str | None:
    """Why a reader cannot find a note's terms as the tokeniser does, if that is so."""
    if tokenizer.negation:
        return "it reads negation, so that a word that is denied is another term"
    if tokenizer.keep_sections or tokenizer.drop_sections:
        return "it reads only some sections, which it finds by their headings"
    return None


def patterns_of(terms: list[Row]) -> str:
    """The words, phrases and families that a card's terms match, joined by commas."""
    return ",".join(text for row in terms for text in row.get("members") or [row["term"]])
