"""One suite for both engines, against a plain count of the notes."""

import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import sparse
from scipy.stats import chi2_contingency

from sigterms.errors import SigtermsError
from sigterms.strings import Strings
from tests.engines import corpora
from tests.engines.corpora import answers, contents


@pytest.fixture(params=["embedded", "server"])
def engine(request, new_engine):
    if request.param == "embedded":
        return new_engine()
    url, index = request.getfixturevalue("server_url"), request.getfixturevalue("index")
    return new_engine(url, index)


@pytest.mark.parametrize("groups", [None, np.arange(600, dtype=np.int32) // 2])
def test_gives_back_what_it_stored(engine, groups):
    corpus = corpora.awkward(groups=groups)
    corpus.notes.numbers.update({"data": np.arange(600) / 7, "ïd:s.data": np.full(600, np.nan)})
    done = []
    engine.store(corpus, done.append)
    assert contents(engine.open()) == contents(corpus)
    assert done == sorted(done)


def test_counts_of_chosen_terms_and_of_strata(engine):
    corpus = corpora.awkward()
    engine.store(corpus)
    stored, dense = engine.open(), corpus.counts().toarray()
    columns = np.array([40, 3, 17])
    assert (stored.counts(columns).toarray() == dense[:, columns]).all()
    strata = np.arange(len(dense)) % 4 - 1
    expected = [(dense[strata == stratum] > 0).sum(axis=0) for stratum in range(3)]
    assert (stored.document_counts(strata, 3).toarray() == expected).all()


def test_terms_are_scipys_best_on_training_notes_alone(engine):
    corpus = corpora.awkward()
    engine.store(corpus)
    train = ~corpus.notes.is_test
    has, labels = corpus.counts().toarray()[train] > 0, corpus.notes.labels[train]
    for label, found in enumerate(answers(engine, methods=["chi_square"])["chi_square", 25]):
        expected, inside = [], labels == label
        for term, column in zip(corpus.vocabulary, has.T, strict=True):
            if column[inside].sum() >= 3 and column[inside].mean() > column.mean():
                table = [np.bincount(column[side], minlength=2) for side in (inside, ~inside)]
                score = chi2_contingency(table, correction=False).statistic
                expected.append((term, score, column[inside].sum(), column.sum()))
        expected.sort(key=lambda row: (-round(row[1], 9), row[0]))
        assert found == [(t, pytest.approx(score), a, b) for t, score, a, b in expected[:25]]


def test_a_new_corpus_replaces_the_old(engine):
    engine.store(corpora.awkward())
    engine.store(corpora.with_empty_notes())
    assert contents(engine.open()) == contents(corpora.with_empty_notes())


def test_an_interruption_leaves_the_old_corpus(engine):
    engine.store(corpora.awkward())
    broken = corpora.awkward(seed=1)

    def blocks():
        yield np.arange(broken.parts[0].shape[0]), broken.parts[0]
        raise KeyboardInterrupt

    def interrupt(done):
        raise KeyboardInterrupt

    broken.blocks = blocks
    with pytest.raises(KeyboardInterrupt):
        engine.store(broken, interrupt)
    assert contents(engine.open()) == contents(corpora.awkward())


def test_a_corpus_with_no_words(engine):
    corpus = corpora.corpus_of([[]] * 6, [0, 1] * 3, [False] * 4 + [True] * 2)
    engine.store(corpus)
    assert contents(engine.open()) == contents(corpus)
    assert all(rankings == [[], []] for rankings in answers(engine).values())


def test_nothing_stored_yet(engine):
    with pytest.raises(SigtermsError, match="sigterms index"):
        engine.open()


def test_an_unknown_method(engine):
    engine.store(corpora.with_empty_notes())
    with pytest.raises(SigtermsError, match="chi_square, jlh"):
        answers(engine, methods=["script_heuristic"])


def test_an_open_corpus_may_be_read_on_several_threads(engine):
    engine.store(corpus := corpora.awkward(size=90))
    stored = engine.open()
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(contents, [stored] * 8)) == [contents(corpus)] * 8


def test_blocks_go_out_and_come_in_a_few_at_a_time(engine, monkeypatch):
    for module in "parallel", "engines.server.corpus", "engines.server.loading":
        monkeypatch.setattr(f"sigterms.{module}.cores", lambda: 2)
    corpus = corpora.corpus_of([[]] * 2000, np.arange(2000) % 2, np.arange(2000) > 10)
    corpus.vocabulary = Strings.of(f"w{column:04}" for column in range(2000))
    dense = np.random.default_rng(0).poisson(1, (2000, 2000)).astype(np.int32)
    rows = np.split(np.arange(2000), 200)
    corpus.blocks = lambda: ((some, sparse.csr_array(dense[some])) for some in rows)
    tracemalloc.start()
    engine.store(corpus)
    counts = engine.open().counts(np.arange(25))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (counts.toarray() == dense[:, :25]).all()
    assert peak < np.count_nonzero(dense) * 8 / 4
