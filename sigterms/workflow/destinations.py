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
    inside = folder.on_disk and folder.path.resolve() in out.resolve().parents
    stored = inside and out.suffix in (".json", ".bin")
    is_input = any(path.exists() and out.samefile(path) for path in inputs)
    if stored or is_input or _holds_notes(out, text):
        what = "the work folder needs" if stored else "is an input" if is_input else "holds notes"
        raise SigtermsError(f"--out would overwrite {out}, which {what}. Name another file.")


def check_report_out(out: Path, figures: Path | None) -> None:
    """Refuse, before any model is fitted, what would fail or would overwrite the user's data."""
    if out.is_dir():
        raise SigtermsError(f"--out {out} is a folder. Name a file, such as {out / 'report.html'}.")
    if out.is_file() and out.suffix.lower() not in (".html", ".htm") and out.stat().st_size:
        raise SigtermsError(f"--out {out} exists, and is no HTML file. Give another name.")
    if figures and figures.exists() and not figures.is_dir():
        raise SigtermsError(f"--figures {figures} is a file. Name a folder.")


def _holds_notes(path: Path, text: str) -> bool:
    from sigterms.reading.columns import first_column
    from sigterms.reading.tables import open_table

    with suppress(SigtermsError):
        return bool(first_column(open_table(path, expect=[text]).names, [text, "text"]))
    return False
