import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from sigterms.tokens.tallies import add_up, number_pairs, tally

halves = st.integers(0, 5) | st.integers(0, 2**31 - 1)


@given(st.lists(st.tuples(halves, halves), max_size=30))
def test_pairs_are_numbered_as_by_unique(pairs):
    keys = np.array([first << 32 | second for first, second in pairs], np.int64)
    expected = np.unique(keys, return_inverse=True)
    assert all(map(np.array_equal, number_pairs(keys), expected))


@given(st.integers(0, 100), st.sampled_from([3, 2**30]))
def test_tallies_add_up_to_scipys_count(seed, width):
    random, shape = np.random.default_rng(seed), (7, width)
    rows, columns = random.integers(7, size=200), random.integers(width, size=200)
    pieces = np.split(np.arange(200), np.sort(random.integers(200, size=6)))
    found = add_up(tally(rows[piece], columns[piece], shape) for piece in pieces)
    expected = sparse.csr_array((np.ones(200), (rows, columns)), shape)
    for part in "data", "indices", "indptr":
        assert np.array_equal(getattr(found, part), getattr(expected, part))
