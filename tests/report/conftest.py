import csv
import io
import json
import random
import shutil
from contextlib import redirect_stdout
from html.parser import HTMLParser

import pytest

from sigterms.cli.app import app
from sigterms.cohort.summary import write_summary
from sigterms.synthetic import make_notes, write_export


class Page(HTMLParser):
    """A report's tags, its text outside scripts and styles, and its tables' body rows by id."""

    def __init__(self, path):
        super().__init__()
        self.path, self.html = path, path.read_text("utf-8")
        self.tags, self.tables, self._parts, self._cell, self._last = [], {}, [], None, ""
        self.feed(self.html)
        self.text = " ".join("".join(self._parts).split())

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, attrs := dict(attrs)))
        self._last = tag
        if tag == "table":
            self._body = self.tables.setdefault(attrs.get("id") or attrs.get("class"), [])
        elif tag in ("thead", "tbody"):
            self._rows = self._body if tag == "tbody" else []
        elif tag == "tr":
            self._rows.append([])
        elif tag in ("th", "td"):
            self._cell = []

    def handle_endtag(self, tag):
        self._last = ""
        if tag in ("th", "td"):
            self._rows[-1].append(" ".join("".join(self._cell).split()).replace("−", "-"))
            self._cell = None

    def handle_data(self, data):
        if self._last not in ("script", "style"):
            self._parts.append(data)
        if self._cell is not None:
            self._cell.append(data)


class Project:
    """Runs commands in this process, which spares each the import of matplotlib."""

    def __init__(self, folder):
        self.folder, self.workdir, self.figures = folder, folder / "work", folder / "figures"

    def __call__(self, *args):
        with redirect_stdout(io.StringIO()) as printed:
            app([*map(str, args), "--workdir", str(self.workdir), "--json"], standalone_mode=False)
        return json.loads(printed.getvalue())

    def write(self, columns, name="notes.csv"):
        with (self.folder / name).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([list(columns), *zip(*columns.values(), strict=True)])
        return self.folder / name

    def report(self, *args):
        self.reported = self("report", *args)
        self.page = Page(self.workdir / "report.html")
        return self.page

    def validate(self, notes):
        parts, path = ("--by", "site", "--period", "discharge_date"), self.folder / "page.html"
        self.validated = self("validate", self.write(notes), *parts, "--report", path)
        self.page = Page(path)
        return self.page

    def numbers(self, figure):
        with (self.figures / f"{figure}.csv").open(newline="", encoding="utf-8") as file:
            return list(csv.DictReader(file))


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture(scope="session")
def hospital(tmp_path_factory):
    """A cohort with all that a report can show, and with names that it must not."""
    project, notes = Project(tmp_path_factory.mktemp("hospital")), make_notes(1500)
    notes["hadm_id"] = [f"stay{n}" for n in notes["hadm_id"]]
    notes["subject_id"] = [f"mrn{n}" for n in notes["subject_id"]]
    notes["ward"] = ["north", "south"] * 750
    notes["split"] = ["test" if int(n[3:]) % 3 == 0 else "train" for n in notes["subject_id"]]
    for n, patient in enumerate(["often"] * 20 + ["once", "twice"] + ["never"] * 60):
        name = "Okonkwo" if patient == "never" else "Szymanski"
        planted = f"x{n}", patient, f"{notes['text'][n]} {name}", int(patient != "never")
        for column, value in zip(
            notes.values(), [*planted, "F", "80+", "URGENT", "north", "train"], strict=True
        ):
            column.append(value)
    notes["ward"][notes["split"].index("test")] = "sideroom"
    file = project.write(notes)
    size = len(notes["text"])
    summary = {
        "stays": size,
        "total": size + 37,
        "excluded": {"died in hospital": 37, "newborn": 0},
    }
    summary |= {"days": 30, "as_of": 24, "outcome": "icu", "data_end": None}
    write_summary(
        file, summary | {"notes": {"total": size + 5, "used": size, "excluded": {"empty": 5}}}
    )
    project("index", file, "--split", "split", "--keep-columns", "sex,ward")
    options = "--vocab", "10", "--method", "jlh", "--flag-share", "0.2", "--ban", "dialysis"
    project.evaluated = project(
        "evaluate", *options, "--by", "sex,ward", "--cv", "2", "--models", "all"
    )
    project.model = (project.workdir / "model.json").read_bytes()
    project.study = project("resample", "--samplers", "none", "--folds", "3", "--vocab", "3")
    project.report("--figures", project.figures)
    project.notes = notes
    return project


@pytest.fixture(scope="session")
def committee(tmp_path_factory):
    """Three years of a hospital that has its own score, and changes a template in the last."""
    project = Project(tmp_path_factory.mktemp("committee"))
    project.notes = write_export(project.folder / "export", patients=2000)
    dated = "--split-by-date", "discharge_date", "--test-from", "2024-01-01"
    kept = "--keep-columns", "lace,site", "--allow-group-overlap"
    project("index", project.write(project.notes), *dated, *kept)
    rivals = "--baseline", "lace", "--covariates", "length_of_stay,prior_admissions,site"
    project.evaluated = project("evaluate", *rivals, "--vocab", "10", "--keep", "dialysis")
    project.report()
    return project


@pytest.fixture(scope="session")
def points(committee, tmp_path_factory):
    """The same hospital, with a points model of the default size."""
    project = Project(tmp_path_factory.mktemp("points"))
    project.notes = committee.notes
    shutil.copytree(committee.workdir, project.workdir)
    covariates = "--covariates", "length_of_stay,age"
    project("evaluate", "--models", "points,logistic", "--save", "points", *covariates)
    project.report()
    return project


@pytest.fixture(scope="session")
def validated(committee, tmp_path_factory):
    """The hospital's model on its last year, in which the template changes."""
    project, notes = Project(tmp_path_factory.mktemp("validated")), committee.notes
    rows = [n for n, date in enumerate(notes["discharge_date"]) if str(date) >= "2024"]
    project.notes = {name: [cells[n] for n in rows] for name, cells in notes.items()}
    project.workdir = committee.workdir
    project.validate(project.notes)
    return project


@pytest.fixture(scope="session")
def awkward(tmp_path_factory):
    """Many classes, labels that a page or spreadsheet could run, and terms in other scripts."""
    project, draw = Project(tmp_path_factory.mktemp("awkward")), random.Random(0).choices
    project.label = '=$\\x$<script>"&\x07'
    ill, well = (
        ["透析", "肝硬化", "диализ", "غسيل", "ฟอกไต", "डायलिसिस", "w" * 90],
        ["康复", "дома", "home"],
    )
    truth = [n % 5 == 0 for n in range(500)]
    texts = [draw(ill, k=2 if y else n % 4 // 3) + draw(well, k=4) for n, y in enumerate(truth)]
    columns = {
        "text": [" ".join([*words, f"u{n}x"]) for n, words in enumerate(texts)],
        "<i>kind": [project.label if y else f"{{{{ c{n % 11} }}}}" for n, y in enumerate(truth)],
    }
    project("index", project.write(columns, "<img src=x>.csv"), "--label", "<i>kind")
    project.report("--positive", project.label, "--figures", project.figures)
    return project
