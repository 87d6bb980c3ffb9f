"""Run Elasticsearch or OpenSearch for tests and benchmarks where there is no Docker engine.

    python scripts/server.py install elasticsearch-9
    python scripts/server.py run elasticsearch-9 -- pytest tests/engines
    python scripts/server.py run --nodes 2 opensearch-3

``run`` starts a node on a free loopback port, runs the command with SIGTERMS_TEST_URL and
SIGTERMS_TEST_KIND set, and then stops the node and deletes its data. With no command it serves
until interrupted.
It needs Linux or macOS, ``micromamba`` and ``mvn``. Servers are installed in SIGTERMS_SERVERS,
or else in the temporary folder.
"""

import argparse
import os
import secrets
import shutil
import signal
import socket
import ssl
import subprocess
import sys
import tempfile
import time
import urllib.request
from base64 import b64encode
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, Self

import psutil

VERSIONS = {
    "elasticsearch-9": "9.5.3",
    "elasticsearch-8": "8.19.21",
    "opensearch-3": "3.5.0",
    "opensearch-2": "2.19.1",
}
NOBODY = 65534


def installed(name: str) -> Path:
    """The folder of a server, of ``openjdk`` or of ``docker-compose``, installed on first use."""
    default = Path(tempfile.gettempdir(), f"sigterms-servers-{os.getuid()}")
    root = Path(os.environ.get("SIGTERMS_SERVERS") or default).resolve()
    root.mkdir(0o755, parents=True, exist_ok=True)
    if root.stat().st_uid != os.getuid():
        sys.exit(f"{root} belongs to another user. Set SIGTERMS_SERVERS to a folder of yours.")
    product = name.rstrip("-0123456789")
    version = VERSIONS.get(name) or {"openjdk": "21", "docker-compose": "5"}[name]
    folder = root / f"{product}-{version}"
    home = folder / "libexec/opensearch" if product == "opensearch" else folder
    if not (folder / "installed").exists():
        shutil.rmtree(folder, ignore_errors=True)
        if product == "elasticsearch":  # Elastic's minimal distribution: the core, and security.
            zipped = f"org.elasticsearch.distribution.integ-test-zip:elasticsearch:{version}:zip"
            _call("mvn", "-q", "-B", "dependency:unpack", f"-Dartifact={zipped}",
                  "-Dmdep.overWriteReleases", f"-DoutputDirectory={root}", cwd=root)  # fmt: skip
            _add_plugin(folder, version)
        else:
            alone = ["--no-deps"] * (product == "opensearch")  # Version 2 fails on the newest Java.
            _call("micromamba", "create", "-qy", "-p", folder, "-c", "conda-forge", *alone,
                  f"{product}={version}")  # fmt: skip
        if name in VERSIONS:
            (home / "plugins").mkdir(exist_ok=True)
        (folder / "installed").touch()
    return home


def _call(*command: Any, **options: Any) -> None:
    done = subprocess.run(command, capture_output=True, text=True, **options)
    if done.returncode:
        raise RuntimeError(f"{command[0]} failed:\n{done.stdout}{done.stderr}")


def _add_plugin(home: Path, version: str) -> None:
    source, plugin = Path(__file__).with_name("EmailAnalysis.java"), home / "plugins/email-analysis"
    _call(_java() / "bin/javac", "-proc:none", "-cp", home / "lib/*", "-d", plugin, source)
    _call(_java() / "bin/jar", "cf", "plugin.jar", ".", cwd=plugin)
    (plugin / "plugin-descriptor.properties").write_text(
        f"name={plugin.name}\nclassname={source.stem}\ndescription=For tests\nversion=1\n"
        f"java.version=21\nelasticsearch.version={version}\n"
    )


def _java() -> Path:
    return installed("openjdk") / "lib/jvm"


def _kill_with_children(process: subprocess.Popen[bytes]) -> None:
    if process.poll() is None:
        for child in psutil.Process(process.pid).children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                child.kill()
        process.kill()
        process.wait()


def free_port() -> int:
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


class Node:
    """A server process with folders and ports of its own. Leaving ``with`` removes them all.

    ``secure`` gives Elasticsearch a ``password`` and TLS, with its certificate in ``ca_file``.
    A ``brief`` node starts sooner and runs slower: it leaves out Java's optimising compiler.
    """

    def __init__(self, kind: str, heap: str = "512m", *, secure: bool = False, brief: bool = True):
        self.kind, self.home = kind, installed(kind)
        self.folder = Path(tempfile.mkdtemp(prefix="sigterms-node-"))
        self.config = self.folder / "config"
        shutil.copytree(self.home / "config", self.config)
        port, self.transport_port = free_port(), free_port()
        self.url = f"{'https' if secure else 'http'}://127.0.0.1:{port}"
        self.password = secrets.token_hex(12) if secure else None
        self.ca_file = self.config / "ca.pem" if secure else None
        self.process: subprocess.Popen[bytes] | None = None
        self.options = [f"-Xms{heap}", f"-Xmx{heap}", "-XX:+UseG1GC"]
        self.options += ["-XX:TieredStopAtLevel=1"] * brief
        self.settings: dict[str, Any] = {
            "cluster.name": "sigterms",
            "node.name": self.folder.name,
            "node.attr.zone": "a",
            "discovery.type": "single-node",
            "network.host": "127.0.0.1",
            "http.port": port,
            "transport.port": self.transport_port,
            "path.data": self.folder / "data",
            "path.repo": self.folder / "snapshots",
            "path.logs": self.folder / "logs",
            "cluster.routing.allocation.disk.threshold_enabled": "false",
        }
        if kind.startswith("elasticsearch"):
            self.settings["xpack.security.enabled"] = str(secure).lower()
        for name in ("logs", "tmp"):
            (self.folder / name).mkdir()
        self.environment = dict(os.environ)
        for product in ("ES", "OPENSEARCH"):
            self.environment[f"{product}_JAVA_HOME"] = str(_java())
            self.environment[f"{product}_PATH_CONF"] = str(self.config)
            self.environment[f"{product}_TMPDIR"] = str(self.folder / "tmp")
        if secure:
            self._secure()

    def _secure(self) -> None:
        store = self.config / "http.p12"
        keytool = _java() / "bin/keytool", "-keystore", store, "-storepass", self.password
        _call(*keytool, "-genkeypair", "-keyalg", "EC", "-dname", "CN=sigterms",
              "-ext", "san=ip:127.0.0.1")  # fmt: skip
        _call(*keytool, "-exportcert", "-rfc", "-file", self.ca_file)
        names = "bootstrap.password", "xpack.security.http.ssl.keystore.secure_password"
        _call("bash", self.home / "bin/elasticsearch-keystore", "add", "-xf", *names,
              input=f"{self.password}\n" * 2, env=self.environment)  # fmt: skip
        self.settings["xpack.security.http.ssl.enabled"] = "true"
        self.settings["xpack.security.http.ssl.keystore.path"] = store

    def start(self) -> Self:
        product = self.kind.partition("-")[0]
        lines = [f"{name}: {value}\n" for name, value in self.settings.items()]
        (self.config / f"{product}.yml").write_text("".join(lines))
        # The stock options log to the installation, which the node's user cannot write to.
        stock = (self.home / "config/jvm.options").read_text().splitlines()
        kept = [line for line in stock if "gc.log" not in line and "-Xm" not in line]
        (self.config / "jvm.options").write_text("\n".join(kept + self.options))
        command = ["bash", self.home / "bin" / product]
        user: dict[str, Any] = {}
        if os.getuid() == 0:  # The servers refuse to run as root.
            user = {"user": NOBODY, "group": NOBODY, "extra_groups": []}
            for path in [self.folder, *self.folder.rglob("*")]:
                os.chown(path, NOBODY, NOBODY)
        with (self.folder / "output").open("ab") as output:
            self.process = subprocess.Popen(
                command, cwd=self.folder, env=self.environment, stdin=subprocess.DEVNULL,
                stdout=output, stderr=output, **user,
            )  # fmt: skip
        return self

    def wait(self, nodes: int = 1) -> Self:
        """Return once the cluster has that many nodes, and all its primary shards."""
        query = f"wait_for_status=yellow&wait_for_nodes={nodes}&timeout=1s"
        request = urllib.request.Request(f"{self.url}/_cluster/health?{query}")
        if self.password:
            login = b64encode(f"elastic:{self.password}".encode()).decode()
            request.add_header("Authorization", f"Basic {login}")
        tls = urllib.request.HTTPSHandler(context=ssl.create_default_context(cafile=self.ca_file))
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), tls)
        deadline = time.monotonic() + 240
        while self.process and self.process.poll() is None and time.monotonic() < deadline:
            with suppress(OSError), opener.open(request, timeout=5):
                return self
            time.sleep(0.2)
        raise RuntimeError(f"No {self.kind}:\n{(self.folder / 'output').read_text()[-4000:]}")

    def kill(self) -> None:
        """Stop at once, as in a power cut. The data stays, and ``start`` brings the node back."""
        if self.process:
            _kill_with_children(self.process)
            self.process = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.kill()
        shutil.rmtree(self.folder, ignore_errors=True)


@contextmanager
def cluster(kind: str, size: int, heap: str = "512m") -> Iterator[list[Node]]:
    """Nodes that have found each other. The first is the master."""
    with ExitStack() as stack:
        master, *others = nodes = [stack.enter_context(Node(kind, heap)) for _ in range(size)]
        for node in nodes:
            del node.settings["discovery.type"]
            node.settings["discovery.seed_hosts"] = f"127.0.0.1:{master.transport_port}"
            node.settings["path.repo"] = master.settings["path.repo"]
        master.settings["cluster.initial_master_nodes"] = master.settings["node.name"]
        for node in others:
            node.settings["node.roles"] = "[data, ingest]"
        for node in nodes:
            node.start()
        yield [node.wait(size) for node in nodes]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    actions = parser.add_subparsers(dest="action", required=True)
    install = actions.add_parser("install", help="install, and print where")
    install.add_argument("names", nargs="+", choices=[*VERSIONS, "openjdk", "docker-compose"])
    run = actions.add_parser("run", help="run a command beside a new node")
    run.add_argument("kind", choices=VERSIONS)
    run.add_argument("command", nargs="*")
    run.add_argument("--heap", default="512m")
    run.add_argument("--nodes", type=int, default=1)
    given = parser.parse_args()
    if given.action == "install":
        print(*map(installed, given.names), sep="\n")
        return
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # So that the node is stopped too.
    with cluster(given.kind, given.nodes, given.heap) as (node, *_):
        print(f"{given.kind} is at {node.url}", flush=True)
        if not given.command:
            signal.pause()
        found = {"SIGTERMS_TEST_URL": node.url, "SIGTERMS_TEST_KIND": given.kind}
        command = subprocess.Popen(given.command, env=os.environ | found)
        try:
            sys.exit(command.wait())
        finally:
            _kill_with_children(command)  # It may have started nodes of its own.


if __name__ == "__main__":
    main()
