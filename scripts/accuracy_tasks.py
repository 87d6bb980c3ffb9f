"""The tasks of ``benchmark_accuracy.py``, cut from the real corpora in $SIGTERMS_DATA."""

import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.model_selection import train_test_split

REVIEWS = ["review_bannach_brown", "review_cohen_ace_inhibitors", "review_cohen_calcium_blockers"]
TWELVE = {
    "ade": ["1"],
    "sms_spam": ["1"],
    **{review: ["1"] for review in REVIEWS},
    "germeval2018": ["INSULT"],
    "mtsamples": ["Emergency Room Reports", "Urology", "Orthopedic"],
    "ohsumed": ["C16", "C01", "C10"],
}
# No method was chosen on these labels, nor on split seeds 0 and 101 to 103.
UNSEEN_SEEDS = (101, 102, 103)
UNSEEN_LABELS = {
    "mtsamples": [
        "Surgery",
        "Consult - History and Phy.",
        "Ophthalmology",
        "Pain Management",
        "Podiatry",
        "Dermatology",
    ],
    "ohsumed": ["C03", "C06", "C07", "C09", "C12", "C13"],
}


OUTCOMES = ("hospitalised", "disabled", "life_threatening", "died")
COVARIATES = ("age", "days_to_onset", "sex", "setting")


@cache
def real_corpus(name: str, folder: str = "text") -> pd.DataFrame:
    path = Path(os.environ["SIGTERMS_DATA"], folder, f"{name}.csv.gz")
    return pd.read_csv(path, dtype=str, keep_default_na=False).drop_duplicates("text")


@dataclass(frozen=True)
class Task:
    """One class of a real corpus against the rest."""

    corpus: str
    label: str
    seed: int

    def __str__(self) -> str:
        return self.corpus if self.label == "1" else f"{self.corpus} {self.label}"

    def notes(self) -> pd.DataFrame:
        """The columns ``text``, ``label`` and ``split``."""
        rows = real_corpus(self.corpus)
        truth = np.array([self.label in labels.split("|") for labels in rows["label"]], int)
        places = np.arange(len(rows))
        _, test = train_test_split(places, test_size=0.3, random_state=self.seed, stratify=truth)
        split = np.where(np.isin(places, test), "test", "train")
        return pd.DataFrame({"text": rows["text"].to_numpy(), "label": truth, "split": split})


@dataclass(frozen=True)
class OutcomeTask:
    """An outcome of vaccine reports: those of 1990-93 train, and those of 1994-95 test."""

    outcome: str

    def __str__(self) -> str:
        return self.outcome

    def notes(self) -> pd.DataFrame:
        rows = real_corpus("vaers_1990_1995", "outcomes")
        split = np.where(rows["received"] < "1994", "train", "test")
        return rows[["text", *COVARIATES]].assign(label=rows[self.outcome].astype(int), split=split)


@dataclass(frozen=True)
class StitchedTask:
    """Long notes of returning patients with a weak signal, made of real medical language.

    A note is three abstracts that its patient always has, and one to six of its own. Its risk
    depends on their disease categories, and on a trait of the patient's that no word shows.
    """

    size: int
    seed: int

    def __str__(self) -> str:
        return f"stitched {self.size}"

    def notes(self) -> pd.DataFrame:
        random, rows = np.random.default_rng(self.seed), real_corpus("ohsumed")
        abstracts, categories = rows["text"].tolist(), rows["label"].str.get_dummies("|").to_numpy()
        stays = np.minimum(random.zipf(2.3, self.size), 25)
        patients = np.repeat(np.arange(self.size), stays)[: self.size]
        chronic = random.integers(len(rows), size=(self.size, 3))
        parts = [
            [*chronic[patient], *random.integers(len(rows), size=random.integers(1, 7))]
            for patient in patients
        ]
        effects = random.laplace(0.3, 1, categories.shape[1])
        burden = (
            np.array([np.minimum(categories[part].sum(axis=0), 1.5) for part in parts]) @ effects
        )
        trait = random.normal(0, 0.7, self.size)[patients]
        risks = expit((burden - burden.mean()) / burden.std() + trait - 3.2)
        return pd.DataFrame(
            {
                "text": ["\n\n".join(abstracts[i] for i in part) for part in parts],
                "label": (random.random(self.size) < risks).astype(int),
                "subject_id": patients,
                "split": np.where(random.random(self.size)[patients] < 0.3, "test", "train"),
            }
        )


def tasks_of(labels: dict[str, list[str]], *seeds: int) -> list[Task]:
    return [Task(name, one, seed) for name in labels for one in labels[name] for seed in seeds]
