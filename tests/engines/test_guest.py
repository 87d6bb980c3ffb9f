"""A cluster that someone else runs: its templates, snapshots, settings and proxies.

A test that changes the whole cluster asks for ``kind``, which means that no one else is using it.
"""

import os
from contextlib import contextmanager

import pytest

from sigterms.engines.server.connection import Refused
from sigterms.errors import SigtermsError
from tests.engines import corpora
from tests.engines.corpora import answers, contents

CORPUS = corpora.awkward(size=60)


@contextmanager
def template(server, pattern, content, api="_index_template", **more):
    content = {"settings": {"priority": 1}} | content  # OpenSearch fails on * with no settings.
    body = {"template": content, "priority": 900} if api == "_index_template" else content
    target = f"/{api}/theirs-{os.urandom(4).hex()}"
    server.request("PUT", target, {"index_patterns": [pattern]} | body | more)
    try:
        yield
    finally:
        server.request("DELETE", target)


@contextmanager
def cluster_settings(server, settings):
    server.request("PUT", "/_cluster/settings", {"persistent": settings})
    try:
        yield
    finally:
        server.request("PUT", "/_cluster/settings", {"persistent": dict.fromkeys(settings)})


def indexes(server, pattern):
    return list(server.request("GET", f"/{pattern}?expand_wildcards=all"))


@pytest.mark.parametrize("api", ["_index_template", "_template"])
@pytest.mark.parametrize("pattern", ["{}*", "*"])
def test_a_templates_alias_never_gets_our_index(
    new_engine, server, proxy, index, kind, api, pattern
):
    alias = f"all-{index}"

    def meddle(path, body, forward):
        reply = forward()
        behind.update(indexes(server, alias))
        return reply

    with template(server, pattern.format(index), {"aliases": {alias: {}}}, api):
        server.request("PUT", f"/{index}-theirs")
        behind, engine = set(), new_engine(proxy(meddle), index)
        for _ in range(2):
            engine.store(CORPUS)
    assert behind == {f"{index}-theirs"}
    assert contents(engine.open()) == contents(CORPUS)
    assert len(indexes(server, f"{index}*")) == 2


def test_a_user_who_may_not_see_the_templates(new_engine, server, proxy, index):
    def meddle(path, body, forward):
        if "_bulk" in path:
            behind.update(indexes(server, f"all-{index}"))
        return (403, {}) if "_template" in path else forward()

    with template(server, f"{index}*", {"aliases": {f"all-{index}": {}}}):
        server.request("PUT", f"/{index}-theirs")
        behind = set()
        new_engine(proxy(meddle), index).store(CORPUS)
    assert behind == {f"{index}-theirs"}


@pytest.mark.parametrize("api", ["_index_template", "_template"])
@pytest.mark.parametrize(
    "content",
    [
        {"mappings": {"_source": {"enabled": False}}},
        {"mappings": {"_source": {"excludes": ["data"]}}},
        {"mappings": {"_source": {"includes": ["text"]}, "_routing": {"required": True}}},
        {"mappings": {"properties": {"id": {"type": "long"}, "data.x": {"type": "text"}}}},
        {"settings": {"default_pipeline": "theirs", "final_pipeline": "theirs"}},
    ],
)
def test_a_template_does_not_bend_our_index(new_engine, server, index, content, api):
    engine = new_engine(server.url, index, notify=pytest.fail)
    with template(server, f"{index}*", content, api):
        engine.store(CORPUS)
    assert contents(engine.open()) == contents(CORPUS)
    assert answers(engine, methods=["jlh"])["jlh", 25][0]


def test_a_template_for_data_streams(new_engine, server, index):
    engine = new_engine(server.url, index)
    with template(server, f"{index}*", {}, data_stream={}):
        engine.store(CORPUS)
    assert contents(engine.open()) == contents(CORPUS)


def test_a_running_snapshot_only_delays_the_clean_up(new_engine, server, index, kind):
    first, told = new_engine(server.url, index), []
    first.store(corpora.with_empty_notes())
    slow = {"location": index, "max_snapshot_bytes_per_sec": "5kb"}
    server.request("PUT", f"/_snapshot/{index}", {"type": "fs", "settings": slow})

    def start_snapshot(done):
        if done == 1:
            server.request("PUT", f"/_snapshot/{index}/one", {"indices": index})

    new_engine(server.url, index, replace=True, notify=told.append).store(CORPUS, start_snapshot)
    assert contents(first.open()) == contents(CORPUS)
    assert "older copy" in told[0] and "snapshot" in told[0]
    server.request("DELETE", f"/_snapshot/{index}/one")
    new_engine(server.url, index, replace=True).store(CORPUS)
    assert len(indexes(server, f"{index}*")) == 1


def test_zone_awareness_gets_its_replicas(new_engine, server, index, kind):
    if not kind.startswith("opensearch"):
        pytest.skip("only OpenSearch demands replicas")
    awareness = "cluster.routing.allocation.awareness"
    zones = {"attributes": "zone", "force.zone.values": "a,b,c", "balance": True}
    engine = new_engine(server.url, index)
    with cluster_settings(server, {f"{awareness}.{key}": value for key, value in zones.items()}):
        with pytest.raises(Refused, match="awareness"):
            server.request("PUT", f"/{index}-theirs", {"settings": {"number_of_replicas": 0}})
        engine.store(CORPUS)
    assert contents(engine.open()) == contents(CORPUS)


def test_a_read_only_cluster_is_called_that(new_engine, server, index, kind):
    read_only = cluster_settings(server, {"cluster.blocks.read_only": True})
    with read_only, pytest.raises(SigtermsError, match="read-only") as raised:
        new_engine(server.url, index).store(CORPUS)
    assert "disk" not in str(raised.value)


def test_a_bad_gateway_is_tried_again_and_then_named(new_engine, server, proxy, index, hurried):
    direct, seen = new_engine(server.url, index), set()
    direct.store(CORPUS)

    def once(path, body, forward):
        again = (path, body) in seen
        seen.add((path, body))
        return forward() if again else (502 + len(seen) % 3, "<html>")

    assert answers(new_engine(proxy(once), index)) == answers(direct)
    with pytest.raises(SigtermsError, match=r"proxy that cannot reach it \(HTTP 504"):
        new_engine(proxy(lambda *request: (504, "<html>")), index).open()


def test_a_proxy_that_limits_requests(new_engine, proxy, index):
    def limited(most):
        return proxy(lambda _, body, forward: (413, "<html>") if len(body) > most else forward())

    engine = new_engine(limited(4000), index)
    engine.store(corpus := corpora.with_empty_notes())
    assert contents(engine.open()) == contents(corpus)
    with pytest.raises(SigtermsError, match=r"too large \(HTTP 413"):
        new_engine(limited(2000), index, engine.workdir).store(CORPUS)
