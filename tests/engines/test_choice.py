"""Which engine is chosen. Each test names its own address in place of the compose file's."""

import subprocess
import sys
from types import SimpleNamespace

import pytest

from scripts.server import free_port
from sigterms.engines.choice import EngineChoice, engine_for_reading, engine_for_writing
from sigterms.engines.server import discovery
from sigterms.errors import SigtermsError

OURS = 200, {"cluster_name": "sigterms", "cluster_uuid": "abc"}
EMBEDDED = {"engine": "embedded"}


@pytest.fixture
def closed():
    return f"http://127.0.0.1:{free_port()}"


@pytest.fixture
def folder(tmp_path):
    return lambda record=None: SimpleNamespace(path=tmp_path, id="7", engine_record=lambda: record)


def on_server(url, index="sigterms-7"):
    return {"engine": "elasticsearch", "url": url, "index": index}


def test_auto_with_nothing_listening(folder, closed):
    assert engine_for_writing(folder(), EngineChoice(), closed).record() == EMBEDDED


@pytest.mark.parametrize("reply", [(200, {"cluster_name": "logs"}), (200, "<html>"), (404, {})])
def test_auto_passes_over_other_servers(folder, mock_server, monkeypatch, reply):
    monkeypatch.setenv("ELASTIC_PASSWORD", "hunter2")
    sent = []
    url = mock_server(lambda _, path, headers, body: sent.append(headers["authorization"]) or reply)
    assert engine_for_writing(folder(), EngineChoice("auto"), url).record() == EMBEDDED
    assert sent == [None]


@pytest.mark.parametrize("engine", [None, "elasticsearch"])
def test_a_starting_cluster_is_waited_for(folder, mock_server, engine):
    replies, told = [None, (503, {}), (200, OURS[1] | {"cluster_uuid": "_na_"}), OURS], []
    url = mock_server(lambda *request: replies.pop(0))
    chosen = engine_for_writing(folder(), EngineChoice(engine, notify=told.append), url)
    assert chosen.record() == on_server(url)
    assert replies == [] and len(told) == 1 and "Waiting" in told[0]


def test_the_wait_ends_without_a_fallback(folder, mock_server, monkeypatch):
    monkeypatch.setattr(discovery, "PATIENCE", 0.3)
    with pytest.raises(SigtermsError, match=r"not ready.*--engine embedded"):
        engine_for_writing(folder(), EngineChoice(), mock_server(lambda *request: None))


def test_a_work_folder_stays_on_its_server_even_when_that_is_down(folder, closed, mock_server):
    record, compose = on_server(closed, "notes"), mock_server(lambda *request: OURS)
    for choose in (engine_for_reading, engine_for_writing):
        assert choose(folder(record), EngineChoice(), compose).record() == record
    embedded = EngineChoice("embedded")
    assert engine_for_reading(folder(record), embedded, compose).record() == record
    assert engine_for_writing(folder(record), embedded, compose).record() == EMBEDDED


def test_reading_follows_an_embedded_record(folder, mock_server):
    url = mock_server(lambda *request: OURS)
    assert engine_for_reading(folder(EMBEDDED), EngineChoice(), url).record() == EMBEDDED
    with pytest.raises(SigtermsError, match="in the embedded engine"):
        engine_for_reading(folder(EMBEDDED), EngineChoice(url=url), url)


def test_reading_in_an_empty_folder(folder, closed):
    named = EngineChoice(url=closed, index="notes")
    assert engine_for_reading(folder(), named, closed).record() == on_server(closed, "notes")
    with pytest.raises(SigtermsError, match=r"run sigterms index first\."):
        engine_for_reading(folder(), EngineChoice(), closed)
    with pytest.raises(SigtermsError, match="--index"):
        engine_for_reading(folder(), EngineChoice(url=closed), closed)


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        (EngineChoice("embedded", index="notes"), "--index is for a server"),
        (EngineChoice("embedded", shards=2), "--shards is for a server"),
        (EngineChoice("solr"), "auto, embedded, elasticsearch"),
        (EngineChoice(shards=0), "--shards must be"),
    ],
)
def test_mistakes(folder, closed, choice, message):
    with pytest.raises(SigtermsError, match=message):
        engine_for_writing(folder(), choice, closed)


def test_the_embedded_route_does_not_import_the_client(tmp_path, closed):
    program = f"""
import pathlib, sys
from sigterms.engines.choice import *
engine_for_writing(Workdir(pathlib.Path("work")), EngineChoice(), {closed!r})
assert "elasticsearch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
