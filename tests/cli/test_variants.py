"""Files as people save them: each command gives the clean file's result, or says why not."""

import csv
import gzip
import io
import json
import random
import unicodedata
from datetime import datetime, timedelta

import openpyxl
import pandas as pd
import pytest
from typer.testing import CliRunner

from sigterms import make_notes
from sigterms.cli.app import app

FLAGS = ("readmit", "died")
MEASURES = ("weight", "age")


def saved(rows, encoding="utf-8", **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue().encode(encoding)


def changed(rows, change, names=None):
    """The rows with a change to each cell of the named columns, or of all."""
    chosen = [names is None or name in names for name in rows[0]]
    body = [[change(c) if on else c for c, on in zip(row, chosen, strict=True)] for row in rows[1:]]
    return [rows[0], *body]


def flags(*spellings):
    def save(rows):
        rng = random.Random(0)
        return saved(changed(rows, lambda flag: rng.choice(spellings)[int(flag)], FLAGS))

    return save


def workbook(rows):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in [["Ward 3"], [], *changed(rows, lambda c: int(c) if c.isdigit() else c)]:
        book.active.append(row)
    book.save(content)
    return content.getvalue()


def frame(rows):
    return pd.DataFrame(rows[1:], columns=rows[0])


VARIANTS = {
    "semicolons": lambda rows: saved(rows, delimiter=";"),
    "tabs": lambda rows: saved(rows, delimiter="\t"),
    "all quoted": lambda rows: saved(rows, quoting=csv.QUOTE_ALL),
    "byte-order mark": lambda rows: saved(rows, "utf-8-sig"),
    "UTF-16": lambda rows: saved(rows, "utf-16", delimiter="\t"),
    "Windows-1252": lambda rows: saved(rows, "cp1252"),
    "line feeds": lambda rows: saved(rows, lineterminator="\n"),
    "carriage returns": lambda rows: saved(rows, lineterminator="\r", quoting=csv.QUOTE_ALL),
    "header case and spaces": lambda rows: saved(
        [[f" {name.replace('_', ' ').title()}\xa0" for name in rows[0]], *rows[1:]]
    ),
    "title": lambda rows: saved([["Export of 2024"], [], *rows]),
    "blank rows": lambda rows: saved([*rows[:9], [], [""] * len(rows[0]), *rows[9:], []]),
    "total": lambda rows: saved([*rows, ["Total", *[""] * (len(rows[0]) - 2), "12"]]),
    "flags in words": flags(("No", "Yes"), ("no ", "yes "), ("FALSE", "TRUE")),
    "flags as floats": flags(("0.0", "1.0"), ("0,0", "1,0"), ("0.00E+00", "1.00E+00")),
    "padded flags": flags(("0\xa0", " 1"), ("0\0", "1\u200b")),
    "decimal commas": lambda rows: saved(
        changed(rows, lambda cell: cell.replace(".", ","), MEASURES), delimiter=";"
    ),
    "NA for a blank": lambda rows: saved(changed(rows, lambda cell: cell or "NA")),
    "decomposed accents": lambda rows: saved(
        changed(rows, lambda cell: unicodedata.normalize("NFD", cell))
    ),
    "non-breaking spaces": lambda rows: saved(changed(rows, lambda c: c.replace(" ", "\xa0"))),
    "xlsx": workbook,
    "gzip": lambda rows: gzip.compress(saved(rows)),
    "Parquet": lambda rows: frame(rows).to_parquet(),
    "JSON Lines": lambda rows: frame(rows).to_json(orient="records", lines=True).encode(),
}


def records():
    """One table that can serve as notes, as cases to resample and as stays."""
    rng, notes = random.Random(0), make_notes(90)
    for row, (patient, text) in enumerate(zip(notes["subject_id"], notes["text"], strict=True)):
        admitted = datetime(2023, 1, 1, 9) + timedelta(days=4 * row)
        sick = row % 4 == 0
        yield {
            "hadm_id": row + 1,
            "subject_id": patient,
            "text": "NA" if row == 5 else text[90:400] + ' Ménière "attack", severe.' * sick,
            "readmit": int(sick),
            "weight": "" if row % 9 == 0 else round(rng.gauss(70 + 5 * sick, 9), 1),
            "age": rng.randrange(180, 950) / 10,
            "admission_type": rng.choice(["Élective day case", "Walk in", "Elective"]),
            "died": int(row % 30 == 7),
            "admitted": admitted,
            "discharged": admitted + timedelta(days=2),
        }


ROWS = [list(next(records())), *([str(cell) for cell in row.values()] for row in records())]


def run(*args):
    done = CliRunner().invoke(app, list(map(str, args)), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout


def index(file, model):
    work = "--workdir", file.parent / "work", "--json"
    summary = json.loads(run("index", file, *work))
    del summary["fingerprint"], summary["columns"]  # These follow the file's own spelling.
    return summary, json.loads(run("extract", *work))["classes"]


def predict(file, model):
    return run("predict", file, "--model", model)


def resample(file, model):
    few = "--samplers", "none", "--learners", "naive_bayes", "--drop", "text,admitted,discharged"
    return json.loads(run("resample", file, *few, "--workdir", file.parent, "--json"))["results"]


def cohort(file, model):
    out = file.parent / "out.csv"
    summary = run("cohort", file.parent, "--stays", file, "--notes", file, "--out", out, "--json")
    return summary, unicodedata.normalize("NFKC", out.read_text(encoding="utf-8"))


COMMANDS = [index, predict, resample, cohort]


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    """A model, and each command's result on the clean file."""
    file = tmp_path_factory.mktemp("clean") / "table.csv"
    file.write_bytes(saved(ROWS))
    index(file, None)
    run("evaluate", "--models", "logistic", "--workdir", file.parent / "work")
    model = file.parent / "work/model.json"
    return model, {command: command(file, model) for command in COMMANDS}


def test_the_clean_results_depend_on_what_the_variants_change(clean):
    _, results = clean
    assert "ménière" in [term["term"] for term in results[index][1]["1"]]
    assert len({line.split(",")[1] for line in results[predict].splitlines()}) > 3
    summary = json.loads(results[cohort][0])
    assert summary["readmitted"] and summary["excluded"]["died in hospital"] == 3
    assert ',"NA",' in results[cohort][1]


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("variant", VARIANTS)
def test_a_variant_gives_the_clean_result(clean, tmp_path, variant, command):
    model, results = clean
    (tmp_path / "table.csv").write_bytes(VARIANTS[variant](ROWS))
    assert command(tmp_path / "table.csv", model) == results[command]


def test_an_id_stays_text_in_a_spreadsheet(clean, tmp_path):
    ids = ["=1+1", "+1", "-1", "@a"]
    (tmp_path / "new.csv").write_bytes(saved([["id", "text"], *([id, "null"] for id in ids)]))
    rows = list(csv.reader(predict(tmp_path / "new.csv", clean[0]).splitlines()))
    assert [row[0] for row in rows[1:]] == [f"'{id}" for id in ids]


def with_cell(row, name, value):
    rows = [list(cells) for cells in ROWS]
    rows[row - 1][ROWS[0].index(name)] = value
    return saved(rows)


BAD = {
    "no column 'text'. Columns found: hadm_id, subject_id, body,": with_cell(1, "text", "body"),
    "only one class, '0'": saved(changed(ROWS, lambda _: "0", FLAGS)),
    "'rare'": with_cell(4, "readmit", "rare"),
    "row 7 has no label": with_cell(7, "readmit", ""),
    "row 8 has no label": with_cell(8, "readmit", "#REF!"),
    "row 9 repeats the id '1' of": with_cell(9, "hadm_id", "1"),
    "row 91 opens a quote": saved(ROWS)[:-150],
    "truncated or damaged": gzip.compress(saved(ROWS))[:-50],
    "is empty": b"",
    "over 1,000 different values": saved([["text", "label"], *(["a", n] for n in range(2000))]),
}


def test_bad_input_gets_one_message_and_leaves_the_index(cli):
    assert "sigterms index" in cli.refusal("evaluate")
    (cli.folder / "notes.csv").write_bytes(saved(ROWS))
    cli("index", "notes.csv")
    before = cli.json("extract")
    for message, content in BAD.items():
        (cli.folder / "notes.csv").write_bytes(content)
        said = cli.refusal("index", "notes.csv")
        assert said.count("Error") == 1 and message in said.splitlines()[-1]
    assert cli.json("extract") == before
