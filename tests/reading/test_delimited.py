import csv
import gzip
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sigterms.errors import SigtermsError
from sigterms.reading import source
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
        ('text\tlabel\na\t1\n"SECRET\nb\n6" cut\t0\n', "row 3 opens a quote"),
        ('label,text\n1,a\n0,"SECRET is cu', "row 3 opens a quote"),
        ("text,label\na,1\nSECRET\\, too,1\n", "row 3 .* backslashes"),
        ("label,text,,\n0,a,,\n1,b, SECRET,\n", "row 3 has a value in column 3"),
        ("label,text,Unnamed: 2\n0,a,\n1,b, SECRET\n", "row 3 has a value in column 3"),
        ("id,text\n1,a b\n2,c d\nSECRET goes on\n", "row 4 has 1 cell"),
        ("id,text,label\n1,a b,0\n2,c d,1\n3,SECRET", "row 4 has 2 cells"),
        ("text,label\na b,0\nc d,1\n\nSECRET footer,\n", "row 5 looks like .* a footer"),
        ("text,label\na b,0\n\nSECRET rows, so take care\n", "row 4 looks like .* a footer"),
        ("id,text,label\n1,at home,0\n2,on ward,1\nMean,,0.5\n", "row 4 looks like .* a footer"),
        ('{"data": [{"text": "SECRET"}]}', "records nested inside"),
        ("id,text\nnumber,SECRET\n" + "1,a b\n" * 5, "row 2 looks like units"),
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


def numbered(count=60):
    return [[f"N{n}", f"note {'ab'[n % 2]} here", str(n % 2)] for n in range(count)]


def joined(rows, delimiter=","):
    return "".join(delimiter.join(row) + "\n" for row in [ROWS[0], *rows])


@pytest.mark.parametrize("size", [100, 1 << 20])
@pytest.mark.parametrize("delimiter", "\t|,")
@pytest.mark.parametrize(
    "texts",
    [
        {10: '"I feel dizzy', 50: "height 5'10\""},
        {10: '"I feel dizzy', 11: "height 5'10\""},
        {0: '"never closed'},
        {59: '"never closed'},
        {3: '"one', 4: '"two', 30: '"three" and more'},
    ],
)
def test_stray_quotes_in_unquoted_text_merge_no_rows(read, monkeypatch, texts, delimiter, size):
    monkeypatch.setattr(source, "BATCH_BYTES", size)
    rows = numbered()
    for at, text in texts.items():
        rows[at][1] = text
    assert read(joined(rows, delimiter)) == rows
    if 59 not in texts:
        assert read(joined(rows[:51], delimiter).rstrip()) == rows[:51]


@pytest.mark.parametrize("delimiter", "\t,")
def test_a_quoted_text_whose_lines_are_as_wide_as_the_table_stays_whole(read, delimiter):
    rows = numbered()
    rows[5][1] = f"fever{delimiter} cough\nrash{delimiter} pain"
    assert read(as_text([ROWS[0], *rows], delimiter=delimiter)) == rows


@pytest.mark.parametrize("text", ['said "no, never" today', "5'10\"", '"a"\nb'])
def test_quotes_after_a_backslash_or_a_space(read, text):
    rows = [["1", "a, b", "0"], ["2", text, "1"]]
    escaped = as_text([ROWS[0], *rows], doublequote=False, escapechar="\\", quoting=csv.QUOTE_ALL)
    assert read(escaped) == rows
    quoted = [['"' + cell.replace('"', '""') + '"' for cell in row] for row in [ROWS[0], *rows]]
    found = read("\n".join(map(", ".join, quoted)))
    assert found == rows


@pytest.mark.parametrize("delimiter", "\t,")
def test_backslash_escapes(read, delimiter):
    rows = [["1", r"Home\nnurse\tC:\\new", "0"], ["2", r"\N", "1"]]
    assert read(joined(rows, delimiter)) == [["1", "Home\nnurse\tC:\\new", "0"], ["2", "", "1"]]
    flattened = [["1", r"a\nb", "0"], ["2", r"c\nd", "0"], ["3", r"n\v\nfever", "1"]]
    assert read(joined(flattened, delimiter))[2][1] == "n\\v\nfever"
    for text in r"see C:\new\table", r"at \\server\notes", r"n\v and w\nausea c\o", r"{\rtf1\par}":
        assert read(joined([["1", text, "0"]], delimiter)) == [["1", text, "0"]]


@pytest.mark.parametrize("first", [["1", "2"], ["patient", "hello"], ["1", '"see you'], ["1", ""]])
def test_columns_by_position_keep_the_first_row(read, first):
    rows = [[*first, "x"], *([label, "a b", "x"] for label in ["0", first[0]] * 3)]
    assert (
        read("".join("\t".join(row) + "\n" for row in rows), expect=["2", "1", "patient"]) == rows
    )
    assert read.table.find("2") == "2"
    assert read.table.where(0).endswith("row 1")


@pytest.mark.parametrize(("header", "second"), [("label,text", "text"), ("0,1,2", "2")])
def test_a_header_is_no_record_when_columns_go_by_position(read, header, second):
    row = ["a"] * len(header.split(","))
    assert read(f"{header}\n{','.join(row)}\n", expect=["2", "1", "text"]) == [row]
    assert read.table.find("2") == second


@pytest.mark.parametrize("size", [30, 1 << 20])
@pytest.mark.parametrize(
    "footer",
    [
        ",,\nPlease note,,\nThese rows may be late, partial, or wrong\n",
        "\nExported on 2024-01-05 by the warehouse\nConfidential\n",
        "Source: ward 3, 2024\n",
        "Confidential,,\n,,\n,,\n",
        "Total,,30\n\nPage 1 of 1\n",
        ",Total 250,\n",
        "Data are provisional, may change, do not share\n",
    ],
)
def test_a_footer_is_skipped_with_a_notice(read, monkeypatch, footer, size):
    monkeypatch.setattr(source, "BATCH_BYTES", size)
    assert read(joined(numbered()) + footer) == numbered()
    assert any("a footer" in notice or "a total" in notice for notice in read.table.notices)


@pytest.mark.parametrize("units", [",,-", "(code),(free text),(0/1)", "string,string,int"])
def test_a_row_of_units_is_skipped_with_a_notice(read, units):
    assert read(joined([[units], *numbered()])) == numbered()
    assert "row 2, which gives units" in read.table.notices[0]


def test_odd_first_and_last_records_are_records(read):
    for row in (
        ["N99", "", ""],
        ["N99", "Total 250", "1"],
        ["x", "stable", "0"],
        ["N99", "ok", "NA"],
    ):
        assert read(joined([row, *numbered(), row])) == [row, *numbered(), row]
    measured = [["NA", "NA", "x"], *([str(n), "1.5", "x"] for n in range(9)), ["?", "NA", "y"]]
    assert read(joined(measured)) == measured
    assert read("text\nfever\nTotal 250\n") == [["fever"], ["Total 250"]]
    assert read("text,label\na b,0\nc d,1\nTotal 250,1\n")[-1] == ["Total 250", "1"]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Пациент жалуется на боль в груди", "cp1251"),
        ("Pacjent zgłasza ból głowy i duszność", "cp1250"),
        ("Hasta göğüs ağrısı ile başvurdu", "cp1254"),
        ("患者は発熱と咳を訴えた。", "shift_jis"),
        ("Patient klagt über Übelkeit und Müdigkeit", "mac_roman"),
    ],
)
def test_another_code_page_is_refused_until_it_is_named(read, text, encoding):
    content = ("text,label\n" + f"{text},1\n" * 20).encode(encoding)
    with pytest.raises(SigtermsError, match=r"line 2 .*--encoding"):
        read(content)
    assert read(content, encoding=encoding) == [[text, "1"]] * 20


@pytest.mark.parametrize(
    "text", ["37°C ±1 × 2 µg®", "Größe „groß“", "« été » cœur", "Ménière’s – ½", "äöüß", "……••"]
)
def test_windows_1252_is_read(read, text):
    rows = [*numbered(), ["N99", text, "1"]]
    assert read(joined(rows).encode("cp1252")) == rows


@pytest.mark.parametrize("word", ["Übelkeit", "café", "it’s", "боль"])
@pytest.mark.parametrize("head", [200, 1 << 20])
@pytest.mark.parametrize("stray_first", [True, False])
def test_utf8_with_a_stray_byte_is_refused(read, monkeypatch, word, head, stray_first):
    monkeypatch.setattr(source, "HEAD_BYTES", head)
    first, last = [b"fever of 37\xb0 today,1\n", f"some {word} now,0\n".encode()][
        :: stray_first or -1
    ]
    with pytest.raises(SigtermsError, match=f"line {2 if stray_first else 53} has bytes"):
        read(b"text,label\n" + first + b"plain note,0\n" * 50 + last)


ENGLISH = "The patient was seen at home and is stable on the usual tablets. " * 5


@pytest.mark.parametrize(
    ("words", "encoding"),
    [("жалуется на боль", "cp1251"), ("υψηλός πυρετός", "cp1253")],
)
def test_another_script_is_refused_in_notes_that_are_mostly_english(read, words, encoding):
    with pytest.raises(SigtermsError, match="--encoding"):
        read(joined([["1", f"{ENGLISH}{words} {ENGLISH}", "0"]] * 30).encode(encoding))


def test_stray_quotes_merge_no_lines_of_a_single_column(read):
    lines = [f"note {number}" for number in range(40)]
    lines[10], lines[20] = '"I feel dizzy', "height 5'10\""
    with pytest.raises(SigtermsError, match="row 12 opens a quote that closes lines later"):
        read("\n".join(["text", *lines]))
    assert len(read("\n".join(['"text"', *lines]))) == 30
    lines[30] = 'a 6" cut'
    assert read("\n".join(["text", *lines, ""])) == [[line] for line in lines]
