"""A real server's terms, order, counts and scores are the embedded engine's, to the last bit."""

import json

import numpy as np
import pytest

from sigterms.engines.server import aggregation
from sigterms.engines.server.layout import column_of
from sigterms.terms.scores import SCORES
from tests.engines import corpora
from tests.engines.corpora import answers, contents

SHARDS = [1, 3]


@pytest.fixture
def both(new_engine, server_url, index):
    """A notice would mean that the aggregation was wrong, and the stored counts stood in."""

    def store(corpus, **options):
        engines = new_engine(), new_engine(server_url, index, notify=pytest.fail, **options)
        for engine in engines:
            engine.store(corpus)
        return engines

    return store


@pytest.mark.parametrize("shards", SHARDS)
@pytest.mark.parametrize("build", [corpora.awkward, corpora.with_empty_notes])
def test_awkward_corpora_indexed_twice(both, build, shards):
    embedded, server = both(build(), shards=shards)
    server.store(build())
    assert server.open().shards == shards
    for min_doc_count in (1, 3):
        asked = {"sizes": (1, 25, 1000), "min_doc_count": min_doc_count}
        assert answers(server, **asked) == answers(embedded, **asked)


def test_the_awkward_corpus_is_awkward(new_engine):
    engine, corpus = new_engine(), corpora.awkward()
    engine.store(corpus)
    _, odd, tied = answers(engine, [1000], ["chi_square"])["chi_square", 1000]
    assert set(corpora.ODD_TERMS) <= {term for term, *_ in odd[:25]}
    assert tied[24][1] == tied[25 + aggregation.SPARE_BUCKETS][1]
    everywhere = corpus.class_counts.sum(axis=0)[corpus.vocabulary.find("admission")]
    assert everywhere == (~corpus.notes.is_test).sum()


def test_more_notes_and_terms_than_the_server_lists(both):
    large = corpora.large()
    assert (~large.notes.is_test).sum() > 65_536 and large.class_counts[[0]].nnz > 65_536
    embedded, server = both(large)
    assert answers(server) == answers(embedded)
    every_term = {"sizes": [100_000], "methods": ["jlh"], "min_doc_count": 1}
    assert answers(server, **every_term) == answers(embedded, **every_term)
    assert contents(server.open()) == contents(large)


@pytest.mark.parametrize("seed", range(6))
def test_random_small_corpora(both, seed):
    random = np.random.default_rng(seed)
    size, words = random.integers(6, 60), random.integers(2, 300)
    notes = [
        [f"w{w}" for w in random.integers(words, size=random.integers(80))] for _ in range(size)
    ]
    corpus = corpora.corpus_of(notes, np.arange(size) % 5 == 0, np.arange(size) % 4 == 3)
    embedded, server = both(corpus, shards=1 + seed % 2)
    asked = {"sizes": [int(random.integers(1, 40))], "min_doc_count": int(random.integers(3))}
    assert answers(server, **asked) == answers(embedded, **asked)


@pytest.mark.parametrize("method", SCORES)
def test_on_one_shard_the_servers_buckets_are_the_answer(both, server, method):
    """The request that --show-query prints, sent again as Kibana would send it."""
    shown = []
    _, engine = both(corpora.awkward(), on_request=shown.append)
    found = answers(engine, methods=[method])[method, 25][1]
    (request,) = [text for text in shown if "significant_terms" in text and "sí" in text]
    line, body = request.split("\n", 1)
    reply = server.request(*line.split(), json.loads(body))["aggregations"]["terms"]
    vocabulary, notes = engine.open().vocabulary, engine.open().notes
    assert reply["bg_count"] == (~notes.is_test).sum()
    assert reply["doc_count"] == (notes.labels[~notes.is_test] == 1).sum()
    buckets = [
        (vocabulary[column_of(b["key"], vocabulary)], b["score"], b["doc_count"], b["bg_count"])
        for b in reply["buckets"]
        if b["doc_count"] * reply["bg_count"] > b["bg_count"] * reply["doc_count"]
    ]
    buckets.sort(key=lambda bucket: (-round(bucket[1], 12), bucket[0]))
    assert found == [(t, pytest.approx(score, rel=1e-12), a, b) for t, score, a, b in buckets[:25]]


def test_several_shards_are_sent_no_aggregation(both):
    shown = []
    embedded, server = both(corpora.with_empty_notes(), shards=3, on_request=shown.append)
    assert answers(server) == answers(embedded)
    assert shown and "significant_terms" not in str(shown)
