"""Two real nodes, and what happens when one is killed."""

import pytest

from scripts.server import cluster
from sigterms.engines.server import packing
from sigterms.engines.server.connection import Connection
from sigterms.errors import SigtermsError
from tests.engines import corpora
from tests.engines.corpora import answers, contents


@pytest.fixture(scope="module")
def nodes(kind):
    with cluster(kind, 2) as nodes:
        yield nodes


def test_either_node_gives_the_embedded_answer(nodes, new_engine):
    embedded, corpus = new_engine(), corpora.awkward()
    embedded.store(corpus)
    new_engine(nodes[0].url, "notes", shards=4).store(corpus)
    shards = Connection(nodes[0].url).request("GET", "/notes/_search_shards")
    assert len(shards["nodes"]) == 2
    for node in nodes:
        engine = new_engine(node.url, "notes")
        assert answers(engine) == answers(embedded)
        assert contents(engine.open()) == contents(corpus)


def test_killed_nodes_give_no_partial_result_and_lose_nothing(nodes, new_engine, monkeypatch):
    """One test, since each start of a node takes longer than all the rest."""
    master, other = nodes
    halved = new_engine(master.url, "halved", shards=4)
    halved.store(corpus := corpora.awkward())
    opened = halved.open()

    monkeypatch.setattr(packing, "BLOCK_NOTES", 10)
    with pytest.raises(SigtermsError, match="missing shards"):
        halved.store(corpora.awkward(seed=1), lambda done: other.kill())
    for read in opened.counts, halved.open:
        with pytest.raises(SigtermsError, match="missing shards"):
            read()

    killed = new_engine(master.url, "killed")
    killed.store(corpora.with_empty_notes())
    with pytest.raises(SigtermsError, match="does not answer"):
        killed.store(corpus, lambda done: done > 0.1 and master.kill())

    other.start()
    master.start().wait(nodes=2)
    assert contents(halved.open()) == contents(corpus)
    assert contents(killed.open()) == contents(corpora.with_empty_notes())
    killed.store(corpora.with_empty_notes())
    assert len(killed.connection.request("GET", "/killed*")) == 1  # The half-filled one is swept.
