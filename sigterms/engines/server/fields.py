"""The fields of a user's documents, as the columns and cells of a table."""

import re
from typing import Any

from sigterms.engines.server.layout import FIELDS
from sigterms.engines.server.searching import Json, UserIndex
from sigterms.errors import SigtermsError
from sigterms.parallel import ordered_map
from sigterms.reading.identifiers import named_like_identifier

SAMPLE = 100
"""Documents that are read whole at each end of the index, to find fields that no mapping has."""
NO_COLUMN = re.compile("vector|feature|percolator")
"""Types of field that hold neither a note nor a fact about one."""

DATES = {"date", "date_nanos", "unmapped"}


class Fields:
    """``names`` are the fields that the documents of ``query`` have, as dotted paths.

    A pattern may also match indexes that sigterms made. ``query`` then leaves them out.
    """

    def __init__(self, index: UserIndex, query: Json) -> None:
        self._index, self._mapped = index, index.field_capabilities()
        ours = set(self._mapped["indices"])
        for name, mapping in FIELDS.items():
            ours &= self._indexes_with(name, mapping["type"])
        if ours == set(self._mapped["indices"]):
            cause = "holds sigterms's own counts, and no notes" if ours else "matches no index"
            raise SigtermsError(f"{index.name} {cause}. Check the index's name.")
        others = {"filter": query, "must_not": {"terms": {"_index": sorted(ours)}}}
        self.query = {"bool": others} if ours else query
        self.names = self._find_names()
        types = self._mapped["fields"]
        self.dates = {name for name in types if types[name].keys() <= DATES}

    def _indexes_with(self, name: str, kind: str) -> set[str]:
        found = self._mapped["fields"].get(name, {}).get(kind)
        return set(found.get("indices") or self._mapped["indices"]) if found else set()

    def _find_names(self) -> list[str]:
        hits = self._index.search(self.query, SAMPLE)
        hits += self._index.search(self.query, SAMPLE, order="desc")
        if not hits:
            raise SigtermsError(f"{self._index.name} has no documents, or none that --query finds.")
        if unkept := [hit["_index"] for hit in hits if "_source" not in hit]:
            raise SigtermsError(
                f"{self._index.name}: {unkept[0]} keeps no _source, so its notes cannot be read. "
                "Use the files that it was filled from."
            )
        seen = {name for hit in hits for name in flatten(hit["_source"])}
        types = self._mapped["fields"]
        unfit = {name for name, kinds in types.items() if NO_COLUMN.search(" ".join(kinds))}
        leaves = {name for name, kinds in types.items() if not kinds.keys() & {"object", "nested"}}
        # Not text.keyword, which is another way to search text.
        rare = [
            name
            for name in sorted(leaves - seen - unfit)
            if not name.startswith("_") and name.rpartition(".")[0] not in leaves
        ]
        for name, is_column in zip(rare, ordered_map(self._is_column, rare, 4), strict=True):
            if is_column:
                seen.add(name)
        return sorted(name for name in seen if unfit.isdisjoint([name, name.rpartition(".")[0]]))

    def _is_column(self, name: str) -> bool:
        """A field that is only searched, such as a copy or an alias of another, is no column.

        But one that may name the patient must not go unnoticed: reading it will be refused.
        """
        query = {"bool": {"filter": [self.query, {"exists": {"field": name}}]}}
        hits = self._index.search(query, 1, [name])
        return bool(hits) and (name in cells_of(hits[0]) or named_like_identifier(name))


def cells_of(hit: Json) -> Json:
    """A date that is kept as a number is taken as the server spells it, if it was asked to."""
    cells = flatten(hit.get("_source", {})) | {"_id": hit["_id"]}
    for name, dates in hit.get("fields", {}).items():
        if name in cells and re.fullmatch(r"-?[\d.]{5,}", str(cells[name])):  # Not a year.
            cells[name] = dates[0]
    return cells


def flatten(source: Json) -> Json:
    """The values by their dotted paths. As on the server, null and [] are no value."""
    found: dict[str, list[Any]] = {}

    def visit(path: str, value: Any) -> None:
        if isinstance(value, dict):
            for key, inner in value.items():
                visit(f"{path}.{key}", inner)
        elif isinstance(value, list) and value:
            for item in value:
                visit(path, item)
        else:
            found.setdefault(path, []).extend([] if value in (None, []) else [value])

    for name, value in source.items():
        visit(name, value)
    return {path: each if len(each) > 1 else next(iter(each), None) for path, each in found.items()}
