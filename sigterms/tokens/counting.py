"""Counting terms in batches of texts, on all cores: every term, or those of a model."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from sigterms.errors import SigtermsError
from sigterms.parallel import ordered_map
from sigterms.strings import Strings
from sigterms.tokens.batches import from_python
from sigterms.tokens.context import NEGATED, context_keys, keys_of
from sigterms.tokens.lexicon import FIRST_WORD, Lexicon
from sigterms.tokens.settings import TokenizerSettings
from sigterms.tokens.tallies import LOW_HALF, number_pairs, tally
from sigterms.tokens.words import number_words

BLOCK_ENTRIES = 1 << 21
LEXICON_LIMIT = 2_000_000
_NO_KEYS = np.zeros(0, np.int64)


@dataclass(frozen=True)
class Counted:
    """A sorted vocabulary, the counts in blocks of rows, and how many words each text has."""

    vocabulary: Strings
    parts: list[sparse.csr_array]
    lengths: np.ndarray


def count_terms(batches: Iterable[Strings], settings: TokenizerSettings) -> Counted:
    """Count every term."""
    lexicon = Lexicon()
    sections: set[str] = set()

    def count(texts: Strings) -> tuple[sparse.csr_array, np.ndarray, np.ndarray | None]:
        numbers, bounds, lengths = _tokenise(texts, lexicon, settings, sections)
        if not settings.in_context:
            words = numbers[numbers >= FIRST_WORD]
            shape = len(texts), len(lexicon.words)
            return tally(np.arange(len(texts)), words, shape, runs=lengths), lengths, None
        keys, rows = context_keys(numbers, bounds, lexicon, settings)
        keys, columns = number_pairs(keys)
        return tally(rows, columns, (len(texts), len(keys))), lengths, keys

    parts, lengths, keys = [], [np.zeros(0, np.int32)], []
    for part, part_lengths, part_keys in ordered_map(count, batches):
        parts.append(part)
        lengths.append(part_lengths)
        keys.append(part_keys)
    for name in {*settings.keep_sections, *settings.drop_sections} - sections:
        raise SigtermsError(
            f"No note has a section named {name!r}. Give the words of its heading, up to the colon."
        )
    if settings.in_context:
        vocabulary, renumberings = _sort_keys(keys, lexicon)
    else:
        words, ranks = _sort_words(lexicon.words)
        vocabulary, renumberings = (
            Strings.from_arrow(words[FIRST_WORD:]),
            [ranks - FIRST_WORD] * len(parts),
        )
    return Counted(
        vocabulary, _blocks(parts, renumberings, len(vocabulary)), np.concatenate(lengths)
    )


class TermCounter:
    """Counts a fixed list of terms. Threads may share one."""

    def __init__(self, terms: list[str], settings: TokenizerSettings) -> None:
        self.terms, self.settings = terms, settings
        self._state = self._start()

    def __reduce__(self) -> tuple:
        return type(self), (self.terms, self.settings)

    def _start(self) -> tuple[Lexicon, np.ndarray, np.ndarray, int]:
        lexicon = Lexicon()
        keys = np.append(keys_of(self.terms, lexicon), np.iinfo(np.int64).max)
        order = np.argsort(keys)
        return lexicon, keys[order], order, len(lexicon.words)

    def count_batch(self, texts: Strings) -> tuple[sparse.csr_array, np.ndarray]:
        """The texts-by-terms counts, and how many words each text has."""
        if len(self._state[0].words) > self._state[3] + LEXICON_LIMIT:
            self._state = self._start()  # A service that runs for years must not grow for ever.
        lexicon, wanted, order, known = self._state
        numbers, bounds, lengths = _tokenise(texts, lexicon, self.settings, set())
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
        return tally(rows, columns, (len(texts), len(self.terms))), lengths

    def count(self, batches: Iterable[Strings]) -> tuple[sparse.csr_array, np.ndarray]:
        results = list(ordered_map(self.count_batch, batches))
        if not results:
            return sparse.csr_array((0, len(self.terms)), dtype=np.int32), np.zeros(0, np.int32)
        if len(results) == 1:
            return results[0]
        parts, lengths = zip(*results, strict=True)
        return sparse.vstack(parts, format="csr"), np.concatenate(lengths)


def _tokenise(
    texts: Strings, lexicon: Lexicon, settings: TokenizerSettings, sections: set[str]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    if settings.keep_sections or settings.drop_sections:
        from sigterms.tokens.sections import select_sections

        selected = [select_sections(text, settings, sections) for text in texts]
        (texts,) = from_python(selected, batch_bytes=1 << 62)
    numbers, bounds = number_words(texts, lexicon, punctuation=settings.in_context)
    others = np.searchsorted(np.flatnonzero(numbers < FIRST_WORD), bounds)
    return numbers, bounds, np.diff(bounds - others).astype(np.int32)


def _sort_words(words: list[str]) -> tuple[Any, np.ndarray]:
    """An Arrow array of the words in order, and each one's place in it."""
    import pyarrow.compute as pc  # Scoring with a saved model does without it.

    from sigterms.reading.arrays import to_numpy

    array, ranks = Strings.of(words).to_arrow(), np.empty(len(words), np.int32)
    order = pc.sort_indices(array)
    ranks[to_numpy(order)] = np.arange(len(words))
    return array.take(order), ranks


def _sort_keys(keys: list, lexicon: Lexicon) -> tuple[Strings, list[np.ndarray]]:
    """The sorted terms of all the batches' keys, and the column of each key.

    A space sorts before any letter, so terms sort as their first words do, then their second.
    """
    import pyarrow.compute as pc

    from sigterms.reading.arrays import to_arrow

    firsts, first_ranks = _sort_words([sign + w for w in lexicon.words for sign in ("", NEGATED)])
    seconds, second_ranks = _sort_words([word and f" {word}" for word in lexicon.words])
    for part in keys:
        part[:] = first_ranks[part >> 32].astype(np.int64) << 32 | second_ranks[part & LOW_HALF]
    ends, joined = (
        np.cumsum([len(part) for part in keys], dtype=int),
        np.concatenate([_NO_KEYS, *keys]),
    )
    keys.clear()
    distinct, columns = number_pairs(joined)
    renumberings = np.split(columns, ends[:-1])
    heads, tails = (
        firsts.take(to_arrow(distinct >> 32)),
        seconds.take(to_arrow(distinct & LOW_HALF)),
    )
    terms = pc.binary_join_element_wise(heads, tails, Strings.of([""]).to_arrow()[0])
    return Strings.from_arrow(terms), renumberings


def _blocks(
    parts: list[sparse.csr_array], renumberings: list[np.ndarray], width: int
) -> list[sparse.csr_array]:
    """Give the parts their final columns and join them into blocks, freeing them on the way."""

    def runs() -> Iterable[list[tuple[sparse.csr_array, np.ndarray]]]:
        while parts:
            run, entries = [], 0
            while parts and entries < BLOCK_ENTRIES:
                run.append((parts.pop(0), renumberings.pop(0)))
                entries += run[-1][0].nnz
            yield run

    def join(run: list[tuple[sparse.csr_array, np.ndarray]]) -> sparse.csr_array:
        data = np.concatenate([part.data for part, _ in run])
        columns = np.concatenate([new.take(part.indices) for part, new in run])
        sizes = np.concatenate([[0], *(np.diff(part.indptr) for part, _ in run)])
        return sparse.csr_array(
            (data, columns, sizes.cumsum(dtype=np.int32)), (len(sizes) - 1, width)
        )

    return list(ordered_map(join, runs()))
