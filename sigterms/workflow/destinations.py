"""Where output may go: a file is replaced only by output of its own kind."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path

from sigterms.errors import SigtermsError

HEAD_BYTES = 8192
_RISKS = rb"id,risk,flag(,score,contributions)?(,status,model_id)?\r?\n"
_FIGURE_TABLE = rb".*,data\r?\n.* set; prevalence "
_VALIDATION = b'content="sigterms validation"'


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(HEAD_BYTES)


def _is_page(path: Path) -> bool:
    return " · sigterms</title>".encode() in _head(path)


def _is_cohort(path: Path) -> bool:
    """Users' own notes may have a cohort's columns, but not its summary beside them."""
    from sigterms.cohort.summary import summary_path
    from sigterms.reading.tables import open_table

    try:
        names = open_table(path).names if summary_path(path).exists() else []
    except SigtermsError:
        return False
    return names[:3] == ["hadm_id", "subject_id", "text"]


def _is_term_table(path: Path) -> bool:
    from sigterms.terms.table import COLUMNS

    return _head(path).splitlines()[0] == ",".join(["label", *COLUMNS]).encode()


KINDS: dict[str, Callable[[Path], object]] = {
    "cohort": _is_cohort,
    "table of terms": _is_term_table,
    "table of risks": lambda path: re.match(_RISKS, _head(path)),
    "report": lambda path: _is_page(path) and _VALIDATION not in _head(path),
    "validation report": lambda path: _is_page(path) and _VALIDATION in _head(path),
    "figure": lambda path: re.match(_FIGURE_TABLE, _head(path)),
    "model": lambda path: False,  # A model in use must stay what its id says.
}


def check_out(out: Path, kind: str, option: str = "--out") -> None:
    """Refuse, before the work begins, to write this kind of output over anything else."""
    if out.is_dir():
        raise SigtermsError(f"{option} {out} is a folder. Name a file.")
    if blocker := next((parent for parent in out.parents if parent.is_file()), None):
        raise SigtermsError(f"{option} {out} cannot be written: {blocker} is a file.")
    if out.is_file() and out.stat().st_size and not KINDS[kind](out):
        why = "a model never replaces a file" if kind == "model" else f"it is no sigterms {kind}"
        raise SigtermsError(
            f"{option} would overwrite {out}, and {why}. Name another file, or delete that one."
        )


def check_figures(folder: Path, names: Iterable[str]) -> None:
    """The same for each figure's three files. Its pictures are known by the table beside them."""
    for name in names:
        table = folder / f"{name}.csv"
        check_out(table, "figure", "--figures")
        if not table.exists():
            for ending in "svg", "png":
                check_out(folder / f"{name}.{ending}", "figure", "--figures")
