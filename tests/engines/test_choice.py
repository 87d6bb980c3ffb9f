"""Which engine is chosen. ``compose_at`` stands a test's own server in for the compose file's."""

import subprocess
import sys
from types import SimpleNamespace

import pytest

from scripts.server import free_port
from sigterms.engines.choice import EngineChoice, engine_for_reading, engine_for_writing
from sigterms.engines.server import discovery
from sigterms.errors import SigtermsError

OURS = 200, {"cluster_name": "sigterms"}
EMBEDDED = {"engine": "embedded"}


@pytest.fixture
def closed():
    return f"http://127.0.0.1:{free_port()}"


@pytest.fixture
def folder(tmp_path):
    return lambda record=None: SimpleNamespace(path=tmp_path, id="7", engine_record=lambda: record)


def on_server(url, index="sigterms-7"):
    return {"engine": "elasticsearch", "url": url, "index": index}


def test_auto_with_nothing_listening(folder):
    assert engine_for_writing(folder(), EngineChoice()).record() == EMBEDDED


@pytest.mark.parametrize("reply", [(200, {"cluster_name": "logs"}), (200, "<html>"), (404, {})])
def test_auto_passes_over_other_servers(folder, compose_at, mock_server, monkeypatch, reply):
    monkeypatch.setenv("ELASTIC_PASSWORD", "hunter2")
    sent = []
    compose_at(mock_server(lambda _, path, head, body: sent.append(head["authorization"]) or reply))
    assert engine_for_writing(folder(), EngineChoice("auto")).record() == EMBEDDED
    assert sent == [None]


@pytest.mark.parametrize("engine", [None, "elasticsearch"])
def test_a_starting_cluster_is_waited_for(folder, compose_at, mock_server, engine):
    replies, told = [None, (503, {}), OURS], []
    url = compose_at(mock_server(lambda *request: replies.pop(0)))
    chosen = engine_for_writing(folder(), EngineChoice(engine, announce=told.append))
    assert chosen.record() == on_server(url)
    assert replies == [] and len(told) == 1 and "Waiting" in told[0]


def test_the_wait_ends_without_a_fallback(folder, compose_at, mock_server, monkeypatch):
    monkeypatch.setattr(discovery, "PATIENCE", 0.3)
    compose_at(mock_server(lambda *request: None))
    with pytest.raises(SigtermsError, match=r"not ready.*--engine embedded"):
        engine_for_writing(folder(), EngineChoice())


def test_a_cluster_that_asks_for_a_password(folder, compose_at, mock_server, monkeypatch):
    def answer(method, path, headers, body):
        return OURS if headers["authorization"] == "ApiKey right" else (401, {})

    url, told = compose_at(mock_server(answer)), []
    assert engine_for_writing(folder(), EngineChoice(announce=told.append)).record() == EMBEDDED
    assert "asks for a password" in told[0]
    monkeypatch.setenv("ELASTIC_API_KEY", "wrong")
    with pytest.raises(SigtermsError, match="refused the credentials"):
        engine_for_writing(folder(), EngineChoice())
    monkeypatch.setenv("ELASTIC_API_KEY", "right")
    assert engine_for_writing(folder(), EngineChoice()).record() == on_server(url)


def test_a_work_folder_stays_on_its_server_when_it_is_down(folder, closed, compose_at, mock_server):
    record = on_server(closed, "notes")
    compose_at(mock_server(lambda *request: OURS))
    for choose in (engine_for_reading, engine_for_writing):
        assert choose(folder(record), EngineChoice()).record() == record
    assert engine_for_reading(folder(record), EngineChoice("embedded")).record() == record
    assert engine_for_writing(folder(record), EngineChoice("embedded")).record() == EMBEDDED


def test_reading_follows_an_embedded_record(folder, compose_at, mock_server):
    url = compose_at(mock_server(lambda *request: OURS))
    assert engine_for_reading(folder(EMBEDDED), EngineChoice()).record() == EMBEDDED
    with pytest.raises(SigtermsError, match="in the embedded engine"):
        engine_for_reading(folder(EMBEDDED), EngineChoice(url=url))


def test_reading_in_an_empty_folder(folder, closed):
    named = EngineChoice(url=closed, index="notes")
    assert engine_for_reading(folder(), named).record() == on_server(closed, "notes")
    with pytest.raises(SigtermsError, match=r"run sigterms index first\."):
        engine_for_reading(folder(), EngineChoice())
    with pytest.raises(SigtermsError, match="--index"):
        engine_for_reading(folder(), EngineChoice(url=closed))


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        (EngineChoice("embedded", index="notes"), "--index is for a server"),
        (EngineChoice("embedded", shards=2), "--shards is for a server"),
        (EngineChoice("solr"), "auto, embedded, elasticsearch"),
        (EngineChoice(shards=0), "--shards must be"),
    ],
)
def test_mistakes(folder, choice, message):
    with pytest.raises(SigtermsError, match=message):
        engine_for_writing(folder(), choice)


def test_the_embedded_route_does_not_import_the_client(tmp_path, closed):
    program = f"""
import sys
from sigterms.engines import choice
choice.COMPOSE_URL = {closed!r}
choice.engine_for_writing(choice.Workdir("work"), choice.EngineChoice())
assert "elasticsearch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
