"""The error that users see. Its message spells options as the command line does."""

import math
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from numbers import Integral, Real
from typing import Any


class SigtermsError(ValueError):
    """A mistake that the user can mend. The message names the cause and the remedy."""


def check_choice(kind: str, name: str, known: Collection[str]) -> None:
    if name not in known:
        raise SigtermsError(f"There is no {kind} {name!r}. Choose from: {', '.join(known)}.")


def check_format(what: str, found: object, supported: int) -> None:
    """Refuse stored data whose format version this release cannot read."""
    if not isinstance(found, int) or isinstance(found, bool) or found < 1:
        raise SigtermsError(f"{what} is damaged: it has no format version. Make it again.")
    if found > supported:
        raise SigtermsError(
            f"{what} has format version {found}, and this sigterms reads up to {supported}. "
            "Upgrade sigterms."
        )


def check_range(option: str, value: Any, low: float, high: float = math.inf) -> None:
    """Refuse a number out of range. An integer ``low`` asks for a whole number."""
    whole = isinstance(low, int)
    if not isinstance(value, Integral if whole else Real) or not low <= float(value) <= high:
        span = f"from {low:g} up" if high == math.inf else f"from {low:g} to {high:,}"
        raise SigtermsError(f"{option} takes a {'whole ' * whole}number {span}, not {value!r}.")


_COMMANDS = "index|extract|context|evaluate|report|resample|fit|predict|validate|deploy"
_SWITCHES = "no_group drop_unlabelled allow_group_overlap replace open_server"
_SPELLINGS = re.compile(
    rf"""(?<![\w/-])(?:
        '[^']*'(?!\w) | "[^"]*"                                       # The user's own text.
        | --(?P<option>[a-z]+(?:-[a-z]+)*)
          (?:\ (?P<value>'[^']*'|\d+(?!\w|[.,]\d)) | \ (?:COL|FILE|A,B)\b)?
        | sigterms\ (?P<command>{_COMMANDS})\b
    )""",
    re.VERBOSE,
)


def respell(message: str, **names: str) -> str:
    """A message with its options and commands as Python spells them, or as ``names`` has them.

    >>> respell("Give --group 'mrn' or --no-group, and lower --vocab.", vocab="size")
    "Give `group='mrn'` or `no_group=True`, and lower `size=`."
    """

    def spelling(found: re.Match[str]) -> str:
        if option := (found["option"] or "").replace("-", "_"):
            value = found["value"] or "True" * (option in _SWITCHES.split())
            return f"`{names.get(option, option)}={value}`"
        return f"`Study.{found['command']}`" if found["command"] else found[0]

    return _SPELLINGS.sub(spelling, message)


@contextmanager
def python_spelling(**names: str) -> Iterator[None]:
    """Respell the errors of a block, or as a decorator of a function, that Python users call."""
    try:
        yield
    except SigtermsError as error:
        error.args = (respell(str(error), **names),)
        raise


estimator_spelling = python_spelling(vocab="size", group="groups", seed="random_state")
"""The decorator for the estimators, which name some options as scikit-learn would."""
