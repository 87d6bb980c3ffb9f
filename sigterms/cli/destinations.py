"""Keeping ``--out`` from destroying what cannot be made again."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from sigterms.errors import SigtermsError
from sigterms.workdir import Workdir


def check_out(out: Path | None, folder: Workdir, text: str, inputs: Iterable[Path] = ()) -> None:
    """Refuse an input, a stored file, or a table with the column ``text``: an index has no text."""
    if not out or not out.is_file():
        return
    stored = folder.path.resolve() in out.resolve().parents and out.suffix in (".json", ".bin")
    is_input = any(path.exists() and out.samefile(path) for path in inputs)
    if stored or is_input or _holds_notes(out, text):
        what = "the work folder needs" if stored else "is an input" if is_input else "holds notes"
        raise SigtermsError(f"--out would overwrite {out}, which {what}. Name another file.")


def _holds_notes(path: Path, text: str) -> bool:
    from sigterms.reading.columns import first_column
    from sigterms.reading.tables import open_table

    with suppress(SigtermsError):
        return bool(first_column(open_table(path, expect=[text]).names, [text, "text"]))
    return False
