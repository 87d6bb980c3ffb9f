"""Two real nodes, and what happens when one is killed."""

import pytest

from scripts.server import cluster
from sigterms.engines.server import packing
from sigterms.engines.server.connection import Connection
from sigterms.errors import SigtermsError
from tests.engines import corpora
from tests.engines.corpora import answers, contents


@pytest.fixture(scope="module")
def pair(kind):
    with cluster(kind, 2) as nodes:
        yield nodes


@pytest.fixture
def nodes(pair):
    """Both running, whatever the test before did to them."""
    for node in pair:
        if not node.process:
            node.start()
    return [node.wait(nodes=2) for node in pair]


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


def test_missing_shards_give_no_partial_result(nodes, new_engine, cli, tmp_path, monkeypatch):
    master, other = nodes
    notes = corpora.write_notes(tmp_path / "notes.csv")
    cli("index", notes, "--open-server", "--url", master.url, "--shards", 4)
    before = cli.json("extract")
    engine = new_engine(master.url, "halved", shards=4)
    engine.store(corpora.awkward())
    opened = engine.open()

    monkeypatch.setattr(packing, "BLOCK_NOTES", 10)
    with pytest.raises(SigtermsError, match="missing shards"):
        engine.store(corpora.awkward(seed=1), lambda done: other.kill())
    for read in opened.counts, lambda: engine.significant_terms(opened, "jlh", 25, 3):
        with pytest.raises(SigtermsError, match="missing shards"):
            read()
    for command in "extract", "evaluate":
        assert "missing shards" in cli.refusal(command)

    other.start()
    master.wait(nodes=2)
    assert cli.json("extract") == before
    assert contents(engine.open()) == contents(corpora.awkward())


def test_a_server_killed_during_loading_keeps_the_old_corpus(nodes, new_engine, monkeypatch):
    master, other = nodes
    engine = new_engine(master.url, "killed", shards=2)
    engine.store(corpora.with_empty_notes())
    monkeypatch.setattr(packing, "BLOCK_NOTES", 10)
    with pytest.raises(SigtermsError, match="does not answer"):
        engine.store(corpora.awkward(), lambda done: done > 0.1 and master.kill())
    with pytest.raises(SigtermsError, match="Start all its nodes"):
        new_engine(other.url, "killed").open()

    master.start().wait(nodes=2)
    assert contents(engine.open()) == contents(corpora.with_empty_notes())
    engine.store(corpora.awkward())
    assert len(engine.connection.request("GET", "/killed*")) == 1  # The half-filled one is swept.
