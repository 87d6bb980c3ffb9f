"""A file's bytes, unzipped, and the shape in which each format hands over its rows."""

import codecs
import os
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Protocol

import numpy as np
import pyarrow as pa
from isal import igzip, isal_zlib

from sigterms.errors import SigtermsError
from sigterms.strings import Strings

BATCH_BYTES = 8 << 20
MAX_ROW_BYTES = 32 << 20
HEAD_BYTES = 1 << 20
# One code page only: a few accents cannot tell it from the others, for which there is --encoding.
ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
TOO_LONG = f"is over the limit of {MAX_ROW_BYTES >> 20} MB for one note"


@dataclass(frozen=True)
class Piece:
    """Some records, the row of the file that each is on, and the share of the file now read."""

    columns: list[pa.StringArray]
    rows: np.ndarray
    done: float


class Format(Protocol):
    """What a file format provides. ``notices`` tell of the rows that ``pieces`` left out."""

    header: list[str]
    notices: list[str]

    def pieces(self, positions: Sequence[int]) -> Iterator[Piece]: ...


@dataclass(frozen=True)
class Block:
    """Whole rows in UTF-8. The ``last`` one holds whatever the file ends with."""

    content: np.ndarray
    done: float
    last: bool


class Source:
    """A file that can be read from its start any number of times."""

    def __init__(self, path: Path, encoding: str | None = None) -> None:
        self.path = path
        self.notices: list[str] = []
        self._named_encoding = encoding
        try:
            with path.open("rb") as file:
                # A pipe can be read only once.
                self._content = None if path.is_file() else file.read()
                self.zipped = (self._content or file.read(2))[:2] == b"\x1f\x8b"
        except OSError as error:
            cause = "it is a folder" if path.is_dir() else error.strerror
            raise SigtermsError(f"Cannot read {path}: {cause}. Check the path.") from None
        with self._stream() as (stream, _):
            self.head: bytes = stream.read(HEAD_BYTES)

    def damaged(self) -> SigtermsError:
        return SigtermsError(f"{self.path} is truncated or damaged. Download or export it again.")

    def seekable(self) -> pa.NativeFile:
        """For formats that are read out of order. Zipped ones are held in memory, never on disk."""
        if not self.zipped:
            return self._raw()
        with self._stream() as (stream, _):
            return pa.BufferReader(stream.read())

    @cached_property
    def encoding(self) -> str:
        name = self._named_encoding or _encoding_of(self.head)
        if not name:
            raise self._undecodable("plain")
        try:
            "".encode(name)
        except LookupError:
            raise SigtermsError(
                f"--encoding {name} is not known. Try utf-8, utf-16 or windows-1252."
            ) from None
        codec = codecs.lookup(name).name
        if not self._named_encoding and not codec.startswith(("ascii", "utf")):
            self.notices.append(f"not UTF-8, so read as {name}; --encoding names another")
        return "utf-8" if codec in ("ascii", "utf-8-sig") else codec

    def opening(self, size: int) -> str:
        """The first characters of a text file."""
        with self._text() as (stream, _):
            return stream.read(size).decode(errors="replace").removeprefix("\ufeff")

    def blocks(
        self, last_row_end: Callable[[np.ndarray], int], skip: int = 0
    ) -> Generator[Block, None, None]:
        """The text after ``skip`` bytes, cut where rows end. It stops at a row that is too long."""
        with self._text() as (stream, done):
            start = stream.read(len(codecs.BOM_UTF8) + skip)
            rest = np.frombuffer(start.removeprefix(codecs.BOM_UTF8)[skip:], np.uint8)
            while True:
                # Doubling keeps the time for a long row in proportion to its length.
                wanted = min(max(BATCH_BYTES, len(rest)), MAX_ROW_BYTES + 1024 - len(rest))
                # Arrow's allocator uses its pages again, and new ones cost more than the reading.
                content = np.frombuffer(pa.allocate_buffer(len(rest) + wanted), np.uint8)
                content[: len(rest)] = rest
                count = stream.readinto(content[len(rest) :])
                content = content[: len(rest) + count]
                end = last_row_end(content) if count else len(content)
                if end:
                    yield Block(content[:end], done(), not count)
                rest = content[end:]
                if not count or len(rest) > MAX_ROW_BYTES:
                    break
            if len(rest):
                yield Block(rest, done(), True)

    def check_decodes(self, block: Block) -> None:
        text = Strings(block.content, np.array([0, len(block.content)]))
        try:
            text.to_arrow().validate(full=True)
        except pa.ArrowInvalid:
            raise self._undecodable(self.encoding) from None

    def _undecodable(self, kind: str) -> SigtermsError:
        return SigtermsError(
            f"{self.path} has bytes that are not {kind} text. Name its encoding, as in "
            "--encoding windows-1252, or export it again as UTF-8."
        )

    def _raw(self) -> pa.NativeFile:
        if self._content is not None:
            return pa.BufferReader(self._content)
        return pa.OSFile(os.fsencode(self.path))  # Given text, Arrow takes the name to be UTF-8.

    @contextmanager
    def _stream(self) -> Iterator[tuple[pa.NativeFile, Callable[[], float]]]:
        with self._raw() as raw:
            size = max(raw.size(), 1)
            try:
                stream = pa.PythonFile(igzip.open(raw), "r") if self.zipped else raw
                yield stream, lambda: raw.tell() / size
            except (OSError, EOFError, isal_zlib.error):  # type: ignore[misc]
                raise self.damaged() from None

    @contextmanager
    def _text(self) -> Iterator[tuple[pa.NativeFile, Callable[[], float]]]:
        with self._stream() as (stream, done):
            try:
                yield pa.transcoding_input_stream(stream, self.encoding, "utf-8"), done
            except UnicodeError:
                raise self._undecodable(self.encoding) from None


def last_line_end(data: np.ndarray) -> int:
    """Just past the last line break, or 0. A closing carriage return may still get its feed."""
    for end in range(len(data) - (data[-1:].tobytes() == b"\r"), 0, -4096):
        window = data[max(end - 4096, 0) : end].tobytes()
        if (place := max(window.rfind(b"\n"), window.rfind(b"\r"))) >= 0:
            return end - len(window) + place + 1
    return 0


def _encoding_of(head: bytes) -> str | None:
    import chardet

    return chardet.detect(head, max_bytes=len(head) + 1, include_encodings=ENCODINGS)["encoding"]
