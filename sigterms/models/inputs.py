"""From new notes, as a file or a Python caller holds them, to what a model reads."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from sigterms.errors import SigtermsError
from sigterms.features.base import Inputs
from sigterms.features.covariates import Categories, Column
from sigterms.models.status import STATUSES, status_codes
from sigterms.parallel import ordered_map
from sigterms.reading.columns import find_column, first_column
from sigterms.reading.labels import level_key
from sigterms.strings import Strings
from sigterms.tokens.batches import batches_of
from sigterms.tokens.counter import TermCounter


def read_inputs(
    notes: Any, counter: TermCounter, text: str, covariates: Mapping[str, bool]
) -> Inputs:
    """``notes`` are texts, or a frame with the column ``text`` and the covariates."""
    texts = texts_of(notes, text, covariates)
    return Inputs(*counter.count(batches_of(texts)), frame_covariates(notes, covariates))


def statuses(notes: Any, counter: TermCounter, text: str, least_share: float = 0) -> np.ndarray:
    """For each text, one of ``STATUSES``."""

    def check(texts: Strings) -> np.ndarray:
        return status_codes(texts, *counter.count_with_familiar(texts)[1:], least_share)

    parts = ordered_map(check, batches_of(texts_of(notes, text), allow_missing=True))
    return np.array(STATUSES)[np.concatenate([np.zeros(0, int), *parts])]


def text_column(notes: Any, covariates: Any) -> str:
    """A training frame's one column that is no covariate, or else ``text``."""
    others = [name for name in _column_names(notes) if not first_column(list(covariates), [name])]
    return others[0] if len(others) == 1 else "text"


def texts_of(notes: Any, text: str, covariates: Any = ()) -> Any:
    """A frame's only column, else the one named ``text``; ``a,b`` joins two, as ``--text`` does."""
    names = _column_names(notes)
    if not names:
        return notes
    if len(names) == 1 and not covariates:
        return notes[names[0]]
    if "," not in text or first_column(names, [text, "text"]):
        return notes[find_column(names, [*dict.fromkeys([text, "text"])], "The frame")]
    from sigterms.reading.roles import joined_text, text_columns
    from sigterms.reading.tables import open_table

    table = open_table(notes)
    parts = text_columns(table, text)
    return joined_text(table.read(parts), parts)


def frame_covariates(notes: Any, covariates: Mapping[str, bool | None]) -> dict[str, Column]:
    """Each covariate by its name, and whether it is a number: None if its values are to say."""
    if not covariates:
        return {}
    if not (names := _column_names(notes)):
        raise SigtermsError(
            f"This model needs the columns {', '.join(covariates)} beside the text. "
            "Give a frame that has them."
        )
    from sigterms.reading.tables import open_table

    found = {name: find_column(names, name, "The frame") for name in covariates}
    table = open_table({name: notes[own] for name, own in found.items()})
    cells = table.read(list(found))
    return {name: read_covariate(cells[name], name, covariates[name]) for name in found}


def read_covariate(
    cells: Any,
    name: str,
    is_number: bool | None,
    where: Callable[[int], str] = lambda row: f"Row {row + 1:,}",
) -> Column:
    """A column of Arrow strings as numbers or as categories."""
    from sigterms.reading.arrays import distinct
    from sigterms.reading.numerals import read_numbers

    if is_number is not False:
        numbers = read_numbers(cells, name, where, required=bool(is_number))
        if numbers is not None:
            return numbers
    return categories(*distinct(cells))


def categories(levels: Any, codes: np.ndarray) -> Categories:
    """The categories of values that index ``levels``, where spellings of one level are one."""
    spellings = levels if isinstance(levels, list) else levels.to_pylist()
    keys, places = np.unique([level_key(level) for level in spellings], return_inverse=True)
    return Categories(keys.tolist(), places[codes])


def _column_names(notes: Any) -> list[str]:
    """Of a pandas or polars frame, an Arrow table or a dict. Other holders of texts have none."""
    names = notes if isinstance(notes, Mapping) else getattr(notes, "column_names", None)
    names = getattr(notes, "columns", ()) if names is None else names
    return [name for name in names if isinstance(name, str)]
