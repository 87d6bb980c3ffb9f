"""A real Elasticsearch with TLS and passwords. OpenSearch's test build has no security plugin."""

from base64 import b64encode

import pytest

from scripts.server import Node
from sigterms.engines.choice import EngineChoice, engine_for_writing
from sigterms.engines.server.connection import Connection
from sigterms.errors import SigtermsError
from sigterms.workdir import Workdir
from tests.engines import corpora
from tests.engines.corpora import contents

# What docs/elasticsearch.md asks an administrator to grant.
LEAST_RIGHTS = {"indices": [{"names": ["notes*"], "privileges": ["manage", "read", "write"]}]}


@pytest.fixture(scope="module")
def secured(kind):
    with Node(kind if kind.startswith("elasticsearch") else "elasticsearch-9", secure=True) as node:
        yield node.start().wait()


@pytest.fixture
def node(secured, monkeypatch):
    monkeypatch.setenv("ELASTIC_CA_CERT", str(secured.ca_file))
    monkeypatch.setenv("ELASTIC_PASSWORD", secured.password)
    return secured


@pytest.mark.parametrize("place", ["environment", "address"])
def test_patients_notes_go_in_and_no_secret_comes_out(node, cli, tmp_path, monkeypatch, place):
    url = node.url
    if place == "address":
        url = url.replace("://", f"://elastic:{node.password}@")
        monkeypatch.delenv("ELASTIC_PASSWORD")
    commands = ("index", corpora.write_notes(tmp_path / "notes.csv")), ("extract", "--show-query")
    runs = [cli(*command, "--url", url) for command in (*commands, ["evaluate"])]
    said = str([(done.stdout, done.stderr) for done in runs])
    kept = str([path.read_bytes() for path in cli.workdir.rglob("*.*")])
    assert node.url in said and node.url in kept
    for secret in node.password, b64encode(f"elastic:{node.password}".encode()).decode():
        assert secret not in said + kept


def test_an_api_key_with_the_least_rights(node, new_engine, monkeypatch):
    wanted = {"name": "test", "role_descriptors": {"sigterms": LEAST_RIGHTS}}
    key = Connection(node.url).request("POST", "/_security/api_key", wanted)["encoded"]
    monkeypatch.setenv("ELASTIC_API_KEY", key)
    engine, embedded = new_engine(node.url, "notes"), new_engine()
    for corpus in corpora.awkward(), corpora.with_empty_notes():
        engine.store(corpus)
    embedded.store(corpus)
    assert corpora.answers(engine) == corpora.answers(embedded)
    assert contents(engine.open()) == contents(corpus)
    with pytest.raises(SigtermsError, match="denies this user"):
        new_engine(node.url, "theirs").store(corpus)


def test_another_user(node, new_engine, monkeypatch):
    user = {"password": "pässword: 1/2", "roles": ["superuser"]}
    Connection(node.url).request("PUT", "/_security/user/ann", user)
    monkeypatch.setenv("ELASTIC_USERNAME", "ann")
    monkeypatch.setenv("ELASTIC_PASSWORD", user["password"])
    engine = new_engine(node.url, "anns")
    engine.store(corpora.with_empty_notes())
    assert contents(engine.open()) == contents(corpora.with_empty_notes())


@pytest.mark.parametrize(
    ("settings", "address", "message"),
    [
        ({"ELASTIC_PASSWORD": "hunter2"}, "https://127.0.0.1", "refused the credentials"),
        ({"ELASTIC_API_KEY": "hunter2"}, "https://127.0.0.1", "credentials in ELASTIC_API_KEY"),
        ({}, "https://elastic:hunter2@127.0.0.1", "credentials in the address"),
        ({"ELASTIC_PASSWORD": ""}, "https://127.0.0.1", "asks for credentials"),
        ({"ELASTIC_CA_CERT": ""}, "https://127.0.0.1", "set ELASTIC_CA_CERT"),
        ({}, "https://localhost", "No verified TLS"),  # The certificate is for another name.
        ({}, "http://127.0.0.1", "needs https://"),
    ],
)
def test_refusals(node, cli, tmp_path, settings, address, message):
    url = node.url.replace("https://127.0.0.1", address)
    notes = corpora.write_notes(tmp_path / "notes.csv")
    said = cli.refusal("index", notes, "--url", url, env=settings)
    assert message in said and len(said.splitlines()) == 1
    assert "hunter2" not in said and node.password not in said
    assert Workdir(cli.workdir).engine_record() is None


def test_auto_does_not_wait_for_a_stock_node_with_tls(node, compose_at, tmp_path):
    compose_at(node.url.replace("https", "http"))
    assert engine_for_writing(Workdir(tmp_path), EngineChoice()).record() == {"engine": "embedded"}


def test_a_reader_needs_no_right_to_write(node, new_engine, monkeypatch):
    new_engine(node.url, "notes-read").store(corpus := corpora.awkward())
    rights = {
        "indices": [{"names": ["notes-read*"], "privileges": ["read", "view_index_metadata"]}]
    }
    wanted = {"name": "reader", "role_descriptors": {"sigterms": rights}}
    key = Connection(node.url).request("POST", "/_security/api_key", wanted)["encoded"]
    expected = corpora.answers(new_engine(node.url, "notes-read"))
    monkeypatch.setenv("ELASTIC_API_KEY", key)
    assert corpora.answers(new_engine(node.url, "notes-read")) == expected
    assert contents(new_engine(node.url, "notes-read").open()) == contents(corpus)
