"""Typed values, spelled as a clean CSV file would spell them."""

import json
import math
import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sigterms.reading.arrays import strings, to_arrow, to_numpy

_EXACT = 2**53  # Whole numbers up to here survive in a float.
_NO_CAST = re.compile("binary|interval")


def as_text(value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, float):
        if value.is_integer() and abs(value) <= _EXACT:
            return str(int(value))
        return "" if math.isnan(value) else str(value)
    if value is None:
        return ""
    if isinstance(value, np.number | np.bool_ | np.ndarray | set | frozenset):
        return as_text(_plain(value))
    if isinstance(value, bool | list | tuple | dict):
        return json.dumps(value, ensure_ascii=False, default=_plain)
    if isinstance(value, datetime):
        moment = value.astimezone(UTC).replace(tzinfo=None) if value.tzinfo else value
        return str(moment).removesuffix(" 00:00:00")
    if isinstance(value, bytes):
        text = value.decode(errors="ignore")
        return text if text.encode() == value else f"0x{value.hex()}"
    return str(value)


def _plain(value: object) -> object:
    """The nearest thing that JSON has."""
    if isinstance(value, np.floating):
        return float(str(value))  # So that 0.1 in single precision stays 0.1.
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    return sorted(value, key=str) if isinstance(value, set | frozenset) else str(value)


def values_as_text(values: Iterable[object]) -> pa.StringArray:
    # Python and JSON can hold half of a surrogate pair, which UTF-8 cannot.
    return strings(as_text(value).encode(errors="replace").decode() for value in values)


def column_as_text(values: pa.Array) -> pa.StringArray:
    """``as_text`` for a whole column."""
    kind = values.type
    if pa.types.is_dictionary(kind):
        text = column_as_text(values.dictionary).take(values.indices)
    elif pa.types.is_floating(kind):
        text = _floats_as_text(values)
    elif pa.types.is_timestamp(kind):
        # Arrow holds these in UTC. Local times need a database of zones, which Windows lacks.
        text = values.cast(pa.timestamp(kind.unit)).cast(pa.string())
        text = pc.replace_substring_regex(text, r"( 00:00:00)?(\.0+)?$", "", max_replacements=1)
    elif pa.types.is_large_string(kind):
        text = pa.concat_arrays([values]).cast(pa.string())  # A slice may start beyond 2 GB.
    elif kind.num_fields or isinstance(kind, pa.BaseExtensionType) or _NO_CAST.search(str(kind)):
        text = values_as_text(values.to_pylist())
    else:
        text = values.cast(pa.string())
    return pc.coalesce(text, strings([""])[0]) if text.null_count else text


def as_paragraphs(cells: pa.StringArray) -> pa.StringArray:
    """Notes, where one that is a list of plain values has a paragraph for each."""
    if not pc.any(pc.starts_with(cells, '["')).as_py():
        return cells
    return values_as_text(map(_paragraphs, cells.to_pylist()))


def _paragraphs(cell: str) -> str:
    with suppress(ValueError, RecursionError):
        parts = json.loads(cell) if cell.startswith('["') else [cell]
        if not any(isinstance(part, dict | list) for part in parts):
            return "\n\n".join(map(as_text, parts))
    return cell


def _floats_as_text(values: pa.Array) -> pa.StringArray:
    """A column of ids turns to floats at its first blank, and must not read 1.2e+10."""
    zero = to_arrow(np.zeros(1))[0]
    numbers = to_numpy(pc.coalesce(values.cast(pa.float64()), zero))
    exact = (numbers == np.floor(numbers)) & (abs(numbers) <= _EXACT)
    integers = to_arrow(np.where(exact, numbers, 0).astype(np.int64)).cast(pa.string())
    text = pc.if_else(to_arrow(exact), integers, values.cast(pa.string()))
    return pc.if_else(pc.is_nan(values), strings([""])[0], text)
