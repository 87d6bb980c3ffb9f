import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.stats.contingency import odds_ratio

from sigterms import significant_terms
from sigterms.terms.statistics import fisher_p
from tests import notes, plain


@given(st.lists(st.integers(0, 30) | st.integers(0, 20000), min_size=4, max_size=4))
def test_p_values_are_fishers(cells):
    expected = stats.fisher_exact(np.reshape(cells, (2, 2)), alternative="greater").pvalue
    ours = fisher_p(np.array(cells)[:, None], 80004)[0]
    assert ours == pytest.approx(expected, rel=1e-7, abs=1e-300)


def test_the_table_agrees_with_scipy_and_corrects_for_every_term_tested():
    texts, labels = notes.make(400)
    has = {
        t: np.array([t in text.split() for text in texts]) for t in {*plain.tokens(" ".join(texts))}
    }
    truth = np.array(labels) == 1
    tables = {
        term: [[(x & y).sum() for y in (truth, ~truth)] for x in (within, ~within)]
        for term, within in has.items()
        if 3 <= within.sum() < len(texts)
    }
    p_values = [stats.fisher_exact(t, alternative="greater").pvalue for t in tables.values()]
    q_values = dict(zip(tables, stats.false_discovery_control(p_values), strict=True))
    rows = significant_terms(texts, labels, size=10, statistics=True).query("label == 1")
    assert len(rows) == 10
    for row in rows.itertuples():
        assert row.q_value == pytest.approx(q_values[row.term])
        assert row.class_share == pytest.approx(has[row.term][truth].mean())
        assert row.rest_share == pytest.approx(has[row.term][~truth].mean())
        if np.all(tables[row.term]):
            expected = odds_ratio(tables[row.term], kind="sample")
            assert row.odds_ratio == pytest.approx(expected.statistic)
            assert (row.odds_ratio_low, row.odds_ratio_high) == pytest.approx(
                expected.confidence_interval()
            )


@pytest.mark.parametrize("groups", [None, list(range(300)) * 5, list(range(1500))])
def test_copying_each_note_adds_no_evidence(groups):
    texts, labels = notes.make(300)
    once = significant_terms(texts, labels, size=4, statistics=True).query("label == 1")
    copied = significant_terms(texts * 5, labels * 5, size=4, statistics=True, groups=groups).query(
        "label == 1"
    )
    assert copied.term.tolist() == once.term.tolist()
    for column in "odds_ratio_low", "odds_ratio_high", "p_value":
        assert copied[column].tolist() == pytest.approx(once[column].tolist())
