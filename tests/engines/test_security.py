"""A real Elasticsearch with TLS and passwords. OpenSearch's test build has no security plugin."""

import json
from base64 import b64encode
from pathlib import Path

import pytest

from scripts.server import Node
from sigterms.engines.choice import EngineChoice, engine_for_writing
from sigterms.engines.server.connection import Connection, Refused
from sigterms.errors import SigtermsError
from sigterms.workdir import Workdir
from tests.engines import corpora
from tests.engines.conftest import fill
from tests.engines.corpora import contents
from tests.engines.test_compose import service


@pytest.fixture(scope="module")
def secured(kind):
    with Node(kind if kind.startswith("elasticsearch") else "elasticsearch-9", secure=True) as node:
        node.settings["path.data"] = data_path(node.folder / "volume", ELASTIC_PASSWORD="any")
        yield node.start().wait()


def data_path(volume, **variables):
    """Where the compose file has its node keep data, if this folder is its volume."""
    node = service(**variables)
    return volume / Path(node["environment"]["path.data"]).relative_to(node["volumes"][0]["target"])


def api_key(node, name, *privileges):
    rights = {"indices": [{"names": [name], "privileges": privileges}]}
    wanted = {"name": "test", "role_descriptors": {"sigterms": rights}}
    return Connection(node.url).request("POST", "/_security/api_key", wanted)["encoded"]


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
    key = api_key(node, "notes*", "manage", "read", "write")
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
def test_refusals(node, run, tmp_path, monkeypatch, settings, address, message):
    url = node.url.replace("https://127.0.0.1", address)
    notes = corpora.write_notes(tmp_path / "notes.csv")
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(SigtermsError) as raised:
        run("work", "index", notes, "--url", url)
    said = str(raised.value)
    assert message in said and len(said.splitlines()) == 1
    assert "hunter2" not in said and node.password not in said
    assert Workdir(tmp_path / "work").engine_record() is None


def test_auto_does_not_wait_for_a_stock_node_with_tls(node, compose_at, tmp_path):
    compose_at(node.url.replace("https", "http"))
    assert engine_for_writing(Workdir(tmp_path), EngineChoice()).record() == {"engine": "embedded"}


def test_a_reader_needs_no_right_to_write(node, new_engine, monkeypatch):
    new_engine(node.url, "notes-read").store(corpus := corpora.awkward())
    key = api_key(node, "notes-read*", "read", "view_index_metadata")
    expected = corpora.answers(new_engine(node.url, "notes-read"))
    monkeypatch.setenv("ELASTIC_API_KEY", key)
    assert corpora.answers(new_engine(node.url, "notes-read")) == expected
    assert contents(new_engine(node.url, "notes-read").open()) == contents(corpus)


def test_the_least_rights_put_no_words_behind_a_templates_alias(node, new_engine, monkeypatch):
    owner = Connection(node.url)
    template = {"index_patterns": ["ward*"], "template": {"aliases": {"everything": {}}}}
    owner.request("PUT", "/_index_template/ward", template)
    owner.request("PUT", "/ward-theirs")
    monkeypatch.setenv("ELASTIC_API_KEY", api_key(node, "ward-ours*", "manage", "read", "write"))
    with pytest.raises(SigtermsError, match=r"alias everything.*--index"):
        new_engine(node.url, "ward-ours").store(corpora.with_empty_notes())
    assert list(owner.request("GET", "/ward*")) == ["ward-theirs"]


def test_a_source_and_an_engine_each_get_their_own_credentials(
    node, run, mock_server, server, index, monkeypatch, tmp_path
):
    notes = [{"text": f"fever {'cough' * (i % 2)} {'a' * i}", "label": i % 2} for i in range(60)]
    owner = Connection(node.url)
    owner.request("PUT", f"/{fill(owner, 'charts-1', notes)}/_alias/charts")
    key, sent = api_key(node, "charts", "read"), set()

    def engine(method, path, headers, body):
        sent.add(headers["authorization"])
        content = body if "_bulk" in path else json.loads(body or "null")
        try:
            return 200, server.request(method, path, content)
        except Refused as refusal:
            return refusal.status, {"error": {"type": "any", "reason": refusal.reason}}

    indexing = "index", f"{node.url}/charts", "--url", mock_server(engine), "--index", index
    monkeypatch.setenv("SIGTERMS_SOURCE_CA_CERT", str(node.ca_file))
    with pytest.raises(SigtermsError, match="Export SIGTERMS_SOURCE_PASSWORD"):
        run("work", *indexing)  # ELASTIC_PASSWORD would have been right, but is the engine's.
    monkeypatch.setenv("SIGTERMS_SOURCE_API_KEY", key)
    assert run("work", *indexing)["documents"] == 60
    assert key not in str(sent) and any(sent)

    run("work", "evaluate", "--models", "logistic")
    monkeypatch.delenv("SIGTERMS_SOURCE_API_KEY")
    with pytest.raises(SigtermsError, match="asks for credentials"):
        run("work", "predict", f"{node.url}/charts", as_json=False)
    with_password = node.url.replace("://", f"://elastic:{node.password}@")
    run("work", "index", f"{with_password}/charts", "--engine", "embedded")
    kept = str([path.read_bytes() for path in (tmp_path / "work").rglob("*.*")])
    assert f"{node.url}/charts" in kept and node.password not in kept and key not in kept


def test_the_compose_node_with_no_password_serves_none_of_this(node, new_engine):
    """The last test here, since it stops the node."""
    new_engine(node.url, "private").store(corpora.with_empty_notes())
    node.kill()
    with Node(node.kind) as reopened:
        reopened.settings["path.data"] = data_path(node.folder / "volume", ELASTIC_PASSWORD="")
        url = reopened.start().wait().url
        assert Connection(url).request("GET", "/*?expand_wildcards=all") == {}
        new_engine(url, "synthetic").store(corpora.awkward(size=60, synthetic=True))
