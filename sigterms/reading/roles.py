"""Which column of a file of notes plays which role."""

from dataclasses import dataclass

from sigterms.errors import SigtermsError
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
    """What the user said about the columns. A role that is None is found by its usual names."""

    text: str | None = None
    label: str | None = None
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
        return {role: name for role in USUAL_NAMES if (name := getattr(self, role))}

    def expected(self) -> list[str]:
        usual = [name for names in USUAL_NAMES.values() for name in names]
        return [*self.named().values(), *self.keep, *usual]


def find_roles(
    table: Table, choice: ColumnChoice, roles: tuple[str, ...] = tuple(USUAL_NAMES)
) -> dict[str, str]:
    """The column for each of the roles that has one. Text and label must."""
    if choice.group and choice.no_group:
        raise SigtermsError("--group and --no-group contradict each other. Give one of them.")
    named = {role: name for role, name in choice.named().items() if role in roles}
    found = {role: table.find(name, _OPTIONS[role]) for role, name in named.items()}
    # One column may be both id and patient, but a text or a label is nothing else.
    taken = {found.get("text"), found.get("label"), found.get("split")}
    free = [name for name in table.names if name not in taken]
    for role in roles:
        if role in found or (role == "group" and choice.no_group):
            continue
        if role in ("text", "label"):
            found[role] = table.find(USUAL_NAMES[role], _OPTIONS[role])
        elif name := first_column(free, USUAL_NAMES[role]):
            found[role] = name
    for role in ("text", "label"):
        for other, name in found.items():
            if other != role and name == found.get(role):
                raise SigtermsError(
                    f"The column {name!r} cannot be both the {role} and the {other}. "
                    f"Name another with {_OPTIONS[role]} or {_OPTIONS[other]}."
                )
    return {role: found[role] for role in roles if role in found}


def find_kept(tables: list[Table], choice: ColumnChoice, roles: dict[str, str]) -> list[str]:
    """The columns that the user asked to keep, and the usual ones that every file has."""
    kept = {name_key(name): tables[0].find(name, "--keep-columns") for name in choice.keep}
    for role in ("text", "id", "group"):
        if roles.get(role) in kept.values():
            raise SigtermsError(
                f"The column {roles[role]!r} is the {role}, which is never stored. "
                "Take it out of --keep-columns."
            )
    used = set(map(name_key, roles.values()))
    for name in *USUAL_SUBGROUPS, *USUAL_NUMBERS, *choice.keep_if_usable:
        if name_key(name) not in used and all(first_column(t.names, [name]) for t in tables):
            kept.setdefault(name_key(name), name)
    return list(kept.values())
