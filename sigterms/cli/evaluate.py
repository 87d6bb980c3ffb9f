"""``sigterms evaluate``."""

from typing import Annotated

from typer import Context, Option

from sigterms.cli import options as shared
from sigterms.cli.evaluation_tables import show_evaluation
from sigterms.cli.output import say
from sigterms.cli.running import run


def evaluate(
    context: Context,
    vocab: Annotated[
        str, Option(help="Terms in each model, or auto. A list compares sizes.")
    ] = "25",
    models: Annotated[
        str | None,
        Option(
            help="all, or some of: count_linear, count_softmax, logistic, frequent, compact, "
            "tfidf, all_words, full, points. [default: the first five]"
        ),
    ] = None,
    positive: shared.Positive = None,
    method: shared.Method = None,
    min_doc_count: shared.MinDocCount = 3,
    boost: Annotated[
        bool, Option("--boost", help="The count scorers weigh each term by its score.")
    ] = False,
    ban: Annotated[
        list[str] | None, Option(metavar="TERMS", help="Terms that no model may use, as a,b.")
    ] = None,
    keep: Annotated[
        list[str] | None, Option(metavar="TERMS", help="Terms that the model must use, as a,b.")
    ] = None,
    concepts: Annotated[
        str | None,
        Option(metavar="FILE", help="Words to count as one term, in lines of name: a, b, c*."),
    ] = None,
    no_families: Annotated[
        bool, Option("--no-families", help="Choose plain words, and no family such as hosp*.")
    ] = False,
    covariates: Annotated[
        list[str] | None, Option(metavar="COLS", help="Stored columns to use beside the terms.")
    ] = None,
    baseline: Annotated[
        str | None, Option(metavar="COL", help="A stored score to measure the models against.")
    ] = None,
    sampler: Annotated[
        str | None, Option(help="Train logistic with this sampler in place of class weights.")
    ] = None,
    cv: Annotated[
        int | None, Option(min=2, metavar="K", help="Also cross-validate, in the training notes.")
    ] = None,
    by: Annotated[
        list[str] | None, Option(metavar="COL", help="Measure each subgroup of these columns.")
    ] = None,
    save: Annotated[
        str | None, Option(help="The model to save. [default: compact, else the first]")
    ] = None,
    flag_share: Annotated[
        float | None, Option(help="Set the cut-off to flag this share of notes. [default: 0.1]")
    ] = None,
    target_recall: Annotated[
        float | None, Option(help="Set the cut-off to catch this share of the positive notes.")
    ] = None,
    weight: shared.Weight = 0.75,
    engine: shared.Engine = None,
    url: shared.Url = None,
    index: shared.Index = None,
    workdir: shared.Workdir = shared.DEFAULT_WORKDIR,
    as_json: shared.Json = False,
) -> None:
    """Fit models on the training notes, measure them on the test notes, and save one."""
    from sigterms.workflow.evaluate import evaluate

    saved = run(context, evaluate, lambda result: show_evaluation(result.content)).content["saved"]
    say(f"Saved {saved['name']} as {saved['path']}. A copy stays in {saved['copy']}.")
