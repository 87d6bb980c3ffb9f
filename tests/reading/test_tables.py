"""The typed formats give what a clean CSV would."""

import base64
import gzip
import json
import os
import subprocess
import sys
import threading
from contextlib import nullcontext
from datetime import datetime
from types import SimpleNamespace

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from sigterms.errors import SigtermsError
from sigterms.reading import excel
from sigterms.reading.dates import read_dates
from sigterms.reading.source import Piece
from sigterms.reading.tables import Table, open_table

TYPED = {
    "id": [12345678901.0, None, 2.5],
    "text": ["NA", "é\nb", None],
    "label": [True, False, None],
    "count": [1, None, 3],
}
SPELLED = {
    "id": ["12345678901", "", "2.5"],
    "text": ["NA", "é\nb", ""],
    "label": ["true", "false", ""],
    "count": ["1", "", "3"],
}


def save(path, columns):
    if path.suffix == ".parquet":
        pq.write_table(pa.table(columns), path)
        return path
    rows = list(zip(*columns.values(), strict=True))
    if path.suffix == ".jsonl":
        path.write_text(
            "".join(json.dumps(dict(zip(columns, r, strict=True))) + "\n" for r in rows)
        )
        return path
    book = openpyxl.Workbook()
    for row in [list(columns), *rows]:
        book.active.append(row)
    book.save(path)
    return path


def contents(path, **options):
    table = open_table(path, **options)
    return {name: column.to_pylist() for name, column in table.read(table.names).items()}


@pytest.fixture(params=["parquet", "jsonl", "xlsx"])
def typed(request, tmp_path):
    return save(tmp_path / f"notes.{request.param}", TYPED)


def test_values_are_spelled_as_text(typed):
    assert contents(typed) == SPELLED
    typed.write_bytes(gzip.compress(typed.read_bytes()))
    assert contents(typed) == SPELLED


def test_a_truncated_file_is_refused(typed):
    typed.write_bytes(typed.read_bytes()[:-20])
    with pytest.raises(SigtermsError, match="truncated"):
        contents(typed)


def test_reading_does_not_import_pandas(typed):
    save(typed, {"id": [1.0, 2.0], "text": ["a", None], "label": [1, 0], "day": ["1 May 2020"] * 2})
    code = """
import sys
from sigterms.reading.notes import ColumnChoice, NoteReader
files = NoteReader([sys.argv[1]], ColumnChoice(group="id", date="day"))
list(files.texts()), files.other_columns()
assert "pandas" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code, typed], check=True)


def test_parquet_types(tmp_path):
    columns = {
        "when": [datetime(2024, 1, 2, 3, 4)],
        "kind": pa.array(["a"]).dictionary_encode(),
        "none": pa.nulls(1),
        "nan": [float("nan")],
        "list": [["a"]],
        "bytes": [b"abc"],
    }
    found = contents(save(tmp_path / "a.parquet", columns))
    assert found.pop("when")[0].startswith("2024-01-02 03:04:00")
    assert found == {"kind": ["a"], "none": [""], "nan": [""], "list": ['["a"]'], "bytes": ["abc"]}


def test_json_lines_of_uneven_types_and_keys(tmp_path):
    path = tmp_path / "a.jsonl"
    path.write_text(
        '{"id": 1, "text": "a"}\r\n\n{"text": "\\ud83d", "id": "x2", "day": "2024-01-02"}'
    )
    assert contents(path) == {"id": ["1", "x2"], "text": ["a", "?"], "day": ["", "2024-01-02"]}
    path.write_text('{"text": "a"}\n\n["SECRET"]\n')
    with pytest.raises(SigtermsError, match="row 3 is not a whole JSON object"):
        contents(path)


def test_the_sheet_with_the_expected_columns_is_read(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["About these notes"])
    sheet = book.create_sheet("Data")
    for row in [["Ward 3"], [], [" Text ", "Label"], ["a", 1], [], ["b", 0], ["Total", None]]:
        sheet.append([None, *row])
    book.save(tmp_path / "a.xlsx")
    table = open_table(tmp_path / "a.xlsx", expect=["text"])
    assert table.read(["label"])["label"].to_pylist() == ["1", "0"]
    assert table.where(1).endswith("row 6")
    assert len(table.notices) == 4


def test_a_merged_cell_belongs_to_each_of_its_rows(tmp_path):
    path = save(tmp_path / "a.xlsx", {"mrn": [7, None, None], "text": ["a", "b", "c"]})
    book = openpyxl.load_workbook(path)
    book.active.merge_cells("A2:A3")
    book.save(path)
    assert contents(path)["mrn"] == ["7", "7", ""]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_text, args=["text\na\n"], daemon=True).start()
    assert contents(pipe) == {"text": ["a"]}


def test_a_far_or_huge_cell_is_refused_before_the_sheet_is_loaded(tmp_path, monkeypatch):
    path = save(tmp_path / "a.xlsx", {"text": ["a", "b " * 9000]})
    book = openpyxl.load_workbook(path)
    book.active["XFD1048576"].number_format = "0"  # A format alone is no cell.
    book.save(path)
    assert len(contents(path)["text"]) == 2
    monkeypatch.setattr(excel, "CalamineWorkbook", None)
    book.active["Z1048576"] = "x"
    book.save(tmp_path / "far.xlsx")
    with pytest.raises(SigtermsError, match=r"stray cell .* 1,048,576 rows"):
        open_table(tmp_path / "far.xlsx")
    monkeypatch.setattr(excel, "MAX_ROW_BYTES", 5000)
    monkeypatch.setattr(excel, "BATCH_BYTES", 1000)
    with pytest.raises(SigtermsError, match="a cell that is over the limit"):
        open_table(path)


@pytest.mark.parametrize("indent", [None, 2])
def test_a_json_array(tmp_path, indent):
    text = json.dumps([{"text": "é", "id": 1.0}, {"text": None, "tags": ["a"]}], indent=indent)
    (path := tmp_path / "a.json").write_text(text, "utf-8-sig")
    assert contents(path) == {"text": ["é", ""], "id": ["1", ""], "tags": ["", '["a"]']}
    for bad, message in (text[:-9], "not valid JSON"), ('["SECRET"]', "item 1 is not a JSON obj"):
        path.write_text(bad)
        with pytest.raises(SigtermsError, match=message):
            open_table(path)


@pytest.mark.parametrize(
    ("cell", "kind"),
    [
        ([{"attachment": {"data": "cGhvbmU="}}], "nested JSON"),
        ('{"note": "fever"}', "nested JSON"),
        (base64.b64encode(b"Fever and cough, now home.").decode(), "base64"),
        (base64.encodebytes(b"Fever and cough, now home. " * 40).decode(), "base64"),
        (gzip.compress(b"Fever and cough"), "encoded bytes"),
        ("[**2101-3-4**] Fever", None),
        (r"{\rtf1 Fever}", None),
        ("Esophagogastroduodenoscopy done", None),
        ("Esophagogastroduodenoscopy", None),
    ],
)
def test_a_column_that_is_not_text_is_refused_as_the_text(cell, kind):
    table = open_table(pa.table({"text": [cell] * 3}))
    assert len(table.read(["text"])["text"]) == 3
    with pytest.raises(SigtermsError, match=f"is not text.*{kind}") if kind else nullcontext():
        list(table.batches(["text"], texts=["text"]))


def test_a_folder_for_each_class(tmp_path):
    files = {"ham/1.txt": "café\n", "ham/2": "", "spam/1.txt": "win", "README.md": "About"}
    for name, text in (files | {"ham/.DS_Store": "x"}).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(text.encode("utf-16" if "spam" in name else "utf-8"))
    assert contents(tmp_path) == {
        "id": ["ham/1.txt", "ham/2", "spam/1.txt"],
        "text": ["café\n", "", "win"],
        "label": ["ham", "ham", "spam"],
    }
    assert contents(tmp_path / "spam") == {"id": ["1.txt"], "text": ["win"]}
    for name, cause in ("ham/3.pdf", "3.pdf is not a text file"), ("4.txt", "in no class's"):
        (tmp_path / name).touch()
        with pytest.raises(SigtermsError, match=cause):
            open_table(tmp_path)
    with pytest.raises(SigtermsError, match="Cannot read"):
        open_table(tmp_path.parent)


@pytest.mark.parametrize("name", ["missing.csv", "."])
def test_a_path_that_is_no_file(tmp_path, name):
    with pytest.raises(SigtermsError, match="Cannot read"):
        open_table(tmp_path / name)


@pytest.mark.parametrize("zone", ["UTC", "Europe/Oslo", "-05:00", "Not/In_Any_Database"])
def test_times_with_a_zone_are_read_in_utc_without_a_database_of_zones(tmp_path, zone):
    times = pa.array([1_706_711_400_000_000, None]).cast(pa.timestamp("us", zone))
    path = save(tmp_path / "times.parquet", {"when": times})
    dates = read_dates(open_table(path).read(["when"])["when"], "when")
    assert dates.tolist() == [datetime(2024, 1, 31, 14, 30), None]


def test_parquet_text_that_is_not_utf8_is_refused(tmp_path):
    texts = pa.array(["café".encode("cp1252")]).view(pa.string())
    with pytest.raises(SigtermsError, match="damaged"):
        open_table(save(tmp_path / "notes.parquet", {"text": texts})).read(["text"])


def test_a_column_too_large_for_one_array_is_refused(tmp_path):
    piece = Piece([pa.array(["x" * 2**20])], np.array([2]), 1.0)
    content = SimpleNamespace(header=["text"], notices=[], pieces=lambda _: [piece] * 2049)
    with pytest.raises(SigtermsError, match="'text' is over the limit of 2 GB"):
        Table(tmp_path, content).read(["text"])


def test_a_note_that_is_a_list_has_a_paragraph_for_each_part(tmp_path):
    texts = ["plain", ["On\ndialysis.", "Lives alone."], '["quoted" at the start']
    (path := tmp_path / "notes.jsonl").write_text("\n".join(json.dumps({"text": t}) for t in texts))
    table = pa.Table.from_batches(open_table(path).batches(["text"], texts=["text"]))
    assert table["text"].to_pylist() == ["plain", "On\ndialysis.\n\nLives alone.", texts[2]]
