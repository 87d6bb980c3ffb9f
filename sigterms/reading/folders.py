"""A folder of notes, one in each file, with a folder inside it for each class."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from sigterms.errors import SigtermsError
from sigterms.reading.cells import values_as_text
from sigterms.reading.source import MAX_ROW_BYTES, TOO_LONG, Piece, Source

BATCH_FILES = 500
_SYSTEM_FILE = re.compile(r"\..*|__macosx|thumbs\.db|desktop\.ini", re.IGNORECASE)
_ABOUT_THE_NOTES = re.compile(r"readme|licen[cs]e|summary", re.IGNORECASE)
_OTHER_FORMAT = re.compile(r"\.(?!(te?xt|md|rtf|html?|eml|note)$)[a-z]{2,7}", re.IGNORECASE)


class Folder:
    """A note's id is its path within the folder. With no folders inside, there is no label."""

    def __init__(self, path: Path, encoding: str | None) -> None:
        self._path, self._encoding = path, encoding
        self.notices: list[str] = []
        entries = _entries(path)
        classes = [entry for entry in entries if entry.is_dir()]
        self._files = [file for folder in classes for file in _entries(folder)]
        for entry in entries:
            if entry in classes:
                continue
            if _ABOUT_THE_NOTES.fullmatch(entry.stem):
                self.notices.append(f"skipped {entry.name}")
            elif classes:
                raise self._refusal(f"{entry.name} is in no class's folder")
            else:
                self._files.append(entry)
        for file in self._files:
            if file.is_dir() or _OTHER_FORMAT.fullmatch(file.suffix):
                raise self._refusal(f"{self._id(file)} is not a text file")
        if not self._files:
            raise self._refusal("it has no files")
        self.header = ["id", "text", "label"] if classes else ["id", "text"]

    def pieces(self, positions: Sequence[int]) -> Iterator[Piece]:
        readers = [self._id, self._text, lambda file: file.parent.name]
        for start in range(0, len(self._files), BATCH_FILES):
            files = self._files[start : start + BATCH_FILES]
            end = start + len(files)
            columns = [values_as_text(map(readers[at], files)) for at in positions]
            yield Piece(columns, np.arange(start, end) + 1, end / len(self._files))

    def _id(self, file: Path) -> str:
        return file.relative_to(self._path).as_posix()

    def _text(self, file: Path) -> str:
        source = Source(file, self._encoding)
        if file.stat().st_size > MAX_ROW_BYTES:
            raise SigtermsError(f"{file} {TOO_LONG}. Shorten it.")
        text = source.text()
        self.notices += source.notices
        return text

    def _refusal(self, cause: str) -> SigtermsError:
        return SigtermsError(
            f"Cannot read {self._path} as a folder of notes: {cause}. Such a folder holds a folder "
            "of text files for each class, and nothing else. For a table, name its file."
        )


def _entries(folder: Path) -> list[Path]:
    try:
        return sorted(entry for entry in folder.iterdir() if not _SYSTEM_FILE.fullmatch(entry.name))
    except OSError as error:
        raise SigtermsError(f"Cannot read {folder}: {error.strerror}. Check the path.") from None
