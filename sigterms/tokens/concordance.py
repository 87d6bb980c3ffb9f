"""Where a term stands in its notes: its neighbours, its section and the text around it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from sigterms.tokens.batches import joined
from sigterms.tokens.context import NEGATED, context_keys, keys_of
from sigterms.tokens.lexicon import END, FIRST_WORD, LINE, SEMICOLON, STOP, Lexicon
from sigterms.tokens.markup import plain_text
from sigterms.tokens.patterns import Patterns, members_of
from sigterms.tokens.sections import counted_sections
from sigterms.tokens.settings import TokenizerSettings
from sigterms.tokens.tallies import LOW_HALF
from sigterms.tokens.words import LONGEST_MARKER, number_words

REACH = 45
"""Characters of a snippet on each side of the term."""
_UNSPACED = re.compile(rf"(?:\[\*\*.{{0,{LONGEST_MARKER - 6}}}?\*\*\]|\S)+", re.DOTALL)
_SENTENCE_ENDS = (STOP, SEMICOLON, LINE, END)


@dataclass(frozen=True)
class Occurrence:
    """One use of a term. ``before`` and ``after`` are its neighbours in the sentence, if any.

    ``passage`` is the text of its section, of whose words it is number ``word``, from 0.
    """

    form: str
    before: str
    after: str
    section: str
    passage: str
    word: int


class Concordance:
    """Finds a word, phrase, family or concept just where the tokeniser counts it."""

    def __init__(self, term: str, settings: TokenizerSettings) -> None:
        self._settings, self._lexicon = replace(settings, phrases=True), Lexicon()
        self._patterns = Patterns(members_of(term))
        self._phrases = [member for member in members_of(term) if " " in member]

    def occurrences(self, texts: list[str]) -> Iterator[list[Occurrence]]:
        """Those of each text, in order."""
        sections = [counted_sections(plain_text(text), self._settings) for text in texts]
        notes = ["".join(passage for _, passage in parts).encode() for parts in sections]
        numbers, bounds = number_words(joined(notes), self._lexicon, punctuation=True)
        hits = self._hits(numbers)
        word_places = np.flatnonzero(numbers >= FIRST_WORD)
        sentences = np.isin(numbers, _SENTENCE_ENDS).cumsum()[word_places]

        def neighbour(word: int, step: int) -> str:
            other = word + step
            if 0 <= other < len(word_places) and sentences[other] == sentences[word]:
                return self._lexicon.words[numbers[word_places[other]]]
            return ""

        hit_words = word_places.searchsorted([place for place, _ in hits])
        first_words = word_places.searchsorted(bounds)
        of_note = pairwise(hit_words.searchsorted(first_words).tolist())
        for parts, first, (start, stop) in zip(sections, first_words, of_note, strict=False):
            starts = self._word_bounds([passage for _, passage in parts]) if parts[1:] else [0]
            found = []
            for word, (_, form) in zip(hit_words[start:stop], hits[start:stop], strict=True):
                part = int(np.searchsorted(starts[: len(parts)], word - first, "right")) - 1
                around = neighbour(word, -1), neighbour(word + form.count(" "), 1)
                found.append(Occurrence(form, *around, *parts[part], word - first - starts[part]))
            yield found

    def snippet(self, occurrence: Occurrence) -> tuple[str, str, str]:
        """The text before the term, the term as it is written, and the text after, on one line."""
        pieces = _UNSPACED.findall(occurrence.passage)
        words = occurrence.form.removeprefix(NEGATED).split(" ")
        places = [occurrence.word, occurrence.word + len(words) - 1]
        first, last = self._word_bounds(pieces)[:-1].searchsorted(places, "right") - 1
        written = " ".join(pieces[first : last + 1])
        exact = re.search(r"\W*".join(map(re.escape, words)), written, re.IGNORECASE)
        start, end = exact.span() if exact else (0, min(len(written), REACH))
        left = " ".join([*pieces[:first], written[:start]])
        right = " ".join([written[end:], *pieces[last + 1 :]])
        if len(left) > REACH:
            left = "..." + left[-REACH:].split(" ", 1)[-1]
        if len(right) > REACH:
            right = right[:REACH].rsplit(" ", 1)[0] + "..."
        return left, written[start:end], right

    def _hits(self, numbers: np.ndarray) -> list[tuple[int, str]]:
        """The place among the tokens, and the form, of each match."""
        each_alone = np.arange(len(numbers) + 1)  # So that a key's text is its token's place.
        keys, places = context_keys(numbers, each_alone, self._lexicon, self._settings)
        forms = dict(
            zip(keys_of(self._phrases, self._lexicon).tolist(), self._phrases, strict=True)
        )
        for key in np.unique(keys[keys & LOW_HALF == 0]).tolist():
            word = NEGATED * (key >> 32 & 1) + self._lexicon.words[key >> 33]
            if self._patterns.matching(word):
                forms[key] = word
        found = np.isin(keys, np.array(list(forms), np.int64))
        return sorted(zip(places[found].tolist(), map(forms.__getitem__, keys[found]), strict=True))

    def _word_bounds(self, texts: list[str]) -> np.ndarray:
        """How many words come before each text, and then in all."""
        batch = joined([text.encode() for text in texts])
        numbers, bounds = number_words(batch, self._lexicon, punctuation=False)
        return np.flatnonzero(numbers >= FIRST_WORD).searchsorted(bounds)
