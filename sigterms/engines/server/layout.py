"""What an index holds: a document for each note, and the corpus itself in packed pieces.

The notes' documents serve the ``significant_terms`` aggregation. The pieces serve everything else,
since a few large binary documents are read many times faster than one for each note.
"""

import json
from dataclasses import asdict, dataclass
from typing import Any, Self

from sigterms.corpus.base import CorpusInfo
from sigterms.engines.serialising import FORMAT
from sigterms.errors import check_format
from sigterms.strings import Strings

LONGEST_KEYWORD = 1024
"""Characters, at 4 bytes or fewer each. The servers' limit is 32,766 bytes."""

FIELDS: dict[str, dict[str, Any]] = {
    "id": {"type": "keyword", "ignore_above": LONGEST_KEYWORD},
    "label": {"type": "keyword"},
    "split": {"type": "keyword"},
    "terms": {"type": "keyword", "eager_global_ordinals": True},
    "pieces": {"type": "integer", "index": False},
    "data": {"type": "binary"},
}


def keyword(word: str, number: int) -> str:
    """A term or a class as the server knows it: itself, or if that is too long, ``#number``."""
    return f"#{number}" if len(word) > LONGEST_KEYWORD or word.startswith("#") else word


def column_of(key: str, vocabulary: Strings) -> int:
    """The inverse of ``keyword``, for a term. One that is not in the vocabulary gives -1."""
    column = int(key[1:]) if key.startswith("#") else vocabulary.find(key)
    return -1 if column is None else column


@dataclass(frozen=True)
class Stamp:
    """The mark of sigterms on an index, kept in its mapping's ``_meta``.

    ``alias`` is the name by which users know the index, and ``owner`` the id of the work folder
    that filled it. ``blocks`` and ``documents`` are 0 until it is full.
    """

    alias: str
    owner: str
    info: CorpusInfo
    blocks: int = 0
    documents: int = 0
    format: int = FORMAT

    def to_meta(self) -> dict[str, Any]:
        # As text, because the server does not keep the order of an object's keys.
        info = json.dumps(asdict(self.info))
        return {"_meta": {"sigterms": asdict(self) | {"info": info}}}

    @classmethod
    def of(cls, name: str, index: dict[str, Any]) -> Self | None:
        """The stamp on an index as the server describes it, or None if sigterms did not make it."""
        meta = raw_stamp(index)
        if not meta:
            return None
        check_format(f"The index {name}", meta.get("format"), FORMAT)
        return cls(info=CorpusInfo(**json.loads(meta.pop("info"))), **meta)


def raw_stamp(index: dict[str, Any]) -> dict[str, Any]:
    meta = index.get("mappings", {}).get("_meta", {}).get("sigterms")
    return dict(meta) if isinstance(meta, dict) and "owner" in meta else {}
