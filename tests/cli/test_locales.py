"""Commands work where the locale, or a file's name, is not UTF-8."""

import os
import sys

import pytest

from sigterms.writing import csv_text
from tests import notes

NOT_UTF8 = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a file's name is always Unicode")
def test_the_whole_job_in_an_ascii_locale_on_a_file_named_in_latin_1(cli):
    texts, labels = notes.make(300)
    rows = [
        (text, "récidive" if label else "rétabli")
        for text, label in zip(texts, labels, strict=True)
    ]
    name = os.fsdecode("séjours.csv".encode("latin-1"))
    (cli.folder / name).write_bytes(csv_text([("text", "label"), *rows]).encode())

    assert cli.json("index", name, env=NOT_UTF8)["documents"] == 300
    assert "Class récidive" in cli("evaluate", env=NOT_UTF8).stdout
    assert len(cli("predict", name, env=NOT_UTF8).stdout.splitlines()) == 301
    cli("report", env=NOT_UTF8)
    page = (cli.workdir / "report.html").read_text("utf-8")
    assert "s?jours.csv" in page
    assert "récidive" in page
