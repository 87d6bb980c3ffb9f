"""Reading the notes of the wanted types: whole, in plain text, and with when each existed."""

from collections import Counter
from dataclasses import dataclass
from io import BufferedRandom

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sigterms.cohort import lines, meanings
from sigterms.cohort.export import Export
from sigterms.cohort.fields import Fields, places_in
from sigterms.cohort.meanings import BLANK, UNCLEAR, any_of, fits
from sigterms.cohort.spool import Spooled, append
from sigterms.cohort.stays import Stays
from sigterms.errors import SigtermsError
from sigterms.progress import Progress
from sigterms.reading.arrays import distinct, matches, strings, to_arrow, to_numpy, whole
from sigterms.reading.columns import first_column, name_key
from sigterms.reading.dates import NAT
from sigterms.reading.identifiers import id_keys, is_missing, tidy_ids
from sigterms.strings import Strings
from sigterms.tokens.markup import without_markup

_DISCHARGE = "(e ?)?discharge|dischg?|d ?c"
_SUMMARY = (
    "ds|ad|18842 5|addend(um|a)( note| report)?|(e ?)?discharge|"
    rf"(?!post)(.* )?({_DISCHARGE}) ?(summ?(ary|aries)?|note|letter|report|addendum)\b.*|"
    ".*summary (of|at|on) discharge"
)
_ADDENDUM = "ad|.*(addend(um|a)|amend(ment|ed)).*"
_HEADED_ADDENDUM = r"^\W*((discharge|summary|note)\W+)*addendum"
_NO_TEXT = r"[\s\pZ]*(\.|null|\\n)?[\s\pZ]*"
_PARTS = "seq sequence seq_num seq_no sequence_number"
MOST_TYPES = 50


@dataclass(frozen=True)
class Notes:
    """One entry for each note of a wanted type, by stay, and within a stay in reading order.

    ``stays`` holds the place of each note's stay, or -1. ``existed`` is the latest of its dates,
    or NaT, and ``undated`` marks those that need one and have none. ``faults`` are other reasons
    to leave notes out, in order.
    """

    texts: Spooled
    stays: np.ndarray
    existed: np.ndarray
    undated: np.ndarray
    faults: dict[str, np.ndarray]
    types: dict[str, dict[str, int]]
    of_other_types: int


class NoteTable:
    """Finds its columns at once, so that a missing one is refused before anything long is read."""

    def __init__(self, export: Export) -> None:
        self._export = export
        table = export.notes
        self._table = table.table
        named_types = export.settings.note_types
        every_type = [kind.lower() for kind in named_types] == ["all"]
        self._wanted = ".*" if every_type else any_of(named_types) or _SUMMARY
        by_type = export.is_mimic3 or (bool(named_types) and not every_type)
        self._type = _first(table.columns("note-type", by_type))
        self._stay, self._text = export.link(table, "id"), table.column("text")
        stays_patient = first_column(table.names, [export.key("group")])
        self._patient = stays_patient or _first(table.present("group"))
        self._shares_patient_column = bool(stays_patient)
        self._dates = table.columns("note-date")
        self._clocks = table.clocks(self._dates)
        self._statuses = table.columns("note-status")
        self._id = _first(table.columns("note-id"))
        self._line = _first(table.columns("note-line"))
        if self._id and not self._line and not export.is_mimic:
            self._line = first_column(table.names, _PARTS.split())
        self._description, self._sequence, self._row = (
            first_column(table.names, [name]) for name in ("description", "note_seq", "row_id")
        )
        if export.is_mimic3 and not self._statuses:
            export.notices.append(
                f"{table.name} has no column ISERROR, so notes in error are kept."
            )

    def read(self, stays: Stays, spool: BufferedRandom, progress: Progress) -> Notes:
        """Copy the texts that may be needed to the spool, and settle the rest from their fields."""
        fields, texts, dropped = self._spool(spool, progress)
        if not len(fields):
            raise self._nothing_wanted(dropped)
        places = stays.ids.find(fields, self._stay)
        self._export.check_linked(self._export.notes, self._stay, places)
        dates = [times for times in fields.dates(self._dates) if not np.isnat(times).all()]
        existed = self._existed(fields, dates)
        void, elsewhere = self._void(fields), self._of_another_patient(fields, stays, places)

        # A note's first row stands for it, and what any of its rows says holds for all of it.
        rows, notes = self._in_lines(fields, existed)
        starts = np.flatnonzero(np.diff(notes, prepend=-1))
        firsts = rows[starts]
        void, elsewhere = (np.logical_or.reduceat(mask[rows], starts) for mask in (void, elsewhere))
        existed = np.fmax.reduceat(existed[rows], starts)
        if self._line:
            texts = _whole_notes(texts.take(rows), notes)
        fields, places = fields.take(firsts), places[firsts]

        wanted = np.ones(len(fields), bool)
        kept: Counter[str] = Counter()
        if self._type:
            types = fields.values[self._type]
            wanted = fits(types, self._wanted)
            kept, dropped = _count(types, wanted), dropped + _count(types, ~wanted)
        if not wanted.any():
            raise self._nothing_wanted(dropped)
        of_encounter = places_in(
            id_keys(fields.values[self._stay]), id_keys(stays.other_encounters)
        )
        faults = {
            "marked as an error": void,
            "empty": texts.lengths == 0,
            "of an encounter that is no admission": (places < 0) & (of_encounter >= 0),
            "of no known stay": places < 0,
            "of another patient than the stay's": elsewhere,
        }
        addenda = self._addenda(fields)
        # With no dates at all, a summary is taken to be in time. An addendum may be weeks late.
        undated = np.isnat(existed) if dates else addenda | _headed_as_addenda(texts)
        order = self._reading_order(fields, places, addenda, dates[0][firsts] if dates else existed)
        order = order[wanted[order]]
        return Notes(
            texts=texts.take(order),
            stays=places[order],
            existed=existed[order],
            undated=undated[order],
            faults={reason: mask[order] for reason, mask in faults.items()},
            types={"kept": _commonest(kept), "dropped": _commonest(dropped)},
            of_other_types=dropped.total(),
        )

    def _spool(
        self, spool: BufferedRandom, progress: Progress
    ) -> tuple[Fields, Spooled, Counter[str]]:
        """The fields and texts of the rows that may be wanted, and the other notes by type."""
        names = [self._stay, self._patient, self._type, self._id, self._line, *self._dates]
        names += [
            *self._clocks.values(),
            *self._statuses,
            self._description,
            self._sequence,
            self._row,
        ]
        parts: dict[str, list[pa.Array]] = {name: [] for name in names if name}
        records, lengths, total = [], [], 0
        dropped: dict[str, Counter[str]] = {"0": Counter(), "1": Counter()}
        for batch in self._table.batches([*parts, self._text], progress, [self._text]):
            wanted = np.ones(len(batch), bool)
            if self._type:
                # A later line may leave the type to the first.
                wanted = fits(batch[self._type], self._wanted + f"|{BLANK}" * bool(self._line))
                # A note counts once, by its first line, whether lines start at 0 or at 1.
                for first in dropped if self._line else ["1"]:
                    counted = ~wanted & fits(batch[self._line], first) if self._line else ~wanted
                    dropped[first] += _count(batch[self._type], counted)
            records.append(total + np.flatnonzero(wanted))
            total += len(batch)
            batch = batch if wanted.all() else batch.filter(to_arrow(wanted))
            texts = batch[self._text]
            lengths.append(append(spool, texts if self._line else _plain(texts)))
            for name, part in parts.items():
                part.append(batch[name])
        if not total:
            raise SigtermsError(
                f"{self._table.name} has a header but no notes. Export it again, or name another "
                "table with --notes FILE. MIMIC's open demo has none: use the full download."
            )
        values = {name: whole(pa.chunked_array(part)) for name, part in parts.items()}
        rows = np.concatenate(records)
        date_order = self._export.settings.date_order
        fields = Fields(
            values, lambda row: self._table.where(int(rows[row])), date_order, self._clocks
        )
        texts = Spooled.written(spool, 0, np.concatenate(lengths))
        return fields, texts, dropped["0"] | dropped["1"]

    def _nothing_wanted(self, dropped: Counter[str]) -> SigtermsError:
        sought = ", ".join(self._export.settings.note_types) or "a discharge summary"
        return SigtermsError(
            f"No {self._type!r} in {self._table.name} is {sought}. It holds: "
            f"{', '.join(_commonest(dropped))}. Name the types to keep with --note-types, or give "
            "--note-types all. If another column has the types, name it with --note-type."
        )

    def _existed(self, fields: Fields, dates: list[np.ndarray]) -> np.ndarray:
        existed = np.fmax.reduce([np.full(len(fields), NAT), *dates])
        if not dates:
            self._export.notices.append(
                f"{self._table.name} has no dates, so addenda are left out. Other notes are taken "
                "to be in time, and a later one may give the outcome away. See --note-date."
            )
        # In MIMIC-IV, charttime is only the day of discharge.
        if list(map(name_key, self._dates)) == ["charttime", "storetime"] and len(dates) == 2:
            existed[np.isnat(dates[1])] = NAT
        return existed

    def _void(self, fields: Fields) -> np.ndarray:
        void = np.zeros(len(fields), bool)
        for name in self._statuses:
            column = self._export.meanings.read(fields, name, meanings.STATUS)
            column.refuse(column.mean(UNCLEAR), "which notes were withdrawn", "void or other")
            void |= column.mean("void")
        return void

    def _of_another_patient(self, fields: Fields, stays: Stays, places: np.ndarray) -> np.ndarray:
        if not self._patient:
            return np.zeros(len(fields), bool)
        patients = stays.patients.find(fields, self._patient)
        if not self._shares_patient_column and (patients[places >= 0] >= 0).mean() < 0.5:
            return np.zeros(len(fields), bool)  # Another kind of id, such as a record number.
        stated = ~is_missing(tidy_ids(fields.values[self._patient]))
        return stated & (patients != stays.patients.numbers[places])

    def _in_lines(self, fields: Fields, existed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rows note by note and line by line, and the number of the note that each is of."""
        if not self._line:
            if self._id:
                lines.check_whole(fields, self._stay, self._id)
            return np.arange(len(fields)), np.arange(len(fields))
        types = [distinct(fields.values[self._type])[1]] if self._type else []
        notes = lines.number_notes(fields, self._stay, self._id, [existed.view(np.int64), *types])
        rows = lines.order_lines(fields, self._line, notes)
        return rows, notes[rows]

    def _addenda(self, fields: Fields) -> np.ndarray:
        addenda = np.zeros(len(fields), bool)
        for name in filter(None, [self._type, self._description]):
            addenda |= fits(fields.values[name], _ADDENDUM)
        return addenda

    def _reading_order(
        self, fields: Fields, places: np.ndarray, addenda: np.ndarray, dated: np.ndarray
    ) -> np.ndarray:
        """By stay: the summary, and then its addenda by their number or date."""
        note, row, sequence = (
            _ranks(fields.values[name]) if name else np.zeros(len(places))
            for name in (self._id, self._row, self._sequence)
        )
        return np.lexsort([note, row, dated, sequence, addenda, places])


def _whole_notes(pieces: Spooled, notes: np.ndarray) -> Spooled:
    """Join each note's lines, with nothing between. Only then can its markup be read."""
    start = pieces.file.seek(0, 2)
    lengths = [append(pieces.file, _plain(texts)) for _, texts in pieces.joined(notes, 0)]
    return Spooled.written(pieces.file, start, np.concatenate(lengths))


def _headed_as_addenda(texts: Spooled) -> np.ndarray:
    each = texts.joined(np.arange(len(texts.lengths)), 0)
    found = [pc.match_substring_regex(part, _HEADED_ADDENDUM, ignore_case=True) for _, part in each]
    return np.concatenate(list(map(to_numpy, found)))


def _plain(texts: pa.Array) -> pa.Array:
    """Texts without markup. One that holds nothing, or only a mark for that, becomes empty."""
    texts = texts.cast(pa.string())
    nothing, line_feed = strings(["", "\n"])
    batch = Strings.from_arrow(pc.binary_join_element_wise(texts, nothing, line_feed))
    if (plain := without_markup(batch)) is not batch:
        texts = pc.utf8_slice_codeunits(plain.to_arrow(), 0, -1).cast(pa.string())
    empty = matches(texts, _NO_TEXT)
    return pc.if_else(to_arrow(empty), nothing, texts) if empty.any() else texts


def _count(types: pa.Array, chosen: np.ndarray) -> Counter[str]:
    found, places = distinct(types)
    counts: Counter[str] = Counter()
    for kind, count in zip(found.to_pylist(), np.bincount(places, chosen).tolist(), strict=True):
        kind = " ".join(kind.split())
        counts[(kind or f"({BLANK})") if len(kind) <= 80 else "(long text)"] += int(count)
    return +counts  # Without the zeros.


def _commonest(types: Counter[str]) -> dict[str, int]:
    ranked = sorted(types.items(), key=lambda item: (-item[1], item[0]))
    rest = sum(count for _, count in ranked[MOST_TYPES:])
    return dict(ranked[:MOST_TYPES]) | ({"(others)": rest} if rest else {})


def _first(names: list[str]) -> str | None:
    return names[0] if names else None


def _ranks(values: pa.Array) -> np.ndarray:
    """The order of whole numbers held as text."""
    return to_numpy(pc.rank(pc.utf8_lpad(tidy_ids(values), 20, "0"), tiebreaker="dense"))
