"""A table that a program hands over gives the cells of the same data in a file."""

from datetime import date, datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from sigterms.errors import SigtermsError
from sigterms.reading import frames
from sigterms.reading.tables import open_table

FRAME = pd.DataFrame(
    {
        "id": [12345678901, np.nan, 3],
        "text": ["NA", None, "é\nand more than twelve bytes"],
        "ward": pd.Categorical(["b", "a", None]),
        "seen": [datetime(2024, 1, 2), datetime(2024, 1, 2, 3, 4), None],
        "born": [date(1950, 1, 2), None, date(1960, 3, 4)],
        "codes": [["a", "b"], [], None],
        "died": pd.array([True, None, False]),
    }
)
CELLS = {
    "id": ["12345678901", "", "3"],
    "text": ["NA", "", "é\nand more than twelve bytes"],
    "ward": ["b", "a", ""],
    "seen": ["2024-01-02", "2024-01-02 03:04:00", ""],
    "born": ["1950-01-02", "", "1960-03-04"],
    "codes": ['["a", "b"]', "[]", ""],
    "died": ["true", "", "false"],
}


def cells(source):
    table = open_table(source)
    return {name: column.to_pylist() for name, column in table.read(table.names).items()}


SOURCES = {
    "pandas": lambda: FRAME,
    "objects": lambda: FRAME.astype(object),
    "indexed": lambda: FRAME.set_index("id"),
    "arrow types": lambda: pa.table(FRAME).to_pandas(types_mapper=pd.ArrowDtype),
    "dict": lambda: dict(FRAME),
    "arrow": lambda: pa.table(FRAME),
    "once": lambda: pa.table(FRAME).to_reader(2),
    "polars": lambda: pytest.importorskip("polars").from_pandas(FRAME),
    "duckdb": lambda: pytest.importorskip("duckdb").from_arrow(pa.table(FRAME)),
    "ready": lambda: open_table(FRAME),
}


@pytest.mark.parametrize("kind", SOURCES)
def test_every_source_gives_the_same_cells(kind, monkeypatch):
    monkeypatch.setattr(frames, "FRAME_ROWS", 2)
    monkeypatch.setattr(frames, "BATCH_BYTES", 100)
    assert cells(SOURCES[kind]()) == CELLS


def test_its_file_gives_them_too(tmp_path):
    FRAME.to_parquet(tmp_path / "a.parquet")
    assert cells(tmp_path / "a.parquet") == CELLS


def test_columns_that_arrow_cannot_hold():
    frame = pd.DataFrame(
        {
            "mixed": [1.0, "x\ud83d", pd.NA, np.True_, 2**70],
            "lists": [np.array([1, 2]), ("a",), {"b", "a"}, np.nan, {"k": np.int64(1)}],
            "sparse": pd.arrays.SparseArray([0, 0, 1.5, np.nan, 0]),
            "month": pd.period_range("2024-01", periods=5, freq="M"),
            "band": pd.cut([1, 1, 7, 7, 20], [0, 5, 10]),
        }
    )
    assert cells(frame) == {
        "mixed": ["1", "x?", "", "true", str(2**70)],
        "lists": ["[1, 2]", '["a"]', '["a", "b"]', "", '{"k": 1}'],
        "sparse": ["0", "0", "1.5", "", "0"],
        "month": [f"2024-0{month}" for month in range(1, 6)],
        "band": ["(0, 5]", "(0, 5]", "(5, 10]", "(5, 10]", ""],
    }


def test_a_stream_that_is_used_up_is_never_taken_for_empty():
    stream = SOURCES["once"]()
    table = open_table(stream)
    assert cells(table) == CELLS
    for source in (table, stream):
        with pytest.raises(SigtermsError, match="only once"):
            cells(source)
    again = open_table(pa.table(FRAME))
    assert cells(again) == cells(again) == CELLS


@pytest.mark.parametrize("source", [3, FRAME["text"], pa.chunked_array([["a"]])])
def test_what_is_no_table_is_refused(source):
    with pytest.raises(SigtermsError, match="Cannot read the"):
        open_table(source)
