"""Choosing each stay's notes from a table that may be far larger than memory."""

from collections.abc import Iterator
from dataclasses import dataclass
from io import BufferedRandom

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sigterms.cohort.export import Export
from sigterms.cohort.fields import DAY, Fields, any_of, day_of, fits, latest_meant, places_in
from sigterms.cohort.outcome import Outcomes
from sigterms.cohort.settings import CohortSettings
from sigterms.cohort.stays import Stays
from sigterms.errors import SigtermsError
from sigterms.progress import Progress
from sigterms.reading.arrays import is_empty, to_arrow, to_numpy, whole
from sigterms.reading.columns import first_column
from sigterms.reading.dates import NAT
from sigterms.reading.identifiers import tidy_ids
from sigterms.reading.labels import YES
from sigterms.strings import Strings

BATCH_BYTES = 4 << 20
_SUMMARY = (
    r"ds|ad|addendum|discharge|.*discharge.?(summary|summaries|note|letter|report|addendum).*"
)
_ADDENDUM = r"ad|.*addendum.*"
_ERROR = f"{YES}|y|t"


class Tally:
    """Counts each record under the first rule that leaves it out."""

    def __init__(self) -> None:
        self.counts: dict[str, int] = {}

    def apply(self, rules: dict[str, np.ndarray], kept: np.ndarray) -> np.ndarray:
        for reason, broken in rules.items():
            self.counts[reason] = self.counts.get(reason, 0) + int((kept & broken).sum())
            kept = kept & ~broken
        return kept


@dataclass(frozen=True)
class ChosenNotes:
    """Notes by stay and in order within each: where in the spool each starts, and its length."""

    spool: BufferedRandom
    stays: np.ndarray
    starts: np.ndarray
    lengths: np.ndarray
    late_stays: np.ndarray
    total: int
    excluded: dict[str, int]

    def joined(self) -> Iterator[tuple[np.ndarray, pa.Array]]:
        """Batches of stays, with the notes of each as one text."""
        firsts = np.flatnonzero(np.diff(self.stays, prepend=-1))
        bounds = np.append(firsts, len(self.stays))
        batch = (np.cumsum(self.lengths) - self.lengths)[firsts] // BATCH_BYTES
        for members in np.split(np.arange(len(firsts)), np.flatnonzero(np.diff(batch)) + 1):
            first, end = bounds[members[0]], bounds[members[-1] + 1]
            yield self.stays[firsts[members]], self._read(first, end, firsts[members] - first)

    def _read(self, first: int, end: int, openers: np.ndarray) -> pa.Array:
        """Some notes, with two line feeds before each that does not open a text."""
        lengths = self.lengths[first:end]
        gaps = np.full(len(lengths), 2)
        gaps[openers] = 0
        ends = np.cumsum(gaps + lengths)
        data = np.frombuffer(pa.allocate_buffer(ends[-1]), np.uint8)
        data.fill(ord("\n"))
        for start, length, stop in zip(self.starts[first:end], lengths, ends, strict=True):
            self.spool.seek(start)
            self.spool.readinto(data[stop - length : stop].data)
        return Strings(data, np.append((ends - lengths)[openers], ends[-1])).to_arrow()


class NoteTable:
    """Finds its columns at once, so that a missing one is refused before anything long is read."""

    def __init__(self, export: Export, settings: CohortSettings, notices: list[str]) -> None:
        self._table = table = export.notes
        self._export = export
        self._settings = settings
        self._stay, self._text = export.column(table, "id"), export.column(table, "text")
        self._dates = export.columns(table, "note-date")
        every_type = [kind.lower() for kind in settings.note_types] == ["all"]
        by_type = export.is_mimic3 or (bool(settings.note_types) and not every_type)
        types = export.columns(table, "note-type", by_type)[:1]
        self._types = [] if every_type else types
        self._error = first_column(table.names, ["iserror"])
        self._kinds = list(filter(None, [*types, first_column(table.names, ["description"])]))
        self._sequence = first_column(table.names, ["note_seq"])
        self._row_id = first_column(table.names, ["row_id"])
        if not self._dates:
            notices.append(
                f"{table.path} has no dates, so a note written after the next admission cannot "
                "be left out. See --note-date."
            )
        if export.is_mimic3 and not self._error:
            notices.append(f"{table.path} has no column ISERROR, so notes in error are kept.")

    def choose(
        self,
        stays: Stays,
        outcomes: Outcomes,
        fit: np.ndarray,
        spool: BufferedRandom,
        progress: Progress,
    ) -> ChosenNotes:
        """Copy the texts that may be needed to the spool, and settle the rest from their fields."""
        tally = Tally()
        total, records, lengths, values = self._spool(stays, tally, spool, progress)
        fields = Fields(values, lambda note: self._table.where(int(records[note])))
        places = places_in(values[self._stay], stays.ids)
        dates = fields.dates(self._dates, self._settings.date_order)
        dated = np.fmax.reduce([np.full(len(records), NAT), *dates])
        # A date alone on the day of the next admission may be after it, unless it is also the
        # day of discharge, which is when such notes are due.
        since_discharge = dated >= day_of(stays.discharged[places]) + DAY
        late = (
            np.where(since_discharge, latest_meant(dated), dated) >= outcomes.next_admission[places]
        )
        rules = {"of no known stay": places < 0, "of a stay that is left out": ~fit[places]}
        kept = tally.apply(rules, np.ones(len(places), bool))
        late &= kept
        kept = tally.apply({"dated after the next admission began": late}, kept)

        addendum = np.zeros(len(places), bool)
        for name in self._kinds:
            addendum |= fits(values[name], _ADDENDUM)
        sequence, row_id = (
            _ranks(values[name]) if name else np.zeros(len(places))
            for name in (self._sequence, self._row_id)
        )
        first_dated = dates[0] if dates else dated
        order = np.lexsort([row_id, first_dated, sequence, addendum, places])
        order = order[kept[order]]
        starts = np.cumsum(lengths) - lengths
        return ChosenNotes(
            spool, places[order], starts[order], lengths[order], places[late], total, tally.counts
        )

    def _spool(
        self, stays: Stays, tally: Tally, spool: BufferedRandom, progress: Progress
    ) -> tuple[int, np.ndarray, np.ndarray, dict[str, pa.Array]]:
        wanted = [self._stay, *self._dates, *self._kinds, self._sequence, self._row_id]
        parts: dict[str, list[pa.Array]] = {name: [] for name in wanted if name}
        records, lengths, total = [], [], 0
        names = [*parts, self._text, *filter(None, [self._error])]
        for batch in self._table.batches(names, progress):
            kept = self._of_use(batch, tally)
            records.append(total + np.flatnonzero(kept))
            total += len(batch)
            batch = batch if kept.all() else batch.filter(to_arrow(kept))
            texts = Strings.from_arrow(batch[self._text])
            spool.write(texts.data.data)
            lengths.append(np.diff(texts.offsets))
            for name, part in parts.items():
                part.append(batch[name])
        if not total:
            raise SigtermsError(
                f"{self._table.path} has a header but no notes. Export it again, or name another "
                "table with --notes FILE. MIMIC's open demo has none: use the full download."
            )
        values = {name: whole(pa.chunked_array(part)) for name, part in parts.items()}
        self._check_some_are_left(tally, total, values[self._stay], stays)
        return total, np.concatenate(records), np.concatenate(lengths), values

    def _of_use(self, batch: pa.RecordBatch, tally: Tally) -> np.ndarray:
        none = np.zeros(len(batch), bool)
        pattern = any_of(self._settings.note_types) or _SUMMARY
        rules = {
            "of another type": ~fits(batch[self._types[0]], pattern) if self._types else none,
            "marked as an error": fits(batch[self._error], _ERROR) if self._error else none,
        }
        kept = tally.apply(rules, ~none)
        empty = none.copy()
        empty[kept] = is_empty(pc.utf8_ltrim_whitespace(batch[self._text].filter(to_arrow(kept))))
        return tally.apply({"empty": empty}, kept)

    def _check_some_are_left(self, tally: Tally, total: int, ids: pa.Array, stays: Stays) -> None:
        if tally.counts["of another type"] == total:
            sought = ", ".join(self._settings.note_types) or "a discharge summary"
            raise SigtermsError(
                f"No {self._types[0]!r} in {self._table.path} is {sought}. Name the types to "
                "keep with --note-types, or give --note-types all."
            )
        if len(ids):
            self._export.check_linked(self._table, self._stay, places_in(ids, stays.ids))


def _ranks(values: pa.Array) -> np.ndarray:
    """The order of whole numbers held as text."""
    return to_numpy(pc.rank(pc.utf8_lpad(tidy_ids(values), 20, "0"), tiebreaker="dense"))
