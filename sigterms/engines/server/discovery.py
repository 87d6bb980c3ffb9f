"""Whether the server on the compose file's port is the compose file's cluster."""

import socket
import ssl
import time
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

from sigterms.engines.server.access import how_to_sign_in
from sigterms.engines.server.connection import Connection, Refused, Unreachable
from sigterms.errors import SigtermsError

CLUSTER_NAME = "sigterms"
PATIENCE = 120.0
"""Seconds to wait for a node that is starting."""


def is_compose_cluster(url: str, announce: Callable[[str], None]) -> bool:
    """Ask what listens at ``url`` for its name. Docker accepts connections before the node does."""
    connection, deadline, waiting = Connection(url), time.monotonic() + PATIENCE, False
    while time.monotonic() < deadline:
        try:
            return _health(connection).get("cluster_name") == CLUSTER_NAME
        except Unreachable:
            if _speaks_tls(url):
                return False
        except Refused as refusal:
            if refusal.status == 401 and connection.has_credentials:
                raise SigtermsError(f"{refusal} Or use --engine embedded.") from None
            if refusal.status == 401:
                announce(
                    f"A server at {url} asks for a password. To use it, export {how_to_sign_in()}."
                )
            if refusal.status != 503:
                return False
        if not waiting:
            announce(f"Waiting for the server at {url} to start (--engine embedded does without).")
            waiting = True
        time.sleep(0.5)
    raise SigtermsError(
        f"Something accepts connections at {url}, but was not ready after {PATIENCE:.0f} s. "
        "See docker compose logs, or use --engine embedded."
    )


def _health(connection: Connection) -> dict[str, Any]:
    """Answered once the cluster has a master. The server gets credentials only if it asks."""
    page = "/_cluster/health?master_timeout=1s"
    try:
        return connection.request("GET", page, anonymous=True)
    except Refused as refusal:
        if refusal.status == 401 and connection.has_credentials:
            return connection.request("GET", page)
        raise


def _speaks_tls(url: str) -> bool:
    """A stock Elasticsearch hangs up on plain HTTP, just as Docker does for a starting node."""
    address = urlsplit(url)
    try:
        with socket.create_connection((address.hostname, address.port or 80), timeout=2) as plain:
            ssl.create_default_context().wrap_socket(
                plain, server_hostname=address.hostname
            ).close()
    except OSError as error:
        return isinstance(error, ssl.SSLCertVerificationError)
    return True
