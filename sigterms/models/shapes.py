"""Checking that JSON has the shape that a file's format gives it.

A shape is a type, a tuple of the allowed values, a dict of shapes, or a list of one shape.
"""

from dataclasses import dataclass
from typing import Any

LARGEST = 1e30
"""No sum or product of a few such numbers overflows."""


@dataclass(frozen=True)
class Optional:
    """A value that may be absent, or null."""

    shape: Any


@dataclass(frozen=True)
class Each:
    """An object with any keys, whose values have one shape."""

    shape: Any


def misfit(value: Any, shape: Any) -> str | None:
    """Where, if anywhere, a value departs from its shape, as in ``.weighting.k1``."""
    if isinstance(shape, Optional):
        return None if value is None else misfit(value, shape.shape)
    if isinstance(shape, dict) and isinstance(value, dict):
        parts = [(key, value.get(key), part) for key, part in shape.items()]
    elif isinstance(shape, Each) and isinstance(value, dict):
        parts = [(key, item, shape.shape) for key, item in value.items()]
    elif isinstance(shape, list) and isinstance(value, list):
        parts = [(place, item, shape[0]) for place, item in enumerate(value)]
    elif shape is float:
        return None if type(value) in (int, float) and abs(value) < LARGEST else ""
    else:
        return None if type(value) is shape or (type(shape) is tuple and value in shape) else ""
    for key, item, part in parts:
        if (place := misfit(item, part)) is not None:
            return f".{key}{place}"
    return None
