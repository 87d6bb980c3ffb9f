"""Note text set aside on disk, since a table of notes may be far larger than memory."""

from collections.abc import Iterator
from dataclasses import dataclass
from io import BufferedRandom

import numpy as np
import pyarrow as pa

from sigterms.strings import Strings

BATCH_BYTES = 4 << 20


@dataclass(frozen=True)
class Spooled:
    """Texts in a file: where each starts, and its length in bytes."""

    file: BufferedRandom
    starts: np.ndarray
    lengths: np.ndarray

    @classmethod
    def written(cls, file: BufferedRandom, start: int, lengths: np.ndarray) -> "Spooled":
        """Texts that were written one after the other."""
        return cls(file, start + np.cumsum(lengths) - lengths, lengths)

    def take(self, places: np.ndarray) -> "Spooled":
        return Spooled(self.file, self.starts[places], self.lengths[places])

    def joined(self, owners: np.ndarray, line_feeds: int) -> Iterator[tuple[np.ndarray, pa.Array]]:
        """Batches of owners, each with its texts as one. The texts are in their owners' order."""
        firsts = np.flatnonzero(np.diff(owners, prepend=-1))
        bounds = np.append(firsts, len(owners))
        batch = (np.cumsum(self.lengths) - self.lengths)[firsts] // BATCH_BYTES
        for members in np.split(np.arange(len(firsts)), np.flatnonzero(np.diff(batch)) + 1):
            first, end = bounds[members[0]], bounds[members[-1] + 1]
            part = self.take(np.arange(first, end))
            yield owners[firsts[members]], part._read(firsts[members] - first, line_feeds)

    def _read(self, openers: np.ndarray, line_feeds: int) -> pa.Array:
        """All the texts, with line feeds before each that does not open a joined one."""
        gaps = np.full(len(self.lengths), line_feeds)
        gaps[openers] = 0
        ends = np.cumsum(gaps + self.lengths)
        begins = ends - self.lengths
        data = np.frombuffer(pa.allocate_buffer(ends[-1]), np.uint8)
        data.fill(ord("\n"))
        view = data.data
        for start, begin, end in np.column_stack([self.starts, begins, ends]).tolist():
            self.file.seek(start)
            self.file.readinto(view[begin:end])
        return Strings(data, np.append(begins[openers], ends[-1])).to_arrow()


def append(file: BufferedRandom, texts: pa.Array) -> np.ndarray:
    """Write texts at the end of the file, and return their lengths."""
    content = Strings.from_arrow(texts)
    file.seek(0, 2)
    file.write(content.data.data)
    return np.diff(content.offsets)
