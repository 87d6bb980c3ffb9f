import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import mutual_info_score

from sigterms.terms.scores import SCORES
from sigterms.terms.selection import TrainingSet
from tests import notes, plain


@given(st.lists(st.integers(1, 3_000_000), min_size=4, max_size=4))
def test_scores_agree_with_scipy_and_the_plain_formulas(cells):
    table = np.reshape(cells, (2, 2))
    a, n, b, total = cells[0], cells[0] + cells[2], cells[0] + cells[1], sum(cells)
    ours = {
        m: f(np.array([a], float), float(n), np.array([b], float), float(total))[0]
        for m, f in SCORES.items()
    }
    close = {"rel": 1e-6, "abs": 1e-9}
    assert ours["chi_square"] == pytest.approx(
        stats.chi2_contingency(table, correction=False)[0], **close
    )
    bits = mutual_info_score(None, None, contingency=table) / np.log(2)
    assert ours["mutual_information"] == pytest.approx(bits, **close)
    assert ours == pytest.approx({m: plain.score(m, a, n, b, total) for m in SCORES}, **close)


@pytest.mark.parametrize("method", SCORES)
def test_every_class_gets_the_plain_ranking(method):
    texts, labels = notes.make(300)
    labels = [2 if row % 7 == 0 else label for row, label in enumerate(labels)]
    corpus = notes.in_memory(texts, labels)
    for label, training in enumerate(TrainingSet.each(corpus)):
        ranking, expected = (
            training.ranking(method, 3),
            plain.significant(texts, labels, label, method),
        )
        terms = corpus.vocabulary.take(ranking.columns)
        assert "patient" not in terms  # It is in every note.
        found = zip(terms, ranking.doc_counts, ranking.bg_counts, strict=True)
        assert list(found) == [(term, a, b) for term, _, a, b in expected]
        assert ranking.scores == pytest.approx([score for _, score, _, _ in expected])


def test_a_fold_ranks_as_if_its_held_out_notes_did_not_exist():
    texts, labels = notes.make(200)
    corpus = notes.in_memory(texts, labels)
    for part, held in TrainingSet.of(corpus, 1).folds(3):
        kept = np.array(texts)[~held].tolist(), np.array(labels)[~held].tolist()
        expected = [row[0] for row in plain.significant(*kept, 1, "chi_square")]
        assert corpus.vocabulary.take(part.ranking("chi_square", 3).columns) == expected
