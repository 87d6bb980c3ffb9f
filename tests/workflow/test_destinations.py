from pathlib import Path

import pytest

import sigterms

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
THEIRS = {
    "notes.csv": b"id,note_text\n1,Invented note on dialysis.\n",
    "like-a-cohort.csv": b"hadm_id,subject_id,text,readmit\n1,1,Seen.,0\n",
    "reviewed-risks.csv": b"id,risk,flag,nurse_comment\n1,0.2,1,phoned\n",
    "page.html": b"<!doctype html><title>About sigterms</title>",
    "binary.parquet": b"PAR1\x15\x00\xff",
    "newline.csv": b"\n",
}


def test_out_replaces_only_output_of_its_own_kind(tmp_path, notes):
    study = sigterms.Study(tmp_path / "work")
    study.index(notes)
    study.evaluate(models="logistic", vocab=3)
    (export := tmp_path / "export").mkdir()
    (export / "notes.csv").write_text("hadm_id,text\n1,Seen.\n")
    (export / "admissions.csv").write_text(
        "subject_id,hadm_id,admittime,dischtime\n1,1,2024-01-01,2024-01-03\n"
    )
    jobs = {
        "terms.csv": lambda out: study.extract(out=out),
        "risks.csv": lambda out: study.predict(notes[:5], out=out, explain=True),
        "cohort.csv": lambda out: sigterms.build_cohort(export, out, data_end="2024-12-31"),
    }
    for name, job in jobs.items():
        (tmp_path / name).touch()
        job(tmp_path / name)
        job(tmp_path / name)
    for name, content in THEIRS.items():
        (tmp_path / name).write_bytes(content)

    jobs["report.html"] = lambda out: study.report(out=out)
    files = [path for path in tmp_path.rglob("*.*") if path.stat().st_size]
    before = list(map(Path.read_bytes, files))
    for name, job in jobs.items():
        for path in set(files) - {tmp_path / name}:
            with pytest.raises(sigterms.SigtermsError, match="would overwrite"):
                job(path)
        with pytest.raises(sigterms.SigtermsError, match="is a folder"):
            job(tmp_path)
    assert list(map(Path.read_bytes, files)) == before
