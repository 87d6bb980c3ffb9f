"""``sigterms evaluate``."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Annotated

from typer import Context, Option

from sigterms.cli import options as shared
from sigterms.cli.evaluation_tables import show_evaluation
from sigterms.cli.opening import last_method, open_corpus
from sigterms.cli.options import listed
from sigterms.cli.output import say, show_json
from sigterms.errors import check_choice

if TYPE_CHECKING:
    from sigterms.corpus.base import Corpus
    from sigterms.evaluation.measuring import Evaluation
    from sigterms.evaluation.settings import Settings
    from sigterms.models.saved import SavedModel


def evaluate(
    context: Context,
    vocab: Annotated[str, Option(help="Terms in each model. A list compares sizes.")] = "25",
    models: Annotated[
        str | None,
        Option(
            help="all, or some of: count_linear, count_softmax, logistic, frequent, compact, "
            "tfidf, all_words, full. [default: the first five]"
        ),
    ] = None,
    positive: shared.Positive = None,
    method: shared.Method = None,
    min_doc_count: Annotated[int, Option(min=1, help=shared.MIN_DOC_COUNT)] = 3,
    boost: Annotated[
        bool, Option("--boost", help="The count scorers weigh each term by its score.")
    ] = False,
    ban: Annotated[
        list[str] | None, Option(metavar="TERMS", help="Terms that no model may use, as a,b.")
    ] = None,
    keep: Annotated[
        list[str] | None, Option(metavar="TERMS", help="Terms that compact must use, as a,b.")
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
    from sigterms.evaluation.settings import Settings
    from sigterms.models.catalog import DEFAULT_MODELS, MODELS
    from sigterms.models.file import model_text

    folder, _, corpus = open_corpus(context, workdir)
    names = DEFAULT_MODELS if models is None else listed(models.lower())
    settings = Settings(
        models=MODELS if "all" in names else names,
        vocab=tuple(dict.fromkeys(int(n) if n.isdecimal() else 0 for n in listed(vocab))),
        positive=positive,
        method=method or last_method(folder, corpus),
        min_doc_count=min_doc_count,
        boost=boost,
        ban=listed(",".join(ban or ())),
        keep=listed(",".join(keep or ())),
        sampler=sampler,
        cv=cv,
        by=listed(",".join(by or ())),
        save=save,
        flag_share=flag_share,
        target_recall=target_recall,
        weight=weight,
    )
    evaluation = evaluation_of(corpus, settings)
    result = evaluation.result()
    copy = folder.save_model(settings.saved, model_text(evaluation.model))
    folder.save_result("evaluate", result, corpus.info.fingerprint)
    result["saved"] |= {"path": str(folder.model), "copy": str(copy)}
    (show_json if as_json else show_evaluation)(result)
    for name in evaluation.candidates.unknown_bans:
        say(f"No note has the banned term {name!r}.")
    for caution in _cautions(evaluation.model):
        say(caution)
    for leak in result["leaks"]:
        say(f"Leak check: {leak['message']}")
    say(f"Saved {settings.saved} as {folder.model}. A copy stays in {copy}.")


def _cautions(model: "SavedModel") -> Iterator[str]:
    from sigterms.evaluation.bootstrap import FEWEST_EVENTS

    if outdated := model.tokenizer.outdated():
        yield outdated
    about = model.about
    rarer = round(about["training_notes"] * min(about["prevalence"], 1 - about["prevalence"]))
    if rarer < FEWEST_EVENTS:
        yield f"Only {rarer} training notes are of the rarer class: too few to trust a risk."
    if about["held_out_roc_auc"] <= 0.5:
        yield (
            f"On held-out training notes {model.name} ranks no better than chance, so it gives "
            "every note about the same risk. Do not use its flags."
        )
    share, flagged = about["cutoff"].get("flag_share"), about["training_flagged"]
    if share and not share / 2 < flagged < 1.25 * share:
        yield (
            f"The cut-off flags {flagged:.1%} of the training notes, not {share:.1%}: notes with "
            "equal risks go together. Try another --flag-share, --vocab or --save."
        )


def evaluation_of(corpus: "Corpus", settings: "Settings") -> "Evaluation":
    """The evaluation, joined to its sampler if it has one."""
    from sigterms.evaluation.measuring import Evaluation

    if settings.sampler in (None, "class_weight"):
        return Evaluation(corpus, settings)
    from sigterms.samplers.registry import SAMPLERS, resample

    check_choice("sampler", settings.sampler, SAMPLERS)
    return Evaluation(corpus, settings, partial(resample, settings.sampler, seed=corpus.info.seed))
