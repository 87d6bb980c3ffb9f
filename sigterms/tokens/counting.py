"""Counting every term in batches of texts, on all cores."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from sigterms.errors import SigtermsError
from sigterms.parallel import ordered_map
from sigterms.strings import Strings
from sigterms.tokens.context import NEGATED, context_keys
from sigterms.tokens.lexicon import FIRST_WORD, Lexicon
from sigterms.tokens.settings import TokenizerSettings
from sigterms.tokens.tallies import LOW_HALF, number_pairs, tally
from sigterms.tokens.words import tokenise

BLOCK_ENTRIES = 1 << 21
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
        numbers, bounds, lengths = tokenise(texts, lexicon, settings, sections)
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
