"""Which column of a file of notes plays which role."""

from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from sigterms.errors import SigtermsError
from sigterms.reading.arrays import matches, strings, to_arrow
from sigterms.reading.columns import first_column, name_key
from sigterms.reading.subgroups import USUAL_NUMBERS, USUAL_SUBGROUPS
from sigterms.reading.tables import Table

PATIENT_NAMES = ("subject_id", "patient_id", "pat_id", "patient", "patient_nbr", "mrn")
USUAL_NAMES = {
    "text": ("text",),
    "label": ("readmit", "label"),
    "id": ("id", "note_id", "hadm_id"),
    "group": (*PATIENT_NAMES, "group"),
    "split": (),
    "date": (),
}
_OPTIONS = {role: f"--{role}" for role in USUAL_NAMES} | {"date": "--split-by-date"}


@dataclass(frozen=True)
class ColumnChoice:
    """What the user said about the columns. A role that is None is found by its usual names.

    ``text`` may name several columns, as ``a,b`` or one by one. ``keep_if_usable`` are stored like
    ``keep``, but never cause a refusal.
    """

    text: str | tuple[str, ...] | None = None
    label: str | None = None
    positive: tuple[str, ...] = ()
    id: str | None = None
    group: str | None = None
    no_group: bool = False
    split: str | None = None
    date: str | None = None
    date_order: str | None = None
    keep: tuple[str, ...] = ()
    keep_if_usable: tuple[str, ...] = ()
    encoding: str | None = None
    drop_unlabelled: bool = False

    def named(self) -> dict[str, str]:
        """The column that was given for each role. In Python, it may have been a number."""
        given = {role: getattr(self, role) for role in USUAL_NAMES}
        return {
            role: ",".join(name) if isinstance(name, tuple) else str(name)
            for role, name in given.items()
            if name not in (None, "", ())
        }

    def expected(self) -> list[str]:
        usual = [name for names in USUAL_NAMES.values() for name in names]
        named = self.named()
        texts = named["text"].split(",") if "text" in named else []
        return list(dict.fromkeys([*named.values(), *texts, *self.keep, *usual]))


def find_roles(
    table: Table, choice: ColumnChoice, roles: tuple[str, ...] = tuple(USUAL_NAMES)
) -> dict[str, str]:
    """The column for each of the roles that has one. Text and label must. Texts are ``a,b``."""
    if choice.group and choice.no_group:
        raise SigtermsError("--group and --no-group contradict each other. Give one of them.")
    texts = text_columns(table, choice.text) if "text" in roles else []
    named = {role: name for role, name in choice.named().items() if role in roles}
    found = {
        role: table.find(name, _OPTIONS[role]) for role, name in named.items() if role != "text"
    }
    if "label" in roles and "label" not in found:
        found["label"] = table.find(USUAL_NAMES["label"], "--label")
    # One column may be both id and patient, but a text or a label is nothing else.
    exclusive = [("text", name) for name in texts] + [("label", found.get("label", ""))]
    for role, name in exclusive:
        for other in found.keys() - {role}:
            if found[other] == name:
                raise SigtermsError(
                    f"The column {name!r} cannot be both the {role} and the {other}. "
                    f"Name another with {_OPTIONS[role]} or {_OPTIONS[other]}."
                )
    taken = {*texts, found.get("label"), found.get("split")}
    free = [name for name in table.names if name not in taken]
    for role in ("id",) if choice.no_group else ("id", "group"):
        if usual := first_column(free, USUAL_NAMES[role]):
            found.setdefault(role, usual)
    found["text"] = ",".join(texts)
    return {role: found[role] for role in roles if role in found}


def text_columns(table: Table, wanted: str | tuple[str, ...] | None) -> list[str]:
    """The columns that make up a note. A comma parts two names, unless it is within a column's."""
    if not wanted:
        return [table.find(USUAL_NAMES["text"], "--text")]
    names = []
    for given in [wanted] if isinstance(wanted, str) else wanted:
        parts = given.split(",")
        while parts:
            runs = [",".join(parts[:size]) for size in range(len(parts), 1, -1)]
            name = first_column(table.names, runs)
            names.append(name or table.find(parts[0].strip(), "--text"))
            parts = parts[name.count(",") + 1 if name else 1 :]
    return list(dict.fromkeys(names))


def joined_text(batch: pa.RecordBatch, names: list[str]) -> pa.StringArray:
    """Each note's text, with a paragraph from each of its columns. ``NULL`` there adds none."""
    if len(names) == 1:
        return batch[names[0]]
    nothing, blank_line = strings(["", "\n\n"])
    parts = [pc.if_else(to_arrow(matches(batch[n], "null")), nothing, batch[n]) for n in names]
    return pc.utf8_trim(pc.binary_join_element_wise(*parts, blank_line), "\n")


def find_kept(tables: list[Table], choice: ColumnChoice, roles: dict[str, str]) -> list[str]:
    """The columns that the user asked to keep, and the usual ones that every file has."""
    texts = text_columns(tables[0], choice.text)
    private = dict.fromkeys(texts, "text") | {roles[r]: r for r in ("id", "group") if r in roles}
    asked = [tables[0].find(name, "--keep-columns") for name in choice.keep]
    for name in asked:
        if name in private:
            raise SigtermsError(
                f"The column {name!r} is the {private[name]}, which is never stored. "
                "Take it out of --keep-columns."
            )
    kept = {name_key(name): name for name in asked}
    used = set(map(name_key, [*roles.values(), *texts]))
    for name in *USUAL_SUBGROUPS, *USUAL_NUMBERS, *choice.keep_if_usable:
        if name_key(name) not in used and all(has_once(table, name) for table in tables):
            kept.setdefault(name_key(name), name)
    return list(kept.values())


def has_once(table: Table, name: str) -> bool:
    return list(map(name_key, table.names)).count(name_key(name)) == 1
