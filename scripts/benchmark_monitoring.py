"""The figures of docs/monitoring.md, and those on real outcomes in docs/accuracy.md.

    python scripts/benchmark_monitoring.py [drift] [unfamiliar] [recalibration] [outcomes]

All but ``recalibration`` read the real corpora in $SIGTERMS_DATA.
"""

import os
import sys
import tempfile
import warnings
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

import sigterms
from sigterms.models.inputs import read_inputs
from sigterms.models.saved import SavedModel
from sigterms.monitoring.drift import DriftCheck
from sigterms.synthetic import TEMPLATE_CHANGE, write_export

SIZES, BATCHES = (20, 50, 200, 1000, 10_000), 300
CLASSES = {
    "ade": "1",
    "sms_spam": "1",
    "review_bannach_brown": "1",
    "review_cohen_ace_inhibitors": "1",
    "review_cohen_calcium_blockers": "1",
    "germeval2018": "INSULT",
    "mtsamples": "Urology",
    "ohsumed": "C01",
    "vaers": "1",
}


def real(name: str) -> pd.DataFrame:
    path = "outcomes/vaers_1990_1995" if name == "vaers" else f"text/{name}"
    file = Path(os.environ["SIGTERMS_DATA"], f"{path}.csv.gz")
    notes = pd.read_csv(file, dtype=str, keep_default_na=False)
    labels = notes["hospitalised" if name == "vaers" else "label"]
    return notes.assign(label=[int(CLASSES[name] in cell.split("|")) for cell in labels])


@cache
def export(patients: int, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A generated cohort: its stays before the template changed, and after."""
    with tempfile.TemporaryDirectory() as folder:
        stays = pd.DataFrame(write_export(folder, patients=patients, seed=seed))
    is_changed = stays.discharge_date.astype(str) >= TEMPLATE_CHANGE
    return stays[~is_changed], stays[is_changed]


def trained(notes: pd.DataFrame, model: str = "compact", **options: object) -> sigterms.Study:
    study = sigterms.Study()
    study.index(notes, keep_columns=options.get("covariates"), split="split" * ("split" in notes))
    study.evaluate(models=model, **options)
    return study


@cache
def real_split(name: str, model: str = "compact") -> tuple[SavedModel, pd.DataFrame]:
    """A model of 70% of a real corpus, and the other notes."""
    notes = real(name)
    units = pd.factorize(notes.get("group", notes.text))[0]
    is_test = (np.random.default_rng(0).random(len(notes)) < 0.3)[units]
    notes["split"] = np.where(is_test, "test", "train")
    return trained(notes, model).model, notes[is_test]


def checks(model: SavedModel, notes: pd.DataFrame, size: int, by: str = "") -> Iterator[dict]:
    """The drift found in random batches: of notes, or of all the notes of some patients."""
    random = np.random.default_rng(size)
    inputs = read_inputs(notes, model.counter, "text", model.covariates)
    is_ok, flags = model.status(notes) == "ok", model.risks(inputs) >= model.threshold
    units = pd.factorize(notes[by])[0] if by else np.arange(len(notes))
    for _ in range(BATCHES):
        rows = np.argsort(random.permutation(units.max() + 1)[units])[:size]
        check = DriftCheck(model)
        check.add(check.count(inputs.take(rows), flags[rows], is_ok[rows]))
        yield check.result()


def alarms(title: str, model: SavedModel, notes: pd.DataFrame, by: str = "") -> dict:
    found = {
        size: sum(drift["found"] for drift in checks(model, notes, size, by))
        for size in SIZES
        if size <= len(notes)
    }
    return {"unchanged notes": title} | found


def drift() -> None:
    rows, (unchanged, changed) = [], export(15_000, 100)
    for seed in range(3):
        for covariates in None, "age,sex,lace":
            model = trained(export(6000, seed)[0], covariates=covariates).model
            title = f"export {seed}" + " with covariates" * bool(covariates)
            rows += [alarms(title, model, unchanged)]
            rows += [alarms(f"{title}, whole patients", model, unchanged, "subject_id")]
            named = sum(
                drift["found"] and drift["terms"][0]["term"].startswith("dialy")
                for drift in checks(model, changed, 50)
            )
            print(f"{title}: the template's term leads in {named} of {BATCHES} batches of 50")
    rows += [alarms(name, *real_split(name)) for name in CLASSES]
    rows += [alarms(f"{name}, full", *real_split(name, "full")) for name in ("ade", "mtsamples")]
    table = pd.DataFrame(rows).to_string(index=False, na_rep="-", float_format="{:.0f}".format)
    print(f"\nAlarms in {BATCHES} batches of each size\n{table}")


def unfamiliar() -> None:
    tweets = real("germeval2018").text
    for name in CLASSES:
        model, notes = real_split(name)
        own, german = (model.status(texts) == "unfamiliar" for texts in (notes.text, tweets))
        print(
            f"{name}: {own.sum()} of {len(own):,} test notes, and {german.mean():.1%} of the "
            f"German tweets (limit {model.least_familiar_share})"
        )


def recalibration() -> None:
    """Recalibrate on 1,000 notes at twice the prevalence, and score all the others."""
    pool, ratios = export(15_000, 100)[0], []
    for seed in range(3):
        study = trained(export(6000, seed)[0])
        rate = 2 * study.model.about["prevalence"]
        positives = pool[pool.readmit == 1]
        negatives = pool[pool.readmit == 0].sample(
            round(len(positives) * (1 / rate - 1)), random_state=seed
        )
        doubled = pd.concat([positives, negatives])
        for draw in range(15):
            notes = doubled.sample(1000, random_state=draw)
            with tempfile.TemporaryDirectory() as folder:
                result = study.validate(notes, recalibrate=Path(folder, "model.json")).to_dict()
                models = study.model, sigterms.load_model(folder)
            rest = doubled.drop(notes.index)
            risks = [model.predict_proba(rest.text)[:, 1].mean() / rate for model in models]
            ratios.append([*risks, result["verdict"]["kind"] == "recalibrate"])
    before, after, advised = np.array(ratios).T
    print(
        f"Mean risk over prevalence in {len(after)} draws: {before.mean():.2f} before and "
        f"{after.mean():.3f} after, off by {np.abs(after - 1).mean():.1%} on average and "
        f"{np.abs(after - 1).max():.1%} at most. {advised.sum():.0f} said to recalibrate."
    )


def outcomes() -> None:
    """Admission to hospital: a model of 1990-93, validated on 1994-95."""
    notes = real("vaers")
    early, late = notes[notes.received < "1994"], notes[notes.received >= "1994"]
    for covariates in None, "age,sex,days_to_onset,setting":
        study = trained(early, covariates=covariates)
        with tempfile.TemporaryDirectory() as folder:
            study.fit(out=Path(folder, "model.json"))
            result = study.validate(late, model=folder, period="received")
        print(f"\nCovariates: {covariates}. {len(early):,} notes, then {len(late):,}.\n{result}")
        names = ["level", "notes", "roc_auc", "average_precision", "mean_risk", "prevalence"]
        print(pd.DataFrame(result.to_dict()["periods"])[names].round(3).to_string(index=False))


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)
    parts = {part.__name__: part for part in (drift, unfamiliar, recalibration, outcomes)}
    for chosen in sys.argv[1:] or parts:
        parts[chosen]()
