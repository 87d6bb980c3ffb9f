"""Counting a model's own terms in new notes."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy import sparse

from sigterms.parallel import ordered_map
from sigterms.strings import Strings
from sigterms.tokens.context import context_keys, keys_of
from sigterms.tokens.lexicon import FIRST_WORD, Lexicon
from sigterms.tokens.settings import TokenizerSettings
from sigterms.tokens.tallies import tally
from sigterms.tokens.words import tokenise

LEXICON_LIMIT = 2_000_000


class TermCounter:
    """Counts a fixed list of terms. Threads may share one.

    The ``familiar`` words are counted only all together, which costs far less.
    """

    def __init__(
        self, terms: list[str], settings: TokenizerSettings, familiar: Sequence[str] = ()
    ) -> None:
        self.terms, self.settings, self.familiar = terms, settings, familiar
        self._state = self._start()

    def __reduce__(self) -> tuple:
        return type(self), (self.terms, self.settings, self.familiar)

    def _start(self) -> tuple[Lexicon, np.ndarray, np.ndarray, int, np.ndarray]:
        lexicon = Lexicon()
        keys = np.append(keys_of(self.terms, lexicon), np.iinfo(np.int64).max)
        order, known = np.argsort(keys), len(lexicon.words)
        familiar = lexicon.numbers(list(self.familiar))
        # The last place stands for every word that is numbered later.
        is_familiar = np.isin(np.arange(len(lexicon.words) + 1), familiar[familiar >= FIRST_WORD])
        return lexicon, keys[order], order, known, is_familiar

    def count_batch(self, texts: Strings) -> tuple[sparse.csr_array, np.ndarray]:
        """The texts-by-terms counts, and how many words each text has."""
        return self.count_with_familiar(texts)[:2]

    def count_with_familiar(
        self, texts: Strings
    ) -> tuple[sparse.csr_array, np.ndarray, np.ndarray]:
        """The same, and how many of each text's words are familiar, negated or not."""
        if len(self._state[0].words) > self._state[3] + LEXICON_LIMIT:
            self._state = self._start()  # A service that runs for years must not grow for ever.
        lexicon, wanted, order, known, is_familiar = self._state
        numbers, bounds, lengths = tokenise(texts, lexicon, self.settings, set())
        if self.settings.in_context:
            keys, rows = context_keys(numbers, bounds, lexicon, self.settings)
            possible = np.flatnonzero(keys >> 33 < known)
            places = np.searchsorted(wanted, keys[possible])
            hits = wanted[places] == keys[possible]
            columns, rows = order[places[hits]], rows[possible[hits]]
        else:  # The terms were the first words to be numbered.
            hits = np.flatnonzero((numbers >= FIRST_WORD) & (numbers < known))
            columns = order[numbers[hits] - FIRST_WORD]
            rows = np.repeat(np.arange(len(texts)), np.diff(np.searchsorted(hits, bounds)))
        familiar = np.zeros(len(texts), np.int32)
        if self.familiar:
            others = np.flatnonzero(~is_familiar.take(numbers, mode="clip"))
            familiar[:] = np.diff(bounds - np.searchsorted(others, bounds))
        return tally(rows, columns, (len(texts), len(self.terms))), lengths, familiar

    def count(self, batches: Iterable[Strings]) -> tuple[sparse.csr_array, np.ndarray]:
        results = list(ordered_map(self.count_batch, batches))
        if not results:
            return sparse.csr_array((0, len(self.terms)), dtype=np.int32), np.zeros(0, np.int32)
        if len(results) == 1:
            return results[0]
        parts, lengths = zip(*results, strict=True)
        return sparse.vstack(parts, format="csr"), np.concatenate(lengths)
