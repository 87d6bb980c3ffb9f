"""Which engine a command uses. The server's client is imported only once a server is meant."""

import socket
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from sigterms.engines.base import Engine
from sigterms.engines.embedded import EmbeddedEngine
from sigterms.errors import SigtermsError, check_choice
from sigterms.workdir import Workdir

ENGINES = ("auto", "embedded", "elasticsearch")
COMPOSE_URL = "http://127.0.0.1:9200"


def _ignore(message: str) -> None:
    """The listener of a caller who does not want to know."""


@dataclass(frozen=True)
class EngineChoice:
    """What the user asked for. ``on_request`` gets each request as text for Kibana's console.

    ``announce`` hears at once of a wait, and ``notify`` of what the user must know of the result.
    """

    engine: str | None = None
    url: str | None = None
    index: str | None = None
    shards: int | None = None
    replace: bool = False
    open_server: bool = False
    on_request: Callable[[str], None] | None = None
    announce: Callable[[str], None] = _ignore
    notify: Callable[[str], None] = _ignore


def engine_for_writing(workdir: Workdir, choice: EngineChoice) -> Engine:
    """The engine that ``index`` fills. A work folder on a server stays there unless told."""
    wanted, record = _wanted(choice), workdir.engine_record() or {}
    if wanted == "embedded":
        return EmbeddedEngine(workdir)
    url = choice.url or record.get("url") or COMPOSE_URL
    compose_is_up = url == COMPOSE_URL and _compose_is_up(url, choice)  # Waits if it is starting.
    if wanted == "auto" and "url" not in record and not compose_is_up:
        return EmbeddedEngine(workdir)
    index = choice.index or record.get("index") or f"sigterms-{workdir.id}"
    return _server(url, index, choice, workdir)


def engine_for_reading(workdir: Workdir, choice: EngineChoice) -> Engine:
    """The engine that holds the work folder's corpus, or the index that the user names."""
    wanted = _wanted(choice)
    if choice.url and choice.index:
        return _server(choice.url, choice.index, choice, workdir)
    record: dict[str, Any] = workdir.engine_record() or {}
    if index := choice.index or record.get("index"):
        return _server(choice.url or record.get("url") or COMPOSE_URL, index, choice, workdir)
    if not record:
        other = ", or name the server's index with --index" if wanted == "elasticsearch" else ""
        raise SigtermsError(f"{workdir.path} holds no notes: run sigterms index first{other}.")
    if wanted == "elasticsearch":
        raise SigtermsError(
            f"The notes of {workdir.path} are in the embedded engine, not on a server. Leave out "
            "--url and --engine (SIGTERMS_URL, SIGTERMS_ENGINE), or name an index with --index."
        )
    return EmbeddedEngine(workdir)


def _wanted(choice: EngineChoice) -> str:
    engine = (choice.engine or "auto").lower()
    check_choice("engine", engine, ENGINES)
    flags = {"--url": choice.url, "--index": choice.index, "--shards": choice.shards}
    given = [flag for flag, value in flags.items() if value not in (None, "")]
    if given and engine == "embedded":
        raise SigtermsError(
            f"{given[0]} is for a server, but the engine is set to embedded. Drop one of the two."
        )
    return "elasticsearch" if given else engine


def _compose_is_up(url: str, choice: EngineChoice) -> bool:
    address = urlsplit(url)
    try:
        socket.create_connection((address.hostname, address.port or 80), timeout=0.5).close()
    except OSError:
        return False
    from sigterms.engines.server.discovery import is_compose_cluster

    return is_compose_cluster(url, choice.announce)


def _server(url: str, index: str, choice: EngineChoice, workdir: Workdir) -> Engine:
    from sigterms.engines.server.connection import Connection
    from sigterms.engines.server.engine import ServerEngine

    return ServerEngine(
        Connection(url, choice.on_request),
        index,
        workdir,
        choice.notify,
        shards=choice.shards,
        replace=choice.replace,
        open_server=choice.open_server,
        named=bool(choice.index),
    )
