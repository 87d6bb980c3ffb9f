"""A new, empty index that the cluster's templates have not bent, and that is in no alias of theirs.

A template's alias would show the notes' words to its readers, and with a second index behind it
would refuse its owner's writes. A request cannot turn such an alias down, as it can a setting.
"""

import re
import secrets
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import Any

from sigterms.engines.server.connection import SERVER_WAIT, Connection, Refused
from sigterms.engines.server.layout import FIELDS, Stamp
from sigterms.errors import SigtermsError

SLICING = "index.search.concurrent_segment_search.mode"
SETTINGS = {
    "number_of_replicas": 0,
    "refresh_interval": -1,  # It is written once, and refreshed then.
    "default_pipeline": "_none",
    "final_pipeline": "_none",
    SLICING: "none",  # OpenSearch would search a shard in slices, each with its own candidates.
}
MAPPINGS = {
    "dynamic": "strict",
    "properties": FIELDS,
    "_source": {"enabled": True, "includes": [], "excludes": []},
    "_routing": {"required": False},
}


class _TemplateInTheWay(SigtermsError):
    pass


def create_index(connection: Connection, stamp: Stamp, shards: int) -> tuple[str, str]:
    """Returns the index's name, and the alias through which to load it."""
    mark = secrets.token_hex(6)
    name, settings = f"{stamp.alias}-{mark}", SETTINGS | {"number_of_shards": shards}
    loading = f"{name}-loading"
    try:
        _check_templates(connection, name)
        _create(connection, name, loading, stamp, settings)
    except _TemplateInTheWay as obstacle:
        # No pattern but * is likely to match this name, and that one skips a hidden index.
        name = mark
        try:
            _create(connection, name, loading, stamp, settings | {"hidden": True})
        except (_TemplateInTheWay, Refused):
            raise SigtermsError(
                f"On {connection.url}, an index template {obstacle}. Nothing was stored. Choose "
                "a name that it does not match with --index, or use --engine embedded."
            ) from None
    return name, loading


def describe(connection: Connection, pattern: str) -> dict[str, Any]:
    """The aliases, mappings and settings of each index that a name leads to."""
    target = f"/{pattern}?expand_wildcards=all&master_timeout={SERVER_WAIT}"
    try:
        found = connection.request("GET", target)
    except Refused as refusal:
        if refusal.status == 404:
            return {}
        raise
    if not all(isinstance(index, dict) and "mappings" in index for index in found.values()):
        raise connection.not_a_server()
    return found


def delete(connection: Connection, name: str) -> None:
    connection.request("DELETE", f"/{name}?master_timeout={SERVER_WAIT}")


def _check_templates(connection: Connection, name: str) -> None:
    """Before there is an index to do harm. A user who may not ask finds out in ``_create``."""
    with suppress(Refused):
        reply = connection.request("POST", f"/_index_template/_simulate_index/{name}")
        aliases = list(reply.get("template", {}).get("aliases", ()))
        if not reply.get("template"):  # Templates of the older kind apply only then.
            for template in connection.request("GET", "/_template").values():
                if any(fnmatchcase(name, pattern) for pattern in template["index_patterns"]):
                    aliases += template["aliases"]
        _check_aliases(aliases)


def _check_aliases(aliases: list[str]) -> None:
    if aliases:
        raise _TemplateInTheWay(f"would show the notes' words through the alias {aliases[0]}")


def _create(
    connection: Connection, name: str, loading: str, stamp: Stamp, settings: dict[str, Any]
) -> None:
    body = {"settings": settings, "mappings": MAPPINGS | stamp.to_meta(), "aliases": {loading: {}}}
    try:
        reply = connection.request("PUT", f"/{name}", body)
    except Refused as refusal:
        # Asking first which server this is, and how it is set, needs rights to the whole cluster.
        zones = re.search(r"multiple of total awareness attributes \[(\d+)\]", refusal.reason)
        if SLICING in settings and SLICING in refusal.reason:
            settings = {key: value for key, value in settings.items() if key != SLICING}
        elif zones and not settings["number_of_replicas"]:
            settings = settings | {"number_of_replicas": max(int(zones[1]) - 1, 1)}
        elif re.search("template|write index|mapp", str(refusal.causes)):
            raise _TemplateInTheWay(f"forbids the index ({refusal.reason[:200]})") from None
        else:
            raise
        return _create(connection, name, loading, stamp, settings)
    try:
        index = describe(connection, name)[name]
        _check_aliases([alias for alias in index["aliases"] if alias != loading])
        if index["mappings"].get("_source"):
            raise _TemplateInTheWay("would keep part of each document out of _source")
        if not reply["shards_acknowledged"]:
            raise SigtermsError(
                f"The server at {connection.url} found no place for a new index. "
                "Check that its disk is not nearly full."
            )
    except BaseException:
        delete(connection, name)
        raise
