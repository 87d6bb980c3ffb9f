"""A server that is down, busy or failing: a clear message, and the old corpus still there."""

import json
import socket
from contextlib import suppress

import pytest

from scripts.server import free_port
from sigterms.engines.server import connection, packing
from sigterms.errors import SigtermsError
from tests.engines import corpora
from tests.engines.corpora import answers, contents

BUSY = {"type": "es_rejected_execution_exception", "reason": "the queue is full"}


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch, hurried):
    monkeypatch.setattr(packing, "BLOCK_NOTES", 20)


@pytest.fixture
def meddled(proxy, server_url, new_engine, index):
    """An engine with a corpus, whose requests pass through ``meddle``, and a direct one."""

    def make(meddle, **options):
        direct = new_engine(server_url, index)
        direct.store(corpora.with_empty_notes())
        return new_engine(proxy(meddle), index, direct.workdir, **options), direct

    return make


def refusing(status, error, chosen):
    """Refuses the bulk items that ``chosen(number, item)`` picks, and lets the others through."""

    def meddle(path, body, forward):
        if "_bulk" not in path:
            return forward()
        lines = body.splitlines(keepends=True)
        items = [
            action + document for action, document in zip(lines[::2], lines[1::2], strict=True)
        ]
        refused = [chosen(number, item) for number, item in enumerate(items)]
        kept = b"".join(item for item, out in zip(items, refused, strict=True) if not out)
        results = iter(forward(kept)[1]["items"] if kept else [])
        failure = {"index": {"status": status, "error": error}}
        return 200, {"items": [failure if out else next(results) for out in refused]}

    return meddle


def test_a_server_that_is_down(new_engine):
    engine = new_engine(f"http://127.0.0.1:{free_port()}")
    with pytest.raises(SigtermsError, match=r"does not answer.*docker compose up"):
        engine.store(corpora.with_empty_notes())


def test_a_server_that_accepts_and_says_nothing(new_engine, monkeypatch):
    monkeypatch.setattr(connection, "FIRST_TIMEOUT", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as mute:
        engine = new_engine(f"127.0.0.1:{mute.getsockname()[1]}")
        with pytest.raises(SigtermsError, match="does not answer"):
            engine.open()


def test_a_node_with_no_master_has_waited_already(new_engine, mock_server):
    replies = [(503, {"error": {"type": "master_not_discovered_exception"}})]
    with pytest.raises(SigtermsError, match="Start all its nodes"):
        new_engine(mock_server(lambda *request: replies.pop())).open()


@pytest.mark.parametrize("reply", [(200, "<html>"), (200, {"status": "ok"}), (404, "Not found")])
def test_another_kind_of_server_is_sent_no_notes(new_engine, mock_server, reply):
    methods = set()
    engine = new_engine(mock_server(lambda method, *rest: methods.add(method) or reply))
    with pytest.raises(SigtermsError, match="not Elasticsearch or OpenSearch"):
        engine.store(corpora.with_empty_notes())
    assert methods == {"GET"}


def test_items_that_a_busy_server_turns_away_are_sent_again(meddled):
    engine, direct = meddled(refusing(429, BUSY, lambda number, item: number >= 2))
    engine.store(corpora.awkward(size=60))
    assert contents(direct.open()) == contents(corpora.awkward(size=60))


def test_requests_that_a_busy_server_turns_away_are_sent_again(meddled):
    seen = set()

    def meddle(path, body, forward):
        again = (path, body) in seen
        seen.add((path, body))
        return forward() if again else (429, {"error": BUSY})

    engine, direct = meddled(meddle)
    engine.store(corpora.awkward(size=60))
    assert answers(engine) == answers(direct)


@pytest.mark.parametrize(
    ("status", "error", "message"),
    [
        (429, BUSY, "still overloaded"),
        (400, {"type": "parsing_exception", "reason": "near 'admission'"}, "parsing_exception"),
    ],
)
def test_one_item_that_is_never_taken(meddled, server, index, status, error, message):
    engine, direct = meddled(refusing(status, error, lambda number, item: b'\\"41\\"' in item))
    with pytest.raises(SigtermsError, match=message) as raised:
        engine.store(corpora.awkward())
    assert "admission" not in str(raised.value)
    assert contents(direct.open()) == contents(corpora.with_empty_notes())
    assert len(server.request("GET", f"/{index}*/_alias")) == 1


def test_a_full_disk_is_not_waited_for(new_engine, server, index, monkeypatch):
    engine = new_engine(server.url, index)
    engine.store(corpora.with_empty_notes())
    monkeypatch.setattr(connection, "PAUSES", ("any pause fails",))

    def fill_disk(done):
        block = {"blocks.read_only_allow_delete": True}
        server.request("PUT", f"/{index}-*-loading/_settings", block)

    with pytest.raises(SigtermsError, match="disk is full"):
        engine.store(corpora.awkward(), fill_disk)
    assert contents(engine.open()) == contents(corpora.with_empty_notes())
    assert len(server.request("GET", f"/{index}*/_alias")) == 1


def test_an_index_with_no_place_on_any_disk(meddled, server, index):
    def meddle(path, body, forward):
        status, reply = forward()
        return status, reply | {"shards_acknowledged": False} if b"settings" in body else reply

    with pytest.raises(SigtermsError, match="no place for a new index"):
        meddled(meddle)[0].store(corpora.awkward(size=60))
    assert len(server.request("GET", f"/{index}*/_alias")) == 1


def test_a_switch_whose_answer_is_lost_loses_no_corpus(meddled):
    def meddle(path, body, forward):
        reply = forward()
        return None if path == "/_aliases" else reply

    engine, direct = meddled(meddle)
    with pytest.raises(SigtermsError, match="does not answer"):
        engine.store(corpora.awkward(size=60))
    assert contents(direct.open()) == contents(corpora.awkward(size=60))


@pytest.mark.parametrize("flaw", [{"timed_out": True}, {"_shards": {"total": 2, "successful": 1}}])
def test_part_of_an_answer_is_no_answer(meddled, flaw):
    def meddle(path, body, forward):
        status, reply = forward()
        with suppress(ValueError):
            reply |= flaw if "aggs" in json.loads(body) else {}
        return status, reply

    with pytest.raises(SigtermsError, match="missing shards"):
        answers(meddled(meddle)[0])


@pytest.mark.parametrize(
    "damage",
    [
        lambda buckets: buckets[1:],
        lambda buckets: [],
        lambda buckets: [bucket | {"bg_count": bucket["bg_count"] + 1} for bucket in buckets],
        lambda buckets: [*buckets, buckets[0] | {"key": "unknown"}],
    ],
)
def test_a_wrong_aggregation_is_reported_and_not_used(meddled, damage):
    def meddle(path, body, forward):
        status, reply = forward()
        if (terms := reply.get("aggregations", {}).get("terms")) and terms["buckets"]:
            terms["buckets"] = damage(terms["buckets"])
        return status, reply

    told = []
    engine, direct = meddled(meddle, notify=told.append)
    assert answers(engine, methods=["jlh"]) == answers(direct, methods=["jlh"])
    assert "disagree with the stored counts" in told[0]
