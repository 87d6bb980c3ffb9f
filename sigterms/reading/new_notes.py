"""Notes with no labels, to be scored."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sigterms.reading.arrays import is_empty, to_arrow
from sigterms.reading.columns import first_column
from sigterms.reading.roles import ColumnChoice, find_roles
from sigterms.reading.tables import open_table


def read_new_notes(
    path: Path | str,
    choice: ColumnChoice,
    notify: Callable[[str], None] = lambda notice: None,
    trained_on: dict[str, str] | None = None,
) -> Iterator[tuple[pa.StringArray, pa.StringArray]]:
    """Batches of ids and texts of every note, in order. ``notify`` hears of rows that were none.

    The columns that a model was ``trained_on``, if the file has them, come before the usual names.
    """
    earlier = {
        role: name for role, name in (trained_on or {}).items() if role not in choice.named()
    }
    table = open_table(
        path, encoding=choice.encoding, expect=[*earlier.values(), *choice.expected()]
    )
    found: dict[str, Any] = {role: first_column(table.names, [earlier[role]]) for role in earlier}
    choice = replace(choice, **found)
    roles = find_roles(table, choice, ("text", "id"))
    if "id" not in roles:
        notify("No id column was found, so the ids are the notes' numbers. --id names one.")
    count = 0
    for batch in table.batches(list(roles.values())):
        if "id" in roles:
            ids = pc.utf8_trim_whitespace(batch[roles["id"]])
            if (bare := is_empty(ids) & is_empty(batch[roles["text"]])).any():
                notify(f"Skipped {bare.sum():,} row(s) with neither an id nor a text.")
                ids, batch = ids.filter(to_arrow(~bare)), batch.filter(to_arrow(~bare))
        else:
            ids = to_arrow(np.arange(len(batch)) + count + 1).cast(pa.string())
        count += len(batch)
        yield ids, batch[roles["text"]]
    for notice in table.notices:
        notify(notice)
