"""Typed values, spelled as a clean CSV file would spell them."""

import json
import math

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sigterms.reading.arrays import strings, to_arrow, to_numpy

_EXACT = 2**53  # Whole numbers up to here survive in a float.


def spell(value: object) -> str:
    if isinstance(value, str):
        return value
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, float) and value.is_integer() and abs(value) <= _EXACT:
        return str(int(value))
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(value)


def spell_column(values: pa.Array) -> pa.StringArray:
    """``spell`` for a whole column."""
    if pa.types.is_dictionary(values.type):
        values = values.dictionary_decode()
    if pa.types.is_nested(values.type) or isinstance(values.type, pa.BaseExtensionType):
        return strings(map(spell, values.to_pylist()))
    if pa.types.is_timestamp(values.type) and values.type.tz:
        # Arrow holds these in UTC. Local times need a database of zones, which Windows lacks.
        values = values.cast(pa.timestamp(values.type.unit))
    text = values.cast(pa.string())
    empty = strings([""])[0]
    if pa.types.is_floating(values.type):
        # A column of ids turns to floats at its first blank, and must not read 1.2e+10.
        zero = to_arrow(np.zeros(1))[0]
        numbers = to_numpy(pc.coalesce(values.cast(pa.float64()), zero))
        exact = (numbers == np.floor(numbers)) & (abs(numbers) <= _EXACT)
        integers = to_arrow(np.where(exact, numbers, 0).astype(np.int64)).cast(pa.string())
        text = pc.if_else(pc.is_nan(values), empty, pc.if_else(to_arrow(exact), integers, text))
    return pc.coalesce(text, empty) if text.null_count else text
