"""A file's bytes, unzipped, and the shape in which each format hands over its rows."""

import codecs
import io
import os
import re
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

BATCH_BYTES = 4 << 20
MAX_ROW_BYTES = 32 << 20
HEAD_BYTES = 1 << 20
WESTERN = "Windows-1252"
# Only their spelling of ASCII, or of a byte-order mark, sets these apart from UTF-8.
_NOT_CANDIDATES = ("utf-8-sig", "utf-7", "hz")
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
class Chunk:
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
            raise SigtermsError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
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
        """The one that was named, else Unicode or Windows-1252 if chardet finds that."""
        if name := self._named_encoding:
            try:
                "".encode(name)
            except LookupError:
                raise SigtermsError(
                    f"--encoding {name} is not known. Try utf-8, utf-16 or windows-1252."
                ) from None
            return name
        guesses = _guesses(self.head)
        best = guesses[0][0]
        if not best:
            raise SigtermsError(
                f"{self.path} has bytes that are not plain text. Export it again as CSV in UTF-8, "
                "or name its encoding with --encoding."
            )
        if best.lower().startswith("utf"):
            return best
        if self.head.isascii() and "2022" not in best:
            return "utf-8"
        # Code pages differ in few letters, so a guess at another is too unsure to act on.
        self._check_may_be_western(guesses, 0.99)
        # Pages of English drown a few words in another script, unless those are seen alone.
        words = list(re.finditer(rb"[\xc0-\xff]{4,}", self.head))
        if len({word[0] for word in words}) > 1:
            around = (self.head[max(word.start() - 20, 0) : word.end() + 20] for word in words)
            self._check_may_be_western(_guesses(b"\n".join(around)), 0.5)
        western = self.head.decode(WESTERN, "replace")
        self._check_not_garbled(np.frombuffer(western.encode(), np.uint8))
        self.notices.append(f"not UTF-8, so read as {WESTERN}; --encoding names another")
        return WESTERN

    def text(self) -> str:
        """All of a text file."""
        with self._text() as (stream, _):
            content = stream.read()
        self.check_decodes(np.frombuffer(content, np.uint8))
        return content.decode().removeprefix("\ufeff")

    def opening(self, size: int) -> str:
        """The first characters of a text file."""
        with self._text() as (stream, _):
            return stream.read(size).decode(errors="replace").removeprefix("\ufeff")

    def chunks(
        self, last_row_end: Callable[[np.ndarray], int], skip: int = 0
    ) -> Generator[Chunk, None, None]:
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
                    yield Chunk(content[:end], done(), not count)
                rest = content[end:]
                if not count or len(rest) > MAX_ROW_BYTES:
                    break
            if len(rest):
                yield Chunk(rest, done(), True)

    def check_decodes(self, content: np.ndarray) -> None:
        """Refuse some of the text if it is not what the file's author wrote."""
        try:
            Strings(content, np.array([0, len(content)])).to_arrow().validate(full=True)
        except pa.ArrowInvalid:
            raise self._not_utf8() from None
        if self.encoding == WESTERN and not self._named_encoding:
            self._check_not_garbled(content)

    def _check_may_be_western(self, guesses: list[tuple[str, float]], share: float) -> None:
        """Refuse unless a guess with this share of the best one's confidence reads as it does."""
        (best, most), western = guesses[0], self.head.decode(WESTERN, "replace")
        likely = (name for name, confidence in guesses if name and confidence >= share * most)
        if best and all(self.head.decode(name, "replace") != western for name in likely):
            raise self._not_utf8(best)

    def _check_not_garbled(self, content: np.ndarray) -> None:
        """One stray byte makes UTF-8 pass for Windows-1252, in which its Ü then reads Ãœ."""
        # ftfy is slow, so it sees only the places where two such characters meet.
        places = np.flatnonzero((content[:-1] >= 0x80) & (content[1:] >= 0xC0))
        if len(places):
            from ftfy.badness import is_bad

            spots = {content[max(at - 6, 0) : at + 10].tobytes() for at in places.tolist()}
            if is_bad(b"\n".join(spots).decode(errors="ignore")):
                raise self._not_utf8()

    def _not_utf8(self, guess: str = "") -> SigtermsError:
        with self._stream() as (stream, _):
            lines = enumerate(io.BufferedReader(stream), 1)
            line = next((n for n, raw in lines if raw.decode(errors="ignore").encode() != raw), 1)
        names = f"{guess} or {WESTERN}" if guess else WESTERN
        return SigtermsError(
            f"{self.path}, line {line:,} has bytes that are not UTF-8. If the rest of the file is "
            "UTF-8, mend that line. If the whole file has another encoding, name it, as in "
            f"--encoding {names}, or export it again as UTF-8."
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
                raise SigtermsError(
                    f"{self.path} has bytes that are not {self.encoding} text. Name its encoding "
                    "with --encoding, or export it again as UTF-8."
                ) from None


def _guesses(content: bytes) -> list[tuple[str, float]]:
    """Encodings with chardet's confidence in each, the best first. Binary data has the name ""."""
    import chardet

    found = chardet.detect_all(
        content, ignore_threshold=True, max_bytes=HEAD_BYTES + 1, exclude_encodings=_NOT_CANDIDATES
    )
    return [(guess["encoding"] or "", guess["confidence"]) for guess in found]


def last_line_end(data: np.ndarray) -> int:
    """Just past the last line break, or 0. A closing carriage return may still get its feed."""
    for end in range(len(data) - (data[-1:].tobytes() == b"\r"), 0, -4096):
        window = data[max(end - 4096, 0) : end].tobytes()
        if (place := max(window.rfind(b"\n"), window.rfind(b"\r"))) >= 0:
            return end - len(window) + place + 1
    return 0
