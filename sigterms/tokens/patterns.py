"""Terms that stand for several: a family, such as ``hosp*``, and a concept.

Each is a string, its name, so that a list of a model's terms may hold them beside plain words.
"""

from collections.abc import Iterable, Sequence
from typing import Any, Self

from sigterms.tokens.context import NEGATED

STAR = "*"


class Family(str):
    """Every single word that starts with a prefix. ``forms`` are some of them, to show."""

    forms: list[str]

    def __new__(cls, name: str, forms: Iterable[str] = ()) -> Self:
        family = super().__new__(cls, name)
        family.forms = list(forms)
        return family


class Concept(str):
    """Every term that one of the ``members`` matches. They are words, families and phrases."""

    members: list[str]

    def __new__(cls, name: str, members: Iterable[str] = ()) -> Self:
        concept = super().__new__(cls, name)
        concept.members = list(members)
        return concept


def members_of(term: str) -> Sequence[str]:
    """The words, phrases and families that a model's term counts."""
    return term.members if isinstance(term, Concept) else [term]


def shown_with(term: str) -> dict[str, Any]:
    """What a reader needs beside a term's name: a family's forms, or a concept's members."""
    return vars(term) if isinstance(term, Family | Concept) else {}


class Patterns:
    """Some words, phrases and families, each once, to look terms up in."""

    def __init__(self, patterns: Iterable[str]) -> None:
        self.places = {pattern: place for place, pattern in enumerate(dict.fromkeys(patterns))}
        self.prefixes = [pattern[:-1] for pattern in self.places if pattern.endswith(STAR)]
        self._lengths = sorted(set(map(len, self.prefixes)), reverse=True)

    def __len__(self) -> int:
        return len(self.places)

    def matching(self, term: str) -> list[int]:
        """The places of those that count a term, or all of a family, the narrowest first.

        No family has a phrase, and only a negated family has a negated word.
        """
        names = [term]
        if " " not in term:
            sign = len(NEGATED) if term.startswith(NEGATED) else 0
            longest = len(term) - 2 if term.endswith(STAR) else len(term)
            names += [term[:n] + STAR for n in self._lengths if sign < n <= longest]
        return [self.places[name] for name in names if name in self.places]
