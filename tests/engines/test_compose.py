"""The compose file, as Compose itself reads it. That needs no Docker engine."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from scripts.server import VERSIONS
from sigterms.engines.choice import COMPOSE_URL
from sigterms.engines.server.discovery import CLUSTER_NAME
from tests.engines.conftest import unavailable

FILE = Path(__file__).parents[2] / "docker-compose.yml"


def service(**variables):
    if not shutil.which("docker-compose"):
        unavailable("docker-compose is not on the PATH")
    command = ["docker-compose", "-f", FILE, "--env-file", os.devnull, "config", "--format", "json"]
    done = subprocess.run(command, env=os.environ | variables, capture_output=True, check=True)
    assert done.stderr == b""
    (service,) = json.loads(done.stdout)["services"].values()
    return service


def test_one_local_node_that_auto_recognises():
    node = service()
    assert node["image"] == f"elasticsearch:{VERSIONS['elasticsearch-9']}"
    assert [f"http://{port['host_ip']}:{port['published']}" for port in node["ports"]] == [
        COMPOSE_URL
    ]
    assert node["environment"]["cluster.name"] == CLUSTER_NAME
    assert node["environment"]["ES_JAVA_OPTS"] == "-Xms1g -Xmx1g"
    assert [volume["type"] for volume in node["volumes"]] == ["volume"]
    assert "_cluster/health" in node["healthcheck"]["test"][1]


@pytest.mark.parametrize("password", [None, "", "hunter 2"])
def test_security_is_on_exactly_when_there_is_a_password(password):
    node = service(**({} if password is None else {"ELASTIC_PASSWORD": password}))
    assert node["environment"]["xpack.security.enabled"] == ("true" if password else "false")
    assert node["environment"].get("ELASTIC_PASSWORD") == password
    data = node["volumes"][0]["target"]  # Where a password has always kept it.
    assert node["environment"]["path.data"] == (data if password else f"{data}/open")
    assert "hunter" not in node["healthcheck"]["test"][1]
