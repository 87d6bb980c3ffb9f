import csv
import gzip
import io
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sigterms.errors import SigtermsError
from sigterms.reading import long_cells, source
from sigterms.reading.quoting import Quoting
from sigterms.reading.tables import open_table

ROWS = [
    ["id", "text", "label"],
    ["01", 'Café; “noir”, said\n"she"\t|', "1"],
    ["02", "NA", "0"],
    ["03", "null", "0"],
    ["04", "", "1"],
]
RECORDS = ROWS[1:]


def as_text(rows=ROWS, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "notes.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        read.table = table = open_table(path, **{"expect": ["text", "label"]} | options)
        columns = table.read(table.names).values()
        return [list(row) for row in zip(*(c.to_pylist() for c in columns), strict=True)]

    return read


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_any_dialect_and_encoding(read, delimiter, line_end, encoding):
    text = as_text(delimiter=delimiter, lineterminator=line_end)
    assert read(text.encode(encoding)) == RECORDS
    assert read(gzip.compress(text.rstrip().encode(encoding))) == RECORDS
    assert read.table.names == ROWS[0]
    assert ["read as Windows-1252" in notice for notice in read.table.notices] == [True] * (
        encoding == "cp1252"
    )


@pytest.mark.parametrize("title", ["Notes é\n\n", "Notes,,\nBy,me,\n,,\n", '"Two\nlines"\n'])
def test_a_title_is_skipped_with_a_notice(read, title):
    assert read(title + as_text()) == RECORDS
    assert "as the header" in read.table.notices[0]


def test_a_title_needs_no_expected_names(read):
    assert read("Notes, 2024\n\n" + as_text(delimiter=";"), expect=[]) == RECORDS


def test_a_declared_separator(read):
    assert read("\ufeffsep=;\r\n" + as_text(delimiter=";")) == RECORDS


@pytest.mark.parametrize("total", ["Total,,2", "TOTAL:,2", ",Grand total,2", "(4 rows affected)"])
def test_blank_rows_and_a_total_are_skipped_with_a_notice(read, total):
    assert read(as_text(ROWS[:2]) + "\n,,\n  \n" + as_text(ROWS[2:]) + total + "\n\n") == RECORDS
    assert any("row 9, a total" in notice for notice in read.table.notices)
    assert any("blank rows" in notice for notice in read.table.notices)
    assert [read.table.where(n)[-5:] for n in (0, 1, 3)] == ["row 2", "row 6", "row 8"]


def test_a_note_that_begins_with_total_is_a_note(read):
    assert read("text,label\ntotal,1\nTotal gastrectomy,0\n") == [
        ["total", "1"],
        ["Total gastrectomy", "0"],
    ]


def test_columns_with_no_name_are_ignored(read):
    assert read(as_text([["", *row, ""] for row in ROWS])) == RECORDS
    assert read(as_text([ROWS[0], *([*row, ""] for row in RECORDS)])) == RECORDS
    assert read(as_text([[*ROWS[0], ""], *RECORDS])) == RECORDS


def test_a_single_column_keeps_its_commas(read):
    assert read('text\nwell, today\nfine; really\n"a\nb"\n') == [
        ["well, today"],
        ["fine; really"],
        ["a\nb"],
    ]


def test_quotes_inside_plain_cells_are_text(read):
    assert read('text\tlabel\n5\'10" tall\t1\n6" cut\t0\n') == [
        ["5'10\" tall", "1"],
        ['6" cut', "0"],
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("\ufeff\n \n", "is empty"),
        ("text,label\na,1\nSECRET\nb,0\n", "row 3 has 1 cell in"),
        ("text,label\na,1\nSECRET,too,1\n", "row 3 has 3 cells"),
        ('label,text\n1,"a\nb"\n0,"SECRET is cu', "row 3 opens a quote"),
        ('text\tlabel\na\t1\n"SECRET\t0\nb\t1\n6" cut\t0\n', "row 3 opens a quote"),
        ("text,Text ,label\na,b,1\n", "more than one column named 'text'"),
        (gzip.compress(as_text(ROWS * 99).encode())[:-9], "truncated"),
        (gzip.compress(as_text(ROWS * 99).encode())[:30] + bytes(range(256)), "damaged"),
        (b"BZh91AY&SY", "Unpack"),
        (bytes(range(32)) * 9, "not plain text"),
    ],
)
def test_a_bad_file_is_refused_without_quoting_it(read, content, message):
    with pytest.raises(SigtermsError, match=message) as caught:
        read(content)
    assert "notes.csv" in str(caught.value)
    assert "SECRET" not in str(caught.value)


def test_bytes_that_do_not_decode_name_the_option(read, monkeypatch):
    monkeypatch.setattr(source, "HEAD_BYTES", 100)
    content = ("text,label\n" + "plain,0\n" * 50 + "café,1\n").encode("cp1252")
    with pytest.raises(SigtermsError, match="--encoding"):
        read(content)
    assert read(content, encoding="windows-1252")[-1] == ["café", "1"]
    for encoding in ("utf-16", "klingon", "hex"):
        with pytest.raises(SigtermsError, match="--encoding"):
            read(content, encoding=encoding)


def test_a_long_note_is_read_up_to_the_limit(read):
    note = 'word "x",\n' * 900_000
    assert read(as_text([["text", "label"], [note, "1"], ["b", "0"]])) == [[note, "1"], ["b", "0"]]
    for quote in ("", '"'):
        with pytest.raises(SigtermsError, match="row 3 is over the limit of 32 MB"):
            read(f"text,label\na,0\n{quote}{'x' * (33 << 20)}{quote},1\n")


CELLS = st.text('ab,"\n\r é', max_size=8)


@given(rows=st.lists(st.lists(CELLS, min_size=2, max_size=2), max_size=20), size=st.integers(1, 40))
def test_the_size_of_a_block_changes_nothing(tmp_path_factory, rows, size):
    path = tmp_path_factory.mktemp("blocks") / "notes.csv"
    rows = [[str(number), *row] for number, row in enumerate(rows)]
    path.write_bytes(as_text([ROWS[0], *rows]).encode())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(source, "BATCH_BYTES", size)
        table = open_table(path, expect=ROWS[0])
        found = [list(row.values()) for b in table.batches(ROWS[0]) for row in b.to_pylist()]
    assert found == rows
    assert all(table.where(n).endswith(f"row {n + 2}") for n in range(len(rows)))


@given(st.text('a,""\n', max_size=30))
def test_rows_end_where_the_csv_module_says(text):
    # A line that is added either starts a row of its own or falls inside an open quote.
    ends = [
        end
        for end in range(1, len(text) + 1)
        if text[end - 1] == "\n" and list(csv.reader(io.StringIO(text[:end] + "z")))[-1] == ["z"]
    ]
    content = np.frombuffer(text.encode(), np.uint8)
    assert Quoting.of(content, ",").last_row_end() == max(ends, default=0)


@pytest.mark.parametrize("seed", range(4))
def test_lifting_long_cells_changes_nothing(read, monkeypatch, seed):
    rng = random.Random(seed)
    pieces = ["a", "é", ",", '"', '""', "\n", "\r\n", " ", long_cells.MARK]

    def cell():
        if rng.random() < 0.02:
            return long_cells.MARK
        return "".join(rng.choices(pieces, k=rng.choice([0, 1, 3, 30])))

    rows = [[str(number), cell(), cell()] for number in range(500)]
    restored, put_back = [], long_cells.put_back
    monkeypatch.setattr(source, "BATCH_BYTES", 300)
    monkeypatch.setattr(long_cells, "LONG_BYTES", 1 + 5 * seed)
    monkeypatch.setattr(
        long_cells, "put_back", lambda *args: restored.append(put_back(*args)) or restored[-1]
    )
    assert read(as_text([ROWS[0], *rows]) + f'x,"{"a" * 99}"b,\n') == [
        *rows,
        ["x", "a" * 99 + "b", ""],
    ]
    assert any(restored) and not all(restored)
