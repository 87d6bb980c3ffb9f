"""Requests to a server, and the message for each way in which one can fail.

They go through the official client's transport. Its API methods would refuse OpenSearch, and ask
Elasticsearch 8 for a media type that it lacks.
"""

import json
import re
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import elasticsearch

from sigterms.engines.server.access import ENGINE, access_to, how_to_sign_in, trusted_authorities
from sigterms.errors import SigtermsError

FIRST_TIMEOUT = 8.0
"""Seconds for a server to show that it is there at all. After that it may take its time."""
BULK_TIMEOUT = 60.0
TIMEOUT = 600.0
SERVER_WAIT = "5s"
"""How long the server may wait for a missing master or shard. Left to itself, up to a minute."""
PAUSES = (0.2, 0.4, 0.8, 1.6, 3.2, 6.4)
"""Seconds before each new try at a server that is too busy."""
GATEWAY_TRIES = 4
GATEWAY_FAULTS = (502, 503, 504)
REPEATABLE = re.compile(r"GET |\w+ [^?]*/_(search|refresh|mapping|simulate)")
"""Requests that do no harm if they were carried out and are sent again."""
LOST_NODE = {
    f"{cause}_exception"
    for cause in ("node_not_connected", "node_disconnected", "node_closed", "connect_transport")
}
"""How a cluster fails, with status 500, until it has noticed that one of its nodes is gone."""


class Unreachable(SigtermsError):
    """No answer came, so the server may or may not have done what was asked."""


class Refused(SigtermsError):
    """The server answered with an error. ``reason`` may quote the request, so show it with care."""

    def __init__(self, message: str, status: int, error: Any = None) -> None:
        super().__init__(message)
        self.status, self.causes = status, _causes(error)
        self.reason = next(reversed(self.causes.values()), "")


def attempts() -> Iterator[None]:
    """Yields once for each try at a busy server, backing off in between."""
    yield
    for pause in PAUSES:
        time.sleep(pause)
        yield


def is_busy(status: int, error: Any) -> bool:
    """Whether waiting may help. A full disk also answers 429, and there it does not."""
    return status == 429 and "cluster_block_exception" not in _causes(error)


def _may_pass(status: int, error: Any) -> bool:
    """Whether a proxy or a shard may be back in a moment. For a master, the server has waited."""
    return status in GATEWAY_FAULTS and "master_not_discovered_exception" not in _causes(error)


def _causes(error: Any) -> dict[str, str]:
    """The reason for each type of exception in an error, outermost first."""
    if not isinstance(error, dict):
        return {}
    causes = {str(error.get("type")): str(error.get("reason"))}
    for inner in [*error.get("root_cause", []), error.get("caused_by")]:
        causes |= _causes(inner)
    return causes


class Connection:
    """One server. It may be used from several threads.

    ``prefixes`` start the names of the variables whose credentials it may be sent.
    """

    if_down = (
        "Start it (docker compose up), or check the address and whether it needs https://. To work "
        "without a server, index with --engine embedded."
    )
    rights = (
        "On the index's name followed by *, grant read and view_index_metadata to read it, or "
        "manage, read and write to fill it."
    )

    def __init__(
        self,
        url: str,
        on_request: Callable[[str], None] | None = None,
        prefixes: Sequence[str] = (ENGINE,),
    ) -> None:
        self._access = access_to(url, prefixes)
        self.url = self._access.url
        self._on_request, self._showing = on_request, threading.Lock()
        self._timeout = FIRST_TIMEOUT
        authorities = trusted_authorities(prefixes) if self.url.startswith("https") else None
        options: dict[str, Any] = {"ca_certs": authorities} if authorities else {}
        try:
            self._transport = elasticsearch.Elasticsearch(self.url, **options).transport
        except ValueError:
            raise SigtermsError(f"{self.url} is not a valid address of a server.") from None

    @property
    def has_credentials(self) -> bool:
        return self._access.authorization is not None

    def request(
        self, method: str, target: str, body: Any = None, *, anonymous: bool = False
    ) -> dict[str, Any]:
        """The server's reply to ``body``: JSON values, or the bytes of a bulk request."""
        repeatable = REPEATABLE.match(f"{method} {target}")
        for tries, _ in enumerate(attempts(), 1):
            status, reply = self._send(method, target, body, anonymous)
            error = reply.get("error") if isinstance(reply, dict) else None
            passing = repeatable and tries < GATEWAY_TRIES and _may_pass(status, error)
            if not passing and not is_busy(status, error):
                break
        if not isinstance(reply, dict) and (status < 400 or status == 404):
            raise self.not_a_server()
        if status >= 300:
            raise self.refusal(status, error, quote=not isinstance(body, bytes))
        return reply

    def search(self, index: str, body: dict[str, Any]) -> dict[str, Any]:
        target = f"/{index}/_search?allow_partial_search_results=false"
        return self.whole(self.request("POST", target, body))

    def whole(self, reply: dict[str, Any]) -> dict[str, Any]:
        """A search's reply, unless the server has passed off part of an answer as a success."""
        shards = reply["_shards"]
        answered = shards["successful"] + shards.get("skipped", 0)
        missing = shards.get("failed") or answered < shards["total"]
        if missing or reply["timed_out"] or reply.get("_clusters", {}).get("skipped"):
            raise self.refusal(503, {"type": "part of an answer"})
        return reply

    def _send(self, method: str, target: str, body: Any, anonymous: bool) -> tuple[int, Any]:
        bulk = isinstance(body, bytes)
        headers = {"accept": "application/json"}
        if body is not None:
            headers["content-type"] = "application/x-ndjson" if bulk else "application/json"
        if self._access.authorization and not anonymous:
            headers["authorization"] = self._access.authorization
        if self._on_request and not bulk:
            shown = "" if body is None else "\n" + json.dumps(body, indent=2, ensure_ascii=False)
            with self._showing:
                self._on_request(f"{method} {target}{shown}")
        try:
            meta, reply = self._transport.perform_request(
                method,
                target,
                body=body,
                headers=headers,
                max_retries=0,  # A bulk request that was cut off may have been carried out.
                request_timeout=min(self._timeout, BULK_TIMEOUT) if bulk else self._timeout,
            )
        except elasticsearch.SSLError:
            raise SigtermsError(
                f"No verified TLS connection to {self.url}. If it has its own certificate "
                f"authority, set {self._access.prefixes[-1]}_CA_CERT to that file; if it has no "
                "TLS, write http://."
            ) from None
        except elasticsearch.SerializationError:
            raise self.not_a_server() from None
        except elasticsearch.TransportError:
            self._timeout = FIRST_TIMEOUT
            message = f"The server at {self.url} does not answer. {self.if_down}"
            raise Unreachable(message) from None
        self._timeout = TIMEOUT
        return meta.status, reply

    def not_a_server(self) -> SigtermsError:
        return Refused(f"{self.url} is not Elasticsearch or OpenSearch. Check the address.", 0)

    def refusal(self, status: int, error: Any, quote: bool = True) -> Refused:
        """The error to raise. The reason for refusing a note may quote it, so that is left out."""
        causes = _causes(error)
        kind, reason = next(reversed(causes.items()), (f"HTTP {status}", ""))
        block = causes.get("cluster_block_exception") if status != 503 else None
        if status == 401 and self._access.given_in:
            problem = f"refused the credentials in {self._access.given_in}. Correct them."
        elif status == 401:
            problem = f"asks for credentials. Export {how_to_sign_in(self._access.prefixes[-1])}."
        elif block and "disk" in block:
            problem = "blocks writing because its disk is full. Free some space there."
        elif block:
            problem = f"is set to block this ({block[:200]}). Ask its administrator."
        elif status == 403:
            problem = f"denies this user access. {self.rights}"
        elif status == 413:
            problem = (
                "(or a proxy before it) refuses a request as too large (HTTP 413). Raise the "
                "proxy's limit on a request's body, or http.max_content_length, to 1 MB or more."
            )
        elif status in GATEWAY_FAULTS and not causes:
            problem = f"is behind a proxy that cannot reach it ({kind}). Try later."
        elif status == 429:
            problem = f"is still overloaded after several tries ({kind}). Try later, or add heap."
        elif status == 503 or LOST_NODE & causes.keys():
            problem = f"has missing shards or is starting ({kind}). Start all its nodes, and retry."
        else:
            detail = f"{kind}: {reason[:200]}" if quote and reason else kind
            problem = f"refused a request ({detail}). Check the address, and the server's log."
        return Refused(f"The server at {self.url} {problem}", status, error)
