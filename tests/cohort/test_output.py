import json
import os
import shutil

import pandas as pd
import pytest

from sigterms.cohort.build import build_cohort
from sigterms.cohort.settings import CohortSettings
from sigterms.cohort.summary import read_summary, summary_path
from sigterms.errors import SigtermsError


@pytest.mark.parametrize("name", ["c.csv", "c.csv.gz", "c.parquet"])
def test_each_format_holds_the_same_private_rows(hospital, name):
    hospital.stay(1, 0, 2), hospital.stay(1, 5, 6)
    hospital.save()
    out = hospital.folder / "new" / name
    build_cohort(hospital.folder, out, CohortSettings())
    table = (pd.read_parquet if name.endswith("parquet") else pd.read_csv)(out)
    assert table.pop("prior_admissions").isna().all()
    assert table.to_dict("list") == {
        "hadm_id": [100, 101],
        "subject_id": [1, 1],
        "text": ['Stay 100,\nsaid "well".', 'Stay 101,\nsaid "well".'],
        "readmit": [1, 0],
        "admission_type": ["EMERGENCY"] * 2,
        "length_of_stay": [2, 1],
    }
    assert set(out.parent.iterdir()) == {out, summary_path(out)}
    if os.name == "posix":
        assert {path.stat().st_mode & 0o777 for path in out.parent.iterdir()} == {0o600}


def test_a_note_is_no_formula_in_a_spreadsheet(hospital):
    stay = hospital.stay(1, 0, 2, note=False)
    hospital.note(stay, 2, "=1+1")
    assert hospital.build()[stay]["text"] == "'=1+1"


@pytest.mark.parametrize(("name", "why"), [("NOTEEVENTS.csv", "to be read"), ("c.xls", "must end")])
def test_a_wrong_destination_is_refused(hospital, name, why):
    hospital.stay(1, 0, 2)
    hospital.save()
    with pytest.raises(SigtermsError, match=why):
        build_cohort(hospital.folder, hospital.folder / name, CohortSettings())


def test_the_summary_follows_a_copy_but_not_a_change(hospital):
    hospital.stay(1, 0, 2)
    hospital.build()
    assert read_summary(hospital.out) == hospital.summary
    copy = shutil.copytree(hospital.out.parent, hospital.folder / "copy") / hospital.out.name
    os.utime(copy, (1, 1))
    assert read_summary(copy) == hospital.summary
    copy.write_bytes(copy.read_bytes().replace(b"well", b"sick"))
    os.utime(copy, (2, 2))
    assert read_summary(copy) is None
    summary_path(hospital.out).write_text("[")
    assert read_summary(hospital.out) is None
    assert read_summary(hospital.folder / "ADMISSIONS.csv") is None


def test_a_summary_from_before_the_time_of_prediction_is_read(tmp_path):
    out, counts = tmp_path / "c.csv", {"stays": 1, "readmitted": 0, "days": 30}
    out.write_text("hadm_id,subject_id,text,readmit\n1,1,a,0\n")
    file = {"size": out.stat().st_size, "modified": out.stat().st_mtime_ns, "xxh3": ""}
    summary_path(out).write_text(json.dumps({"format": 1, "file": file, "summary": counts}))
    assert read_summary(out) == counts
