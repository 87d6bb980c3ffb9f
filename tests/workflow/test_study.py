import inspect
import io

import pandas as pd
import pyarrow as pa
import pytest
import typer

import sigterms
from sigterms.cli.app import app
from sigterms.cli.running import WORKSPACE_OPTIONS
from sigterms.errors import respell

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
COMMANDS = typer.main.get_command(app).commands


def as_kind(kind, frame):
    if kind == "pandas":
        return frame
    table = pa.Table.from_pandas(frame)
    if kind == "stream":
        return table.to_reader(max_chunksize=100)
    library = pytest.importorskip(kind)
    return library.from_arrow(table)


@pytest.mark.parametrize("kind", ["pandas", "stream", "polars", "duckdb"])
def test_a_study_on_a_frame_equals_the_commands_on_its_file(kind, command, notes, tmp_path):
    study = sigterms.Study()
    indexed = study.index(as_kind(kind, notes), keep_columns=["sex"], seed=3).to_dict()
    terms = study.extract(size=5, method="jlh").to_dict()
    evaluated = study.evaluate(vocab=[8, 4], models=["compact"], by="sex", positive=1).to_dict()
    risks = study.predict(as_kind(kind, notes)).to_frame()
    assert not list(tmp_path.iterdir())

    notes.to_csv("notes.csv", index=False)
    assert indexed == command("index", "notes.csv", "--keep-columns", "sex", "--seed", 3, "--json")
    assert terms == command("extract", "--size", 5, "--method", "jlh", "--json")
    options = "--vocab", "8,4", "--models", "compact", "--by", "sex", "--positive", 1
    printed = command("evaluate", *options, "--json")
    printed["saved"] |= {"path": None, "copy": None}
    assert evaluated == printed
    written = pd.read_csv(io.StringIO(command("predict", "notes.csv").stdout))
    assert risks.risk.tolist() == pytest.approx(written.risk.tolist(), abs=1e-12)
    assert risks.risk.tolist() == study.model.predict_proba(notes.text)[:, 1].tolist()


@pytest.mark.parametrize("name", sorted(set(COMMANDS) - {"demo"}))
def test_python_takes_each_commands_options_with_the_same_defaults(name):
    function = sigterms.build_cohort if name == "cohort" else getattr(sigterms.Study(), name)
    python = inspect.signature(function).parameters
    flags = {option.name: option for option in COMMANDS[name].params}
    assert set(python) | {"as_json", *WORKSPACE_OPTIONS} == {*flags, "as_json", *WORKSPACE_OPTIONS}
    for option in python.values():
        if option.kind is option.KEYWORD_ONLY and not flags[option.name].required:
            assert str(option.default or None) == str(flags[option.name].default or None)
    assert function.__doc__


def test_no_commands_summary_is_cut(command):
    assert "..." not in command("--help").stdout.partition("Commands:")[2]


def test_a_study_follows_its_folder_when_a_command_indexes_it_again(command, notes):
    study = sigterms.Study("sigterms-work")
    study.index(notes)
    notes[:600].to_csv("half.csv", index=False)
    again = command("index", "half.csv", "--json")
    assert study.extract().to_dict()["fingerprint"] == again["fingerprint"]


def test_messages_name_options_as_python_spells_them(notes):
    study = sigterms.Study()
    with pytest.raises(sigterms.SigtermsError, match=r"run `Study\.index` first"):
        study.evaluate()
    with pytest.raises(sigterms.SigtermsError, match="`group=` and `no_group=True`"):
        study.index(notes, group="subject_id", no_group=True)
    with pytest.raises(sigterms.SigtermsError, match="`size=` takes a whole number from 1 up"):
        study.extract(size=2.5)
    with pytest.raises(sigterms.SigtermsError, match="`size=`"):
        sigterms.CompactClassifier(1, keep=["dialysis", "ascites"]).fit(notes.text, notes.readmit)
    theirs = "The server's column 'a --b' of x--y/--z.csv isn't there. See "
    assert respell(theirs + "--max-rows 0.") == theirs + "`max_rows=0`."
    assert respell("--label 1. Or --split COL.") == "`label=1`. Or `split=`."


def test_notices_reach_python_and_a_notebook_shows_text_as_text(notes):
    study = sigterms.Study()
    indexed = study.index(notes.assign(readmit=notes.readmit.map({0: "no", 1: "<img src=x>"})))
    assert "&lt;img src=x&gt;" in indexed._repr_html_()
    with pytest.warns(UserWarning, match="banned term 'zzz'"):
        result = study.evaluate(models="logistic", ban=["zzz"], positive="<img src=x>")
    assert "No note has the banned term 'zzz'." in result.notices
    assert "zzz" in result._repr_html_()
    assert "<img" not in indexed._repr_html_() + result._repr_html_()
