"""Where a server is and how to prove who is asking. Secrets come from the environment."""

import os
import re
import ssl
from base64 import b64encode
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import SplitResult, unquote, urlsplit

from elastic_transport.client_utils import parse_cloud_id

from sigterms.errors import SigtermsError

ENGINE, SOURCE = "ELASTIC", "SIGTERMS_SOURCE"
"""How the names of the variables start, for the engine's server and for a source's."""
CLOUD_ID = re.compile(r"[^/@:]*:[A-Za-z0-9+/]{16,}=*")


@dataclass(frozen=True)
class Access:
    """``url`` holds no secret, so it may be shown and stored. ``given_in`` says where one was.

    ``prefixes`` start the names of the variables that this server may be sent, best first.
    """

    url: str
    prefixes: Sequence[str]
    authorization: str | None = field(default=None, repr=False)
    given_in: str | None = None


def how_to_sign_in(prefix: str = ENGINE) -> str:
    return f"{prefix}_PASSWORD (and {prefix}_USERNAME, unless it is elastic) or {prefix}_API_KEY"


def access_to(address: str, prefixes: Sequence[str] = (ENGINE,)) -> Access:
    """Tidy an address, and find its credentials: in it, else an API key, else a password."""
    url, parts = tidy(address), _split(address)
    if parts.password is not None:
        login = _basic(unquote(parts.username or ""), unquote(parts.password))
        return Access(url, prefixes, login, "the address")
    for prefix in prefixes:
        if key := os.environ.get(f"{prefix}_API_KEY", "").strip():
            if not (key.isascii() and key.isprintable()):
                raise SigtermsError(f"{prefix}_API_KEY is not valid. Give the key's encoded form.")
            return Access(url, prefixes, f"ApiKey {key}", f"{prefix}_API_KEY")
        if password := os.environ.get(f"{prefix}_PASSWORD"):
            user = parts.username or os.environ.get(f"{prefix}_USERNAME") or "elastic"
            given_in = f"{prefix}_USERNAME and {prefix}_PASSWORD"
            return Access(url, prefixes, _basic(user, password), given_in)
    return Access(url, prefixes)


def tidy(address: str) -> str:
    """A URL or an Elastic Cloud ID as a URL with its port, and without credentials."""
    try:
        parts = _split(address)
        port = parts.port or {"http": 80, "https": 443}[parts.scheme]
        # What follows a / or # inside a password would be taken for a path, and then shown.
        sound = "@" not in parts.path and not parts.query and not parts.fragment
    except (ValueError, KeyError):
        sound = False
    if not sound or parts.scheme not in ("http", "https") or not parts.hostname:
        raise SigtermsError(
            "The server's address is not valid. Write it like https://host:9200, and put "
            f"credentials in {how_to_sign_in()}."
        )
    host = f"[{parts.hostname}]" if ":" in parts.hostname else parts.hostname
    return f"{parts.scheme}://{host}:{port}{parts.path.rstrip('/')}"


def is_same_server(first: str, second: str) -> bool:
    urls = {tidy(url).replace("://localhost:", "://127.0.0.1:") for url in (first, second)}
    return len(urls) == 1


def _split(address: str) -> SplitResult:
    address = address.strip()
    if CLOUD_ID.fullmatch(address):
        with suppress(ValueError):
            if found := parse_cloud_id(address).es_address:
                address = "https://{}:{}".format(*found)
    return urlsplit(address if "://" in address else f"http://{address}")


def _basic(user: str, password: str) -> str:
    return "Basic " + b64encode(f"{user}:{password}".encode(errors="surrogateescape")).decode()


def trusted_authorities(prefixes: Sequence[str] = (ENGINE,)) -> str | None:
    """The file of certificate authorities that the user names, in place of the public ones."""
    for prefix in prefixes:
        if path := os.environ.get(f"{prefix}_CA_CERT"):
            try:
                ssl.create_default_context(cafile=path)
            except OSError:
                raise SigtermsError(
                    f"{prefix}_CA_CERT names no readable certificate. Give the path of a PEM file."
                ) from None
            return path
    return None
