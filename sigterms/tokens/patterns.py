"""Terms that stand for several: a family, such as ``hosp*``, and a concept.

Each is a string, its name, so that a list of a model's terms may hold them beside plain words.
"""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from typing import Any, Self

from sigterms.errors import SigtermsError
from sigterms.tokens.batches import from_python
from sigterms.tokens.context import NEGATED
from sigterms.tokens.lexicon import FIRST_WORD, Lexicon
from sigterms.tokens.words import number_words

STAR = "*"
LAST_LETTER = chr(0x10FFFF)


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


def spell(name: str) -> str:
    """A word, phrase or family that a user typed, as the tokeniser would write it."""
    name = name.strip()
    sign = NEGATED if name.lower().startswith(NEGATED) else ""
    star = STAR if name.endswith(STAR) else ""
    lexicon, (texts,) = Lexicon(), from_python([name[len(sign) :]])
    numbers, _ = number_words(texts, lexicon, punctuation=False)
    words = " ".join(lexicon.words[n] for n in numbers if n >= FIRST_WORD)
    if STAR in name[:-1] or (star and not words):
        raise SigtermsError(f"{name!r} is no family. Give the start of a word and a star: hosp*.")
    return words and sign + words + star


def members_of(term: str) -> Sequence[str]:
    """The words, phrases and families that a model's term counts."""
    return term.members if isinstance(term, Concept) else [term]


def shown_with(term: str) -> dict[str, Any]:
    """What a reader needs beside a term's name: a family's forms, or a concept's members."""
    return vars(term) if isinstance(term, Family | Concept) else {}


def entry_of(term: str) -> dict[str, Any]:
    """The keys that name a term in ``model.json``. Only a plain one has ``term``."""
    if isinstance(term, Concept):
        return {"concept": str(term), "members": term.members}
    if isinstance(term, Family):
        return {"prefix": term.removesuffix(STAR), "forms": term.forms}
    return {"term": term}


def term_of(entry: dict[str, Any]) -> str:
    """The term that an entry of ``model.json`` names."""
    if "concept" in entry:
        return Concept(entry["concept"], entry["members"])
    if "prefix" in entry:
        return Family(entry["prefix"] + STAR, entry.get("forms") or ())
    return entry["term"]


class Patterns:
    """Some words, phrases and families, each once, to look terms up in."""

    def __init__(self, patterns: Iterable[str]) -> None:
        self.places = {pattern: place for place, pattern in enumerate(dict.fromkeys(patterns))}
        self.prefixes = [pattern[:-1] for pattern in self.places if pattern.endswith(STAR)]
        self._sorted = sorted(self.places)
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

    def overlaps(self, term: str) -> bool:
        """Whether any of them could count a word or phrase that this term counts."""
        if not self.places:
            return False
        if self.matching(term):
            return True
        if not term.endswith(STAR):
            return False
        first, last = (bisect_left(self._sorted, term[:-1] + end) for end in ("", LAST_LETTER))
        return first < last and any(map(Patterns([term]).matching, self._sorted[first:last]))
