"""Measure the models' average precision beside their peers, on the corpora in $SIGTERMS_DATA.

Usage: python scripts/benchmark_accuracy.py [TABLE...] [--peers FILE] [--fasterrisk PYTHON]

  goals                                  compact against its floors; exits with 1 if one is missed
  twelve, seeds, labels, weak, outcomes  every model on a set of tasks
  points                                 points; beside FasterRisk, given a Python that has it
  families                               the families that compact chooses, to be read
  parts, risks, text                     what its parts are worth, its calibration, the tokeniser

By default it prints them all. ``--peers`` runs the peers too, and keeps their figures as JSON
for the next run. fastText needs the ``benchmark`` extra.
"""

import argparse
import json
import sys
import time
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from accuracy_peers import Peers
from accuracy_tasks import (
    COVARIATES,
    OUTCOMES,
    TWELVE,
    UNSEEN_LABELS,
    UNSEEN_SEEDS,
    OutcomeTask,
    StitchedTask,
    Task,
    tasks_of,
)
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score
from threadpoolctl import threadpool_limits

from sigterms.corpus.base import Corpus
from sigterms.corpus.holdout import SplitChoice
from sigterms.corpus.indexing import read_corpus
from sigterms.evaluation.evaluating import Evaluation
from sigterms.evaluation.settings import Settings
from sigterms.features.terms import Weighting
from sigterms.models import compact, forward
from sigterms.reading.notes import ColumnChoice, NoteReader
from sigterms.tokens.patterns import Family
from sigterms.tokens.settings import TokenizerSettings

Method = tuple[str, int]
"""A name and a number of terms, where 0 stands for all."""

OURS = [
    ("frequent", 25),
    *((name, size) for name in ("logistic", "tfidf") for size in (25, 100, 500)),
    *(("compact", size) for size in (10, 25, 100, 500)),
    ("all_words", 0),
    ("full", 0),
]
PEERS = [
    ("recipe", 25),
    ("select_k_best", 25),
    ("lasso", 25),
    ("sublinear_tfidf", 0),
    ("fasttext", 0),
]
FLOORS = {
    ("twelve", "default"): {25: 0.615, 100: 0.670},
    ("outcomes", "--covariates"): {25: 0.470, 100: 0.517},
}
SUITES = {
    "twelve": tasks_of(TWELVE, 0),
    "seeds": tasks_of(TWELVE, *UNSEEN_SEEDS),
    "labels": tasks_of(UNSEEN_LABELS, 0),
    "weak": [StitchedTask(10_000, seed) for seed in UNSEEN_SEEDS],
    "outcomes": list(map(OutcomeTask, OUTCOMES)),
}
PLAIN = TokenizerSettings()
OPTIONS = {
    "default": PLAIN,
    "--phrases": TokenizerSettings(phrases=True),
    "--negation": TokenizerSettings(negation=True),
    "--phrases --negation": TokenizerSettings(phrases=True, negation=True),
}
SECTIONS = {
    "mtsamples": {
        "keep": ["chief complaint", "history of present illness", "preoperative diagnosis",
                 "preoperative diagnoses", "procedure", "impression", "assessment"],
        "drop": ["allergies", "family history", "social history", "review of systems"],
    },
    "ohsumed": {"keep": ["conclusion", "conclusions"], "drop": ["design", "setting", "methods"]},
}  # fmt: skip


def corpus_of(notes: pd.DataFrame, tokenizer: TokenizerSettings = PLAIN) -> Corpus:
    """What ``sigterms index --split split`` stores."""
    columns = ColumnChoice(split="split", keep=tuple(name for name in COVARIATES if name in notes))
    return read_corpus(NoteReader([notes], columns), tokenizer, SplitChoice(), {})


def evaluation_of(notes: pd.DataFrame, tokenizer: TokenizerSettings = PLAIN) -> Evaluation:
    return Evaluation(corpus_of(notes, tokenizer), Settings())


def precision_of(evaluation: Evaluation, method: Method) -> float:
    scores = evaluation.scores(evaluation.candidates.spec(*method))
    return average_precision_score(evaluation.truth, scores)


def title(method: Method) -> str:
    return f"{method[0]} {method[1] or 'all'}"


def compare(tasks: list, kept: Path | None) -> pd.DataFrame:
    """Each method's average precision on each task."""
    known = json.loads(kept.read_text()) if kept and kept.exists() else {}
    rows = []
    for task in tasks:
        notes = task.notes()
        evaluation, peers = evaluation_of(notes), Peers(notes)
        row = {"prevalence": evaluation.truth.mean()}
        row |= {title(method): precision_of(evaluation, method) for method in OURS}
        for name, size in PEERS if kept else ():
            if (key := f"{task!r} {name} {size}") not in known:
                scores = getattr(peers, name)(size)
                known[key] = average_precision_score(peers.test["label"], scores)
                kept.write_text(json.dumps(known))
            row[f"peer: {title((name, size))}"] = known[key]
        rows.append(row)
    return pd.DataFrame(rows, [str(task) for task in tasks])


def goals() -> pd.DataFrame:
    """``compact``'s mean average precision at each size, under the options that bear on it."""
    rows = []
    for suite in "twelve", "outcomes", "weak":
        for task in SUITES[suite]:
            corpus = corpus_of(notes := task.notes())
            runs = {
                "default": Evaluation(corpus, Settings()),
                "--no-families": Evaluation(corpus, Settings(no_families=True)),
            }
            if suite == "twelve":
                runs["--phrases"] = evaluation_of(notes, OPTIONS["--phrases"])
            if suite == "outcomes":
                runs["--covariates"] = Evaluation(corpus, Settings(covariates=COVARIATES))
            rows += [
                {"set": suite, "option": option}
                | {size: precision_of(run, ("compact", size)) for size in (25, 100)}
                for option, run in runs.items()
            ]
    return pd.DataFrame(rows).groupby(["set", "option"], sort=False).mean()


def points(fasterrisk: Path | None) -> pd.DataFrame:
    """Average precision with 10 tick boxes, and the CPU seconds of one fit to counted notes."""
    rows = {}
    for task in SUITES["twelve"]:
        evaluation = evaluation_of(notes := task.notes())
        start = time.process_time()
        evaluation.trials.model(evaluation.candidates.spec("points", 10))
        seconds = time.process_time() - start
        row = {"points": precision_of(evaluation, ("points", 10)), "seconds": seconds}
        if fasterrisk:
            scores, seconds = (peers := Peers(notes)).faster_risk(10, fasterrisk)
            row["FasterRisk"] = average_precision_score(peers.test["label"], scores)
            row["its seconds"] = seconds
        rows[str(task)] = row
    table = pd.DataFrame(rows).T
    return pd.concat([table, table.agg(["mean"])])


def families() -> pd.DataFrame:
    """The families among ``compact``'s 25 terms on each task, with their forms."""
    rows = {}
    for task in SUITES["twelve"] + SUITES["outcomes"]:
        evaluation = evaluation_of(task.notes())
        for term in evaluation.trials.training.terms(
            evaluation.trials.model(evaluation.saved).columns
        ):
            if isinstance(term, Family):
                rows[str(task), term] = " ".join(term.forms)
    return pd.Series(rows, name="forms").to_frame()


def parts() -> pd.DataFrame:
    """How ``compact``'s average precision at 25 terms moves when one part of it is changed."""
    changes = {
        "plain words": patch.object(compact, "candidate_families", lambda *_: []),
        "presence, not counts": patch.object(compact, "WEIGHTING", Weighting("bm25", k1=0)),
        "one ridge penalty of 4": patch.object(
            compact, "prior_scales", lambda a, *_: np.full(len(a), 0.5)
        ),
        "labels not softened": patch.object(compact, "TEACHER_SHARE", 0),
        "a refit after every term": patch.object(forward, "GROWTH", 0),
    }
    rows = []
    for task in SUITES["seeds"] + SUITES["labels"]:
        evaluation = evaluation_of(task.notes())
        whole, row = precision_of(evaluation, ("compact", 25)), {}
        for name, change in changes.items():
            with change:
                afresh = Evaluation(evaluation.corpus, Settings())
                row[name] = precision_of(afresh, ("compact", 25)) - whole
        rows.append(row)
    return pd.DataFrame(rows).agg(["mean", "sem"]).T


def risks() -> pd.DataFrame:
    """How the saved model's risks match the test notes, with families and without."""
    rows = {}
    for task in SUITES["twelve"] + SUITES["outcomes"]:
        corpus = corpus_of(task.notes())
        for option, plain in ("default", False), ("--no-families", True):
            evaluation = Evaluation(corpus, Settings(no_families=plain))
            truth, scores = evaluation.truth, evaluation.scores(evaluation.saved)
            calibration = evaluation.model.calibration
            predicted, log_odds = calibration.risks(scores), calibration.log_odds(scores)
            slope = LogisticRegression(C=1e9).fit(log_odds[:, None], truth).coef_.item()
            rows[option, str(task)] = {
                "prevalence": truth.mean(),
                "mean risk": predicted.mean(),
                "gap": abs(predicted.mean() - truth.mean()),
                "slope's gap from 1": abs(slope - 1),
                "Brier score": np.mean((predicted - truth) ** 2),
            }
    table = pd.DataFrame(rows).T
    means = table.groupby(level=0).mean().add_prefix("mean, ", axis=0)
    return pd.concat([table.loc["default"], means])


def text_options() -> pd.DataFrame:
    """Mean average precision under each option of the tokeniser."""
    rows = {}
    for name in "mtsamples", "ade", "ohsumed":
        options = OPTIONS | {
            f"--{action}-sections": TokenizerSettings(**{f"{action}_sections": sections})
            for action, sections in SECTIONS.get(name, {}).items()
        }
        for option, tokenizer in options.items():
            tasks: list[Task] = tasks_of({name: TWELVE[name]}, 0, UNSEEN_SEEDS[0])
            methods = [("logistic", 25), ("compact", 25), ("full", 0)]
            evaluations = (evaluation_of(task.notes(), tokenizer) for task in tasks)
            each = [{title(m): precision_of(one, m) for m in methods} for one in evaluations]
            rows[name, option] = pd.DataFrame(each).mean()
    return pd.DataFrame(rows).T


def show(name: str, table: pd.DataFrame) -> None:
    print(f"\n{name}\n{table.to_string(float_format='{:.4f}'.format)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", metavar="TABLE")
    parser.add_argument("--peers", type=Path)
    parser.add_argument("--fasterrisk", type=Path, metavar="PYTHON")
    arguments, missed = parser.parse_args(), []
    others = {
        "goals": goals,
        "points": partial(points, arguments.fasterrisk),
        "families": families,
        "parts": parts,
        "risks": risks,
        "text": text_options,
    }
    if unknown := set(arguments.tables) - {*SUITES, *others}:
        parser.error(f"no such table: {', '.join(unknown)}")
    for name in arguments.tables or [*SUITES, *others]:
        if name in others:
            show(name, table := others[name]())
            if name == "goals":
                missed = [
                    f"{' '.join(row)} at {size}"
                    for row, floors in FLOORS.items()
                    for size, floor in floors.items()
                    if table.loc[row, size] < floor
                ]
            continue
        table = compare(SUITES[name], arguments.peers)
        wins = table.lt(table["compact 25"], axis=0).sum().astype(str) + f" of {len(table)}"
        show(name, pd.DataFrame({"mean": table.mean(), "compact 25 is ahead on": wins}))
        if name in ("twelve", "outcomes"):
            shown = ["prevalence", "logistic 25", "compact 25", "compact 100", "full all"]
            show(f"each of the {name}", table[shown])
    if missed:
        sys.exit(f"Below the floor: {', '.join(missed)}")


if __name__ == "__main__":
    with threadpool_limits(1, "blas"):
        main()
