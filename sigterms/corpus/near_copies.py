"""Finding test notes that are all but copies of training notes, without comparing every pair.

Each note gets a MinHash sketch of its less common terms. Notes that agree on a band of the sketch
are candidates, and a test note's best candidate is compared with it exactly.
"""

import numpy as np
from scipy import sparse

from sigterms.corpus.base import CountBlock, MemoryCorpus, presence
from sigterms.parallel import ordered_map

SIMILARITY = 0.8
"""The share of two notes' distinct terms, together, that both must have."""
FEWEST_TERMS = 5
COMMON_SHARE = 0.05
BANDS = 6
BINS = 4 * BANDS  # Four 16-bit minima make a band's 64-bit key.
EMPTY = np.iinfo(np.uint16).max
MIXER = np.uint64(0x9E3779B97F4A7C15)
"""Multiplying by this spreads all of a key into its top bits (Fibonacci hashing)."""
HASH_BITS = 28


def find_near_copies(corpus: MemoryCorpus) -> np.ndarray:
    """The rows of the test notes that have a near-copy among the training notes."""
    is_test = corpus.notes.is_test
    sketches = _sketches(corpus)
    keys = sketches.view(np.uint64)
    best, agreements = np.zeros(len(keys), np.intp), np.zeros(len(keys))
    for pairs in ordered_map(lambda band: _neighbours(keys, band, is_test), range(BANDS)):
        for tests, trains in pairs:
            ours, theirs = sketches[tests], sketches[trains]
            filled = np.minimum(ours, theirs) != EMPTY
            agreement = (filled & (ours == theirs)).sum(axis=1) / filled.sum(axis=1)
            better = agreement > agreements[tests]
            best[tests[better]], agreements[tests[better]] = trains[better], agreement[better]
    tests = np.flatnonzero(agreements >= SIMILARITY / 2)
    if not len(tests):
        return tests
    ours, theirs = _terms_of(corpus, tests), _terms_of(corpus, best[tests])
    shared = np.diff(ours.multiply(theirs).indptr)
    together = np.diff(ours.indptr) + np.diff(theirs.indptr) - shared
    return tests[(shared >= SIMILARITY * together) & (shared >= FEWEST_TERMS)]


def _sketches(corpus: MemoryCorpus) -> np.ndarray:
    random, size = np.random.default_rng(0), len(corpus.vocabulary)
    hashes = random.integers(EMPTY, size=size, dtype=np.uint16)
    bins = random.integers(BINS, size=size, dtype=np.uint8)
    hashes[corpus.notes_with_term() > max(COMMON_SHARE * len(corpus.notes.labels), 20)] = EMPTY

    def sketch(block: CountBlock) -> np.ndarray:
        rows, counts = block
        cells = np.repeat(np.arange(len(rows)) * BINS, np.diff(counts.indptr))
        columns = counts.indices.astype(np.intp)
        cells += bins.take(columns)
        minima = np.full(len(rows) * BINS, EMPTY, np.uint16)
        np.minimum.at(minima, cells, hashes.take(columns))
        return minima.reshape(-1, BINS)

    return np.concatenate(list(ordered_map(sketch, corpus.blocks())))


def _neighbours(keys: np.ndarray, band: int, is_test: np.ndarray) -> list[tuple]:
    """Test notes, with the training note on either side that shares their key in this band.

    Notes with one key are ordered by another band, which brings the most alike together.
    """
    rows = np.flatnonzero(keys[:, band] != np.iinfo(np.uint64).max)
    # One number holds all three sort keys: hashes of this band and of the previous, and the row.
    row_bits = len(keys).bit_length()
    this_band, other_band = keys[rows, band] * MIXER, keys[rows, band - 1] * MIXER
    hashed = _top_bits(this_band, HASH_BITS) | (other_band >> HASH_BITS)
    ordered = np.sort(_top_bits(hashed, 64 - row_bits) | rows.astype(np.uint64))
    rows = (ordered % (1 << row_bits)).astype(np.intp)
    tested = is_test[rows]
    tests, trains, before = rows[tested], rows[~tested], np.cumsum(~tested)[tested]
    pairs = []
    for places in (before - 1, before) if len(trains) else ():
        others = trains.take(places, mode="clip")
        same = keys[tests, band] == keys[others, band]
        pairs.append((tests[same], others[same]))
    return pairs


def _top_bits(values: np.ndarray, count: int) -> np.ndarray:
    """The values with all their lower bits cleared."""
    return (values >> (64 - count)) << (64 - count)


def _terms_of(corpus: MemoryCorpus, wanted: np.ndarray) -> sparse.csr_array:
    distinct, places = np.unique(wanted, return_inverse=True)
    parts = [
        counts[distinct[(distinct >= rows[0]) & (distinct <= rows[-1])] - rows[0]]
        for rows, counts in corpus.blocks()
    ]
    return presence(sparse.vstack(parts, format="csr")[places])
