"""``sigterms resample``."""

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option

from sigterms.cli import options as shared
from sigterms.cli.output import show, show_paragraph, show_table
from sigterms.cli.running import run
from sigterms.workflow.results import Result

FIGURES = {
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "cwa": "CWA",
    "accuracy": "Accuracy",
    "roc_auc": "ROC area",
    "brier": "Brier",
}


def resample(
    context: Context,
    source: Annotated[
        Path | None,
        Argument(metavar="[FILE]", help="A table. [default: the indexed training notes]"),
    ] = None,
    label: Annotated[
        str | None, Option(help="The table's label column. [default: readmit or label]")
    ] = None,
    positive: shared.Positive = None,
    group: Annotated[
        str | None, Option(help="Column whose rows stay in one fold. [default: the patient's]")
    ] = None,
    no_group: shared.NoGroup = False,
    drop: Annotated[str | None, Option(help="Columns to leave out, as a,b.")] = None,
    nominal: Annotated[
        str | None, Option(help="Columns whose numbers are categories, as a,b.")
    ] = None,
    decimal: Annotated[
        str | None, Option(help="The decimal mark, . or , [default: as the table shows]")
    ] = None,
    drop_unlabelled: Annotated[
        bool, Option("--drop-unlabelled", help="Leave out rows with no label.")
    ] = False,
    encoding: shared.Encoding = None,
    samplers: Annotated[
        str,
        Option(
            help="Some of none, threshold, class_weight, random_under, random_over, smote, "
            "kmeans, ahc and combined, as a,b."
        ),
    ] = "all",
    learners: Annotated[
        str,
        Option(help="Some of nearest_neighbor, naive_bayes, tree, adaboost, svm and logistic."),
    ] = "all",
    folds: Annotated[int, Option(min=3, max=20, help="Folds of the cross-validation.")] = 5,
    weight: shared.Weight = 0.75,
    max_rows: Annotated[
        int, Option(min=0, help="Study a sample of about this many rows. 0 uses all.")
    ] = 20_000,
    seed: shared.Seed = 0,
    vocab: Annotated[
        int | None, Option(min=1, help="On notes: terms chosen in each fold. [default: 25]")
    ] = None,
    method: shared.Method = None,
    workdir: shared.Workdir = shared.DEFAULT_WORKDIR,
    engine: shared.Engine = None,
    url: shared.Url = None,
    index: shared.Index = None,
    as_json: shared.Json = False,
) -> None:
    """Compare ways to rebalance the training data, on a table or on the indexed notes."""
    from sigterms.workflow.resample import resample

    with _quitting_at_once():
        result = run(context, resample, _show)
    if result.save_error:
        raise result.save_error


@contextmanager
def _quitting_at_once() -> Iterator[None]:
    """Let Ctrl-C end the process, threads and all. A fit cannot be stopped, and may take minutes.

    Nothing is written during a study, so only the progress bar's cursor needs putting back.
    """

    def leave(number: int, frame: object) -> None:
        if os.isatty(2):
            os.write(2, b"\x1b[?25h\n")
        os._exit(128 + number)

    before = signal.signal(signal.SIGINT, leave)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)


def _show(result: Result) -> None:
    study = result.content
    for line in _facts(study):
        show_paragraph(line, subsequent_indent="  ", break_on_hyphens=False)
    results = {(result["sampler"], result["learner"]): result for result in study["results"]}
    samplers, learners = (list(dict.fromkeys(names)) for names in zip(*results, strict=True))
    for sampler in samplers:
        show()
        rows = [
            [learner, *(_cell(row, key) for key in FIGURES)]
            for learner in learners
            if (row := results.get((sampler, learner)))
        ]
        show_table([sampler, *FIGURES.values()], rows)
    show()
    cwa = {pair: f"{result['cwa']:.2f}" for pair, result in results.items()}
    rows = [[name, *(cwa.get((name, learner), "-") for learner in learners)] for name in samplers]
    show_table(["CWA", *learners], rows)
    show()
    for pair in study["left_out"]:
        show(f"Left out: {pair['sampler']} with {pair['learner']} ({pair['reason']}).")
    show_paragraph(study["verdict"])


def _cell(result: dict[str, Any], figure: str) -> str:
    digits = 3 if figure == "brier" else 2
    return f"{result[figure]:.{digits}f} ({result['spread'][figure]:.{digits}f})"


def _facts(study: dict[str, Any]) -> Iterator[str]:
    yield (
        f"From {study['source']}: {study['rows']:,} cases, of which {study['positives']:,} "
        f"({study['positives'] / study['rows']:.1%}) are {study['positive']!r}."
    )
    if study["sampled"]:
        yield (
            f"They are a sample of whole groups from {study['total_rows']:,}, with seed "
            f"{study['seed']}. --max-rows 0 uses all."
        )
    if "vocab" in study:
        yield f"Features: up to {study['vocab']} terms by {study['method']}, chosen in each fold."
    else:
        for title, kind in (("Numbers", "numeric"), ("Categories", "nominal")):
            if study[kind]:
                yield f"{title}: {', '.join(study[kind])}."
        for title, form in (("dropped", "{} ({})"), ("missing", "{} ({:,})")):
            if items := [form.format(*item) for item in study[title].items()]:
                scope = " in the whole table" * study["sampled"]
                yield f"{title.title()}{scope}: {', '.join(items)}."
    yield (
        f"Figures are means (standard deviations) over {study['folds']} folds. CWA weighs "
        f"sensitivity {study['weight']:g}."
    )
