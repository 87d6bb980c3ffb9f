"""Where the server is and how to prove who is asking. Secrets come from the environment."""

import os
import ssl
from base64 import b64encode
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

from sigterms.errors import SigtermsError

HOW_TO_SIGN_IN = "ELASTIC_PASSWORD (and ELASTIC_USERNAME, unless it is elastic) or ELASTIC_API_KEY"


@dataclass(frozen=True)
class Access:
    """``url`` holds no secret, so it may be shown and stored. ``source`` names the secret's."""

    url: str
    authorization: str | None = field(default=None, repr=False)
    source: str | None = None


def access_to(url: str) -> Access:
    """Tidy an address, and find its credentials: in it, else an API key, else a password."""
    try:
        parts = urlsplit(url.strip() if "://" in url else f"http://{url.strip()}")
        port = parts.port or {"http": 80, "https": 443}[parts.scheme]
        # What follows a / or # inside a password would be taken for a path, and then shown.
        sound = parts.scheme in ("http", "https") and not {"@", "?", "#"} & set(
            url.partition(parts.netloc)[2]
        )
    except (ValueError, KeyError):
        sound = False
    if not sound or not parts.hostname:
        raise SigtermsError(
            "The server's address is not valid. Write it like https://host:9200, and put "
            f"credentials in {HOW_TO_SIGN_IN}."
        )
    host = f"[{parts.hostname}]" if ":" in parts.hostname else parts.hostname
    url = f"{parts.scheme}://{host}:{port}{parts.path.rstrip('/')}"
    if parts.password is not None:
        login = _basic(unquote(parts.username or ""), unquote(parts.password))
        return Access(url, login, "the address")
    if key := os.environ.get("ELASTIC_API_KEY", "").strip():
        if not (key.isascii() and key.isprintable()):
            raise SigtermsError("ELASTIC_API_KEY is not valid. Set it to the key's encoded form.")
        return Access(url, f"ApiKey {key}", "ELASTIC_API_KEY")
    if password := os.environ.get("ELASTIC_PASSWORD"):
        user = parts.username or os.environ.get("ELASTIC_USERNAME") or "elastic"
        return Access(url, _basic(user, password), "ELASTIC_USERNAME and ELASTIC_PASSWORD")
    return Access(url)


def _basic(user: str, password: str) -> str:
    return "Basic " + b64encode(f"{user}:{password}".encode(errors="surrogateescape")).decode()


def trusted_authorities() -> str | None:
    """The file of certificate authorities that the user names, in place of the public ones."""
    path = os.environ.get("ELASTIC_CA_CERT")
    if not path:
        return None
    try:
        ssl.create_default_context(cafile=path)
    except OSError:
        raise SigtermsError(
            "ELASTIC_CA_CERT names no readable certificate. Set it to the path of a PEM file."
        ) from None
    return path
