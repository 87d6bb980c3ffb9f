import numpy as np
import pandas as pd
import pytest

from sigterms import SigtermsError, compare_samplers
from sigterms.reading.roles import ColumnChoice
from sigterms.reading.tables import open_table
from sigterms.resampling.plan import Plan
from sigterms.resampling.table import TableChoice, read_cases, study_table

QUICK = {"samplers": ("kmeans",), "learners": ("tree", "naive_bayes"), "folds": 3}


@pytest.fixture
def stays():
    random = np.random.default_rng(0)
    sick = random.random(120) < 0.25
    return pd.DataFrame(
        {
            "stay": np.arange(120),
            "patient_id": random.integers(0, 90, 120),
            "ward_id": random.integers(1, 5, 120),
            "sex": random.choice(["F", "M", None], 120),
            "age": random.integers(30, 90, 120),
            "cost": np.where(
                random.random(120) < 0.1, np.nan, random.normal(sick * 900 + 999, 500)
            ),
            "label": np.where(sick, "sick", "well"),
        }
    ).round(2)


@pytest.fixture
def read(tmp_path):
    def read(frame, columns=None, **choice):
        frame.to_csv(tmp_path / "t.csv", index=False)
        table = open_table(tmp_path / "t.csv")
        return read_cases(table, TableChoice(ColumnChoice(**columns or {}), **choice))

    return read


def test_what_becomes_of_each_column(read, stays):
    stays = stays.assign(name=[f"n{i}" for i in range(120)], empty="?", site="a", zip=stays.age)
    cases, facts = read(stays.assign(later=1.5), nominal=["ZIP"], drop=["Later"])
    assert facts["dropped"] == {
        "later": "as asked",
        "patient_id": "the group",
        "stay": "differs in every row",
        "name": "differs in every row",
        "empty": "no values",
        "site": "only one value",
    }
    assert (facts["numeric"], facts["nominal"]) == (["age", "cost"], ["sex", "ward_id", "zip"])
    assert facts["missing"] == stays[["cost", "sex"]].isna().sum().to_dict()
    assert cases.positive == "sick"
    assert list(cases.truth) == list(stays.label == "sick")
    assert list(cases.clusters) == list(pd.factorize(stays.patient_id)[0])


def test_repeated_rows_stay_together_and_do_not_hide_an_id(read, stays):
    stays = stays.drop(columns="patient_id").rename(columns={"stay": "stay_id"})
    copies = [stays[:5], stays[5:10].assign(stay_id=range(500, 505), label="well")]
    cases, facts = read(pd.concat([stays, *copies]))
    assert facts["dropped"] == {"stay_id": "differs in every row"}
    assert list(cases.clusters[120:]) == list(cases.clusters[:10])


def test_an_id_that_may_be_the_patients_must_be_settled(read, stays):
    stays = stays.rename(columns={"patient_id": "person_id"})
    with pytest.raises(SigtermsError, match="--group 'person_id'"):
        read(stays)
    assert "person_id" in read(stays, {"no_group": True})[1]["nominal"]
    assert read(stays, {"group": "Person ID"})[1]["group"] == "person_id"


def test_one_class_against_the_rest(read, stays):
    stays.loc[:9, "label"] = "unsure"
    with pytest.raises(SigtermsError, match="--positive one of: sick, unsure, well"):
        read(stays)
    assert read(stays, positive="UNSURE")[0].truth.sum() == 10


def test_a_missing_label(read, stays):
    stays.loc[7, "label"] = "?"
    with pytest.raises(SigtermsError, match=r"row 9 has no label.*--drop-unlabelled"):
        read(stays)
    cases, facts = read(stays, {"drop_unlabelled": True})
    assert len(cases.truth) == 119
    assert facts["notices"] == ["Rows dropped for having no label: 1."]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda frame: frame[:0], "no rows"),
        (lambda frame: frame.assign(label="well"), "has 1. Name the right column"),
        (lambda frame: frame[["stay", "label"]], "no column left.*stay: differs in every row"),
        (lambda frame: frame.drop(columns="label"), "--label"),
    ],
)
def test_refusals(read, stays, change, message):
    with pytest.raises(SigtermsError, match=message):
        read(change(stays))


def test_a_frame_and_files_as_people_save_them_give_one_result(stays, tmp_path):
    expected = compare_samplers(stays.astype({"sex": "category", "age": "Int64"}), "label", **QUICK)
    untidy = stays.assign(sex=stays.sex.where(stays.index % 2 == 0, stays.sex.str.lower() + " "))
    untidy = untidy.iloc[:, ::-1].rename(columns=str.upper)
    untidy.to_csv(tmp_path / "a.csv", index=False, sep=";", decimal=",", na_rep="NA")
    untidy.to_csv(tmp_path / "b.csv", index=False, float_format="{:,.2f}".format, na_rep="?")
    untidy.to_excel(tmp_path / "c.xlsx", index=False)
    untidy.to_parquet(tmp_path / "d.parquet")
    for path in tmp_path.iterdir():
        study = study_table(path, TableChoice(ColumnChoice()), Plan(**QUICK))
        assert study["results"] == expected["results"], path.name
    assert expected["results"][1]["roc_auc"] > 0.7


def test_the_papers_first_finding_holds_on_thyroid_records(data):
    plan = Plan(("none", "kmeans"), ("nearest_neighbor", "tree", "logistic"))
    choice = TableChoice(ColumnChoice(label="Class"))
    study = study_table(data / "tabular" / "sick.csv.gz", choice, plan)
    plain, clustered = np.reshape([each["sensitivity"] for each in study["results"]], (2, 3))
    assert (clustered > plain).all()
    assert study["dropped"]["TBG"] == "no values"
