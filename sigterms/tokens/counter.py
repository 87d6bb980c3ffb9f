"""Counting a model's own terms in new notes."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy import sparse

from sigterms.parallel import ordered_map
from sigterms.strings import Strings
from sigterms.tokens.context import NEGATED, context_keys, keys_of
from sigterms.tokens.lexicon import FIRST_WORD, Lexicon
from sigterms.tokens.patterns import Patterns, members_of
from sigterms.tokens.settings import TokenizerSettings
from sigterms.tokens.tallies import LOW_HALF, tally
from sigterms.tokens.words import tokenise

LEXICON_LIMIT = 2_000_000
NO_PATTERN = -1


class TermCounter:
    """Counts a fixed list of terms, families and concepts among them. Threads may share one.

    The ``familiar`` words are counted only all together, which costs far less.
    """

    def __init__(
        self, terms: list[str], settings: TokenizerSettings, familiar: Sequence[str] = ()
    ) -> None:
        self.terms, self.settings, self.familiar = terms, settings, familiar
        self._patterns = Patterns(member for term in terms for member in members_of(term))
        self._sums = _sums(self._patterns, terms)
        self._matcher = _Matcher(self._patterns, familiar)

    def __reduce__(self) -> tuple:
        return type(self), (self.terms, self.settings, self.familiar)

    def count_batch(self, texts: Strings) -> tuple[sparse.csr_array, np.ndarray]:
        """The texts-by-terms counts, and how many words each text has."""
        return self.count_with_familiar(texts)[:2]

    def count_with_familiar(
        self, texts: Strings
    ) -> tuple[sparse.csr_array, np.ndarray, np.ndarray]:
        """The same, and how many of each text's words are familiar, negated or not."""
        if len(self._matcher.lexicon.words) > len(self._matcher.is_familiar) + LEXICON_LIMIT:
            # A service that runs for years must not grow for ever.
            self._matcher = _Matcher(self._patterns, self.familiar)
        matcher = self._matcher
        numbers, bounds, lengths = tokenise(texts, matcher.lexicon, self.settings, set())
        if self.settings.in_context:
            keys, rows = context_keys(numbers, bounds, matcher.lexicon, self.settings)
            found = matcher.of_keys(keys)
            hits = np.flatnonzero(found != NO_PATTERN)
            rows = rows[hits]
        else:
            found = matcher.of_words()[0].take(numbers)
            hits = np.flatnonzero(found != NO_PATTERN)
            rows = np.repeat(np.arange(len(texts)), np.diff(np.searchsorted(hits, bounds)))
        counts = tally(rows, found[hits], (len(texts), len(self._patterns)))
        if self._sums is not None:
            counts = (counts @ self._sums).sorted_indices()
        familiar = np.zeros(len(texts), np.int32)
        if self.familiar:
            others = np.flatnonzero(~matcher.is_familiar.take(numbers, mode="clip"))
            familiar[:] = np.diff(bounds - np.searchsorted(others, bounds))
        return counts, lengths, familiar

    def count(self, batches: Iterable[Strings]) -> tuple[sparse.csr_array, np.ndarray]:
        results = list(ordered_map(self.count_batch, batches))
        if not results:
            return sparse.csr_array((0, len(self.terms)), dtype=np.int32), np.zeros(0, np.int32)
        if len(results) == 1:
            return results[0]
        parts, lengths = zip(*results, strict=True)
        return sparse.vstack(parts, format="csr"), np.concatenate(lengths)


class _Matcher:
    """A lexicon, and the narrowest of some words, phrases and families that matches each term."""

    def __init__(self, patterns: Patterns, familiar: Sequence[str]) -> None:
        self.lexicon, self._patterns = Lexicon(), patterns
        # Two sets rule out most words at once.
        self._words = {pattern.removeprefix(NEGATED) for pattern in patterns.places}
        prefixes = [prefix.removeprefix(NEGATED) for prefix in patterns.prefixes]
        self._shortest = min(map(len, prefixes), default=0)
        self._starts = {prefix[: self._shortest] for prefix in prefixes}
        self._table = np.full((2, FIRST_WORD), NO_PATTERN, np.int32)

        phrases = [pattern for pattern in patterns.places if " " in pattern]
        keys = np.append(keys_of(phrases, self.lexicon), np.iinfo(np.int64).max)
        places = np.array([*map(patterns.places.get, phrases), NO_PATTERN])
        self._phrase_keys, self._phrase_places = np.sort(keys), places[np.argsort(keys)]
        self._phrase_words = len(self.lexicon.words)

        numbers = self.lexicon.numbers(list(familiar))
        # The last place stands for every word that is numbered later.
        words = np.arange(len(self.lexicon.words) + 1)
        self.is_familiar = np.isin(words, numbers[numbers >= FIRST_WORD])

    def of_words(self) -> np.ndarray:
        """The pattern of each word of the lexicon: in one row as it is, in the next if negated."""
        table = self._table
        if new := self.lexicon.words[table.shape[1] :]:
            more = np.full((2, len(new)), NO_PATTERN, np.int32)
            for place, word in enumerate(new):
                if word in self._words or word[: self._shortest] in self._starts:
                    for row, term in enumerate((word, NEGATED + word)):
                        if found := self._patterns.matching(term):
                            more[row, place] = found[0]
            self._table = table = np.hstack([table, more])
        return table

    def of_keys(self, keys: np.ndarray) -> np.ndarray:
        """The pattern of each term in its context."""
        firsts, is_phrase = keys >> 33, keys & LOW_HALF != 0
        found = self.of_words()[keys >> 32 & 1, firsts]
        found[is_phrase] = NO_PATTERN
        possible = np.flatnonzero(is_phrase & (firsts < self._phrase_words))
        places = np.searchsorted(self._phrase_keys, keys[possible])
        hits = self._phrase_keys[places] == keys[possible]
        found[possible[hits]] = self._phrase_places[places[hits]]
        return found


def _sums(patterns: Patterns, terms: list[str]) -> sparse.csr_array | None:
    """Patterns by terms: 1 where the term counts what the pattern does. None if they are one."""
    own = [(patterns.places[m], t) for t, term in enumerate(terms) for m in members_of(term)]
    wider = [(p, w) for pattern, p in patterns.places.items() for w in patterns.matching(pattern)]
    if len(own) == len(wider) == len(patterns) == len(terms):
        return None

    def ones(cells: list[tuple[int, int]], width: int) -> sparse.csr_array:
        where = tuple(np.array(cells, np.int32).reshape(-1, 2).T)
        return sparse.csr_array((np.ones(len(cells), np.int32), where), (len(patterns), width))

    return (ones(wider, len(patterns)) @ ones(own, len(terms))).sign()
