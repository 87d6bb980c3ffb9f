"""Servers for the tests: one that all share, nodes of a test's own, and mocks."""

import atexit
import json
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import urllib3
from filelock import FileLock
from typer.testing import CliRunner

from scripts.server import VERSIONS, free_port
from sigterms.cli.app import app
from sigterms.engines.choice import EngineChoice, engine_for_writing
from sigterms.engines.server.connection import Connection
from sigterms.workdir import Workdir

SECRETS = [
    f"{prefix}_{name}"
    for prefix in ("ELASTIC", "SIGTERMS_SOURCE")
    for name in ("PASSWORD", "USERNAME", "API_KEY", "CA_CERT")
]


def unavailable(reason):
    (pytest.fail if os.environ.get("SIGTERMS_TEST_REQUIRED") else pytest.skip)(reason)


def fill(server, name, documents, *, shards=1, mappings=None, ids=True):
    """Make a user's own index. Its documents' ids count from 1, or else are left to the server."""
    settings = {"number_of_shards": shards, "number_of_replicas": 0}
    server.request("PUT", f"/{name}", {"settings": settings, "mappings": mappings or {}})
    lines = [
        json.dumps(line) + "\n"
        for number, document in enumerate(documents, 1)
        for line in ({"index": {"_id": str(number)} if ids else {}}, document)
    ]
    reply = server.request("POST", f"/{name}/_bulk?refresh=true", "".join(lines).encode())
    assert not reply["errors"]
    return name


@pytest.fixture(autouse=True)
def no_secrets(monkeypatch):
    """The developer's own credentials stay out of the tests."""
    for name in SECRETS:
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(autouse=True)
def compose_at(monkeypatch):
    """Moves the address at which ``auto`` looks. Until a test names one, nothing listens there."""

    def move(url):
        monkeypatch.setattr("sigterms.engines.choice.COMPOSE_URL", url)
        return url

    move(f"http://127.0.0.1:{free_port()}")
    return move


@pytest.fixture(scope="session")
def server_url(tmp_path_factory):
    """A real server with no password: the one at SIGTERMS_TEST_URL, or else a container.

    The first xdist worker to ask starts the container, and leaves its address for the others.
    """
    if url := os.environ.get("SIGTERMS_TEST_URL"):
        return url
    folder = tmp_path_factory.getbasetemp()
    address = (folder.parent if "PYTEST_XDIST_WORKER" in os.environ else folder) / "server-url"
    with FileLock(address.with_suffix(".lock")):
        if not address.exists():
            address.write_text(start_container())
    return address.read_text()


def start_container():
    import docker
    from testcontainers.community.elasticsearch import ElasticSearchContainer

    try:
        docker.from_env(timeout=5).ping()
    except (docker.errors.DockerException, OSError):
        unavailable("no server: set SIGTERMS_TEST_URL, start Docker, or use scripts/server.py run")
    container = ElasticSearchContainer(f"elasticsearch:{VERSIONS['elasticsearch-9']}")
    container.with_env("discovery.type", "single-node").with_env("cluster.name", "sigterms")
    container.with_env("ES_JAVA_OPTS", "-Xms512m -Xmx512m")
    atexit.register(container.start().stop)  # A worker exits only once all workers are done.
    return f"http://{container.get_container_host_ip()}:{container.get_exposed_port(9200)}"


@pytest.fixture(scope="session")
def server(server_url):
    """For looking at the shared server behind the engine's back."""
    return Connection(server_url)


@pytest.fixture(scope="session")
def kind():
    """The kind of server of which a test may start, and stop, nodes of its own."""
    if not os.environ.get("SIGTERMS_TEST_KIND"):
        unavailable("needs nodes of its own: run the tests through scripts/server.py run")
    return os.environ["SIGTERMS_TEST_KIND"]


@pytest.fixture(scope="module")
def prefix(server):
    """Starts the names of a module's indexes on the shared server, which go when it ends."""
    prefix = f"sigterms-test-{os.urandom(4).hex()}"
    yield prefix
    for name in server.request("GET", f"/{prefix}*?expand_wildcards=all"):
        server.request("DELETE", f"/{name}")


@pytest.fixture
def index(prefix):
    return f"{prefix}-{os.urandom(4).hex()}"


@pytest.fixture(scope="session")
def new_engine(tmp_path_factory):
    """Makes engines, each with a work folder of its own unless given one."""

    def make(url=None, index=None, workdir=None, **options):
        choice = EngineChoice(None if url else "embedded", url, index, **options)
        return engine_for_writing(workdir or Workdir(tmp_path_factory.mktemp("work")), choice)

    return make


@pytest.fixture
def mock_server():
    """Serves ``answer(method, path, headers, body) -> (status, reply)``; None hangs up."""
    servers = []

    def start(answer):
        class Handler(BaseHTTPRequestHandler):
            def respond(self):
                body = self.rfile.read(int(self.headers.get("content-length", 0)))
                if answered := answer(self.command, self.path, self.headers, body):
                    status, reply = answered
                    is_page = isinstance(reply, str)
                    content = (reply if is_page else json.dumps(reply)).encode()
                    self.send_response(status)
                    self.send_header("content-type", "text/html" if is_page else "application/json")
                    self.send_header("content-length", str(len(content)))
                    self.end_headers()
                    self.wfile.write(content)

            do_GET = do_POST = do_PUT = do_DELETE = respond

            def log_message(self, *args):
                pass

        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        servers.append(server)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        return f"http://127.0.0.1:{server.server_port}"

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def proxy(mock_server, server_url):
    """Gives a URL of the shared server whose requests pass ``meddle(path, body, forward)``."""

    def start(meddle):
        def answer(method, path, headers, body):
            def forward(body=body):
                kind = {"content-type": headers.get("content-type", "application/json")}
                reply = urllib3.request(method, server_url + path, body=body or None, headers=kind)
                return reply.status, reply.json()

            return meddle(path, body, forward)

        return mock_server(answer)

    return start


@pytest.fixture
def hurried(monkeypatch):
    monkeypatch.setattr("sigterms.engines.server.connection.PAUSES", (0.001,) * 6)


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs a command in this process, in the named work folder, with no engine set."""
    monkeypatch.delenv("SIGTERMS_ENGINE")

    def run(folder, *args, as_json=True):
        arguments = [*args, "--workdir", tmp_path / folder, *["--json"] * as_json]
        done = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert done.exit_code == 0, done.output
        printed = done.stdout.replace(str(tmp_path / folder), "WORKDIR")
        return json.loads(printed) if as_json else printed

    return run
