import math

import numpy as np
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer

from sigterms.features.base import Inputs
from sigterms.features.length import Length
from sigterms.features.terms import Weighting

COUNTS = np.array([[3, 0, 1], [0, 0, 0], [255, 2, 0], [0, 1, 0]], np.uint8)
LENGTHS = np.array([10, 0, 900, 1], np.int32)


@pytest.mark.parametrize("frequency", ["count", "log", "bm25"])
@pytest.mark.parametrize("norm", ["none", "l1", "l2"])
def test_values_follow_the_documented_formula(frequency, norm):
    scales, counts = np.array([0.5, 2.0, 3.0]), sparse.csr_array(COUNTS)
    values = Weighting(frequency, norm, 3.0, 0.6, 50.0).values(counts, LENGTHS, scales).toarray()
    for row, length, got in zip(COUNTS.tolist(), LENGTHS.tolist(), values, strict=True):
        formula = {
            "count": float,
            "log": lambda count: 1 + math.log(count),
            "bm25": lambda count, length=length: (
                count * 4 / (count + 3 * (0.4 + 0.6 * length / 50))
            ),
        }[frequency]
        plain = [count and formula(count) * scale for count, scale in zip(row, scales, strict=True)]
        divisor = {"none": 1, "l1": sum(plain), "l2": math.hypot(*plain)}[norm] or 1
        assert got == pytest.approx([value / divisor for value in plain])
    assert np.array_equal(counts.toarray(), COUNTS)


def test_log_values_with_idf_are_scikit_learns_sublinear_tfidf():
    tfidf = TfidfTransformer(sublinear_tf=True).fit(COUNTS)
    values = Weighting("log", "l2").values(sparse.csr_array(COUNTS), LENGTHS, tfidf.idf_)
    assert values.toarray() == pytest.approx(tfidf.transform(COUNTS).toarray())


def test_a_relative_length_is_bounded_even_after_empty_training_notes():
    lengths = np.array([0, 50, 150, 2**31 - 1], np.int32)
    inputs = Inputs(sparse.csr_array((4, 0)), lengths)
    relative = Length(Weighting().averaged(np.array([40, 60])).average_length).values(inputs)
    assert relative.toarray()[:, 0] == pytest.approx([-1, 0, 0.5, 1])
    assert Length(Weighting().averaged(np.zeros(3)).average_length).values(inputs)[0, 0] == -1
