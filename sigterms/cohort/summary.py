"""A cohort's counts, kept beside its file so that they reach the index and the report."""

import json
from pathlib import Path
from typing import Any

from sigterms.errors import check_format
from sigterms.writing import write_json

FORMAT = 1


def summary_path(path: Path) -> Path:
    return path.with_name(f"{path.name}.summary.json")


def write_summary(path: Path, summary: dict[str, Any]) -> None:
    stat = path.stat()
    file = {"size": stat.st_size, "modified": stat.st_mtime_ns, "xxh3": _digest(path)}
    write_json(summary_path(path), {"format": FORMAT, "file": file, "summary": summary})


def read_summary(path: Path | str) -> dict[str, Any] | None:
    """What ``cohort --json`` printed for this file, or None if it has no counts or has changed."""
    path = Path(path)
    try:
        stored = json.loads(summary_path(path).read_bytes())
        version, file, summary = stored["format"], stored["file"], stored["summary"]
        stat = path.stat()
        # A copy has a new time and the same content, and only then is the whole file read.
        same = stat.st_size == file["size"] and (
            stat.st_mtime_ns == file["modified"] or _digest(path) == file["xxh3"]
        )
    except (OSError, ValueError, LookupError, TypeError):
        return None
    check_format(str(summary_path(path)), version, FORMAT)
    return summary if same else None


def _digest(path: Path) -> str:
    import xxhash

    digest = xxhash.xxh3_128()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()
