"""Counting every term in batches of texts, on all cores."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from sigterms.errors import SigtermsError
from sigterms.parallel import ordered_map
from sigterms.strings import Strings
from sigterms.tokens.context import NEGATED, context_keys
from sigterms.tokens.lexicon import FIRST_WORD, Lexicon
from sigterms.tokens.settings import TokenizerSettings
from sigterms.tokens.spilling import Arrays, Spill, SpilledCounts, joined_bytes
from sigterms.tokens.tallies import LOW_HALF, number_pairs, sorted_distinct, tally, union
from sigterms.tokens.words import tokenise

BLOCK_ENTRIES = 1 << 20
TERMS_AT_ONCE = 1 << 20
_NO_KEYS = np.zeros(0, np.int64)


@dataclass(frozen=True)
class Counted:
    """A sorted vocabulary, the counts in blocks of rows, and how many words each text has."""

    vocabulary: Strings
    parts: Sequence[sparse.csr_array]
    lengths: np.ndarray

    def of_rows(self, rows: np.ndarray, folder: Path | None = None) -> "Counted":
        """The counts of these sorted rows alone, without the terms that only the others have."""
        from sigterms.reading.arrays import to_arrow

        if len(rows) == len(self.lengths):
            return self
        is_kept = np.isin(np.arange(len(self.lengths)), rows)

        def kept_parts() -> Iterator[sparse.csr_array]:
            start = 0
            for part in self.parts:
                mask, start = is_kept[start : start + part.shape[0]], start + part.shape[0]
                if mask.any():
                    yield part if mask.all() else part[mask]

        is_used = np.zeros(len(self.vocabulary), bool)
        for part in kept_parts():
            is_used[part.indices] = True
        columns, width = is_used.cumsum(dtype=np.int32) - 1, int(is_used.sum())
        parts = (
            sparse.csr_array((p.data, columns.take(p.indices), p.indptr), (p.shape[0], width))
            for p in kept_parts()
        )
        vocabulary = Strings.from_arrow(self.vocabulary.to_arrow().filter(to_arrow(is_used)))
        return Counted(vocabulary, SpilledCounts(parts, width, folder), self.lengths[rows])


def count_terms(
    batches: Iterable[Strings], settings: TokenizerSettings, folder: Path | None = None
) -> Counted:
    """Count every term. Counts that outgrow memory are spilled into ``folder``, if one is given."""
    lexicon = Lexicon()
    sections: set[str] = set()

    def count(texts: Strings) -> tuple[sparse.csr_array, np.ndarray, np.ndarray]:
        """A batch's columns are the words' numbers, or else places among its own keys."""
        numbers, bounds, lengths = tokenise(texts, lexicon, settings, sections)
        if not settings.in_context:
            words = numbers[numbers >= FIRST_WORD]
            shape = len(texts), len(lexicon.words)
            return tally(np.arange(len(texts)), words, shape, runs=lengths), lengths, _NO_KEYS
        keys, rows = context_keys(numbers, bounds, lexicon, settings)
        keys, columns = number_pairs(keys)
        return tally(rows, columns, (len(texts), len(keys))), lengths, keys

    spill, lengths = Spill(folder), [np.zeros(0, np.int32)]
    for part, part_lengths, keys in ordered_map(count, batches):
        spill.append(part.data, part.indices, part.indptr, keys)
        lengths.append(part_lengths)
    if absent := {*settings.keep_sections, *settings.drop_sections} - sections:
        raise SigtermsError(
            f"No note has a section named {min(absent)!r}. "
            "Give the words of its heading, up to the colon."
        )
    order = _KeyOrder(lexicon, spill) if settings.in_context else _WordOrder(lexicon)

    def join(run: list[Arrays]) -> sparse.csr_array:
        data, indices, pointers, keys = zip(*run, strict=True)
        sizes = np.concatenate([[0], *map(np.diff, pointers)])
        arrays = np.concatenate(data), order.columns(indices, keys), sizes.cumsum(dtype=np.int32)
        return sparse.csr_array(arrays, (len(sizes) - 1, order.size))

    parts = SpilledCounts(ordered_map(join, _runs(spill.drain())), order.size, folder)
    return Counted(order.vocabulary(folder), parts, np.concatenate(lengths))


def _runs(batches: Iterable[Arrays]) -> Iterator[list[Arrays]]:
    """As many batches at a time as make one block."""
    run, entries = [], 0
    for batch in batches:
        run.append(batch)
        entries += len(batch[0])
        if entries >= BLOCK_ENTRIES:
            yield run
            run, entries = [], 0
    if run:
        yield run


class _WordOrder:
    """The sorted vocabulary and its columns, where every term is a word."""

    def __init__(self, lexicon: Lexicon) -> None:
        self._words, ranks = _sort_words(lexicon.words)
        self._columns, self.size = ranks - FIRST_WORD, len(ranks) - FIRST_WORD

    def columns(self, indices: Arrays, keys: Arrays) -> np.ndarray:
        return np.concatenate([self._columns.take(numbers) for numbers in indices])

    def vocabulary(self, folder: Path | None) -> Strings:
        return Strings.from_arrow(self._words[FIRST_WORD:])


class _KeyOrder:
    """The same for keys. A space sorts before any letter, so terms sort word by word."""

    def __init__(self, lexicon: Lexicon, spill: Spill) -> None:
        words = lexicon.words
        firsts = [sign + word for word in words for sign in ("", NEGATED)]
        self._firsts, self._first_ranks = _sort_words(firsts)
        self._seconds, self._second_ranks = _sort_words([word and f" {word}" for word in words])

        def distinct_keys(run: list[Arrays]) -> np.ndarray:
            return sorted_distinct(self._ranked([keys for *_, keys in run]))

        runs = _runs(map(spill.read, range(len(spill))))
        self._keys = union(ordered_map(distinct_keys, runs))
        self.size = len(self._keys)

    def _ranked(self, keys: Sequence[np.ndarray]) -> np.ndarray:
        """Keys of the words' places in order, which sort as their terms do."""
        joined = np.concatenate(keys)
        ranked = self._first_ranks.take(joined >> 32).astype(np.int64)
        ranked <<= 32
        ranked |= self._second_ranks.take(joined & LOW_HALF)
        return ranked

    def columns(self, indices: Arrays, keys: Arrays) -> np.ndarray:
        distinct, places = number_pairs(self._ranked(keys))
        columns = np.searchsorted(self._keys, distinct).astype(np.int32).take(places)
        by_batch = np.split(columns, np.cumsum(list(map(len, keys)))[:-1])
        return np.concatenate([new.take(old) for new, old in zip(by_batch, indices, strict=True)])

    def vocabulary(self, folder: Path | None) -> Strings:
        """Only once: to save memory, each key's place is taken by the offset of its term."""
        import pyarrow.compute as pc

        from sigterms.reading.arrays import to_arrow

        def pieces() -> Iterator[np.ndarray]:
            nothing, size = Strings.of([""]).to_arrow()[0], 0
            for start in range(0, self.size, TERMS_AT_ONCE):
                keys = self._keys[start : start + TERMS_AT_ONCE]
                heads = self._firsts.take(to_arrow(keys >> 32))
                tails = self._seconds.take(to_arrow(keys & LOW_HALF))
                terms = Strings.from_arrow(pc.binary_join_element_wise(heads, tails, nothing))
                keys[:] = size + terms.offsets[:-1]
                size += len(terms.data)
                yield terms.data

        content = joined_bytes(pieces(), folder)
        return Strings(content, np.append(self._keys, len(content)))


def _sort_words(words: list[str]) -> tuple[Any, np.ndarray]:
    """An Arrow array of the words in order, and each one's place in it."""
    import pyarrow.compute as pc  # Scoring with a saved model does without it.

    from sigterms.reading.arrays import to_numpy

    array, ranks = Strings.of(words).to_arrow(), np.empty(len(words), np.int32)
    order = pc.sort_indices(array)
    ranks[to_numpy(order)] = np.arange(len(words))
    return array.take(order), ranks
