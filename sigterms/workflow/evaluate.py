"""Fitting models on the training notes, measuring them on the test notes, and saving one."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from sigterms.errors import SigtermsError, check_range
from sigterms.evaluation.candidates import needed_part
from sigterms.evaluation.evaluating import Evaluation
from sigterms.evaluation.intervals import FEWEST_EVENTS
from sigterms.evaluation.settings import Settings
from sigterms.models.file import model_text, parse_model
from sigterms.models.registry import ALL_WORDS, DEFAULT_MODELS, MODELS
from sigterms.models.saved import SavedModel
from sigterms.terms.concepts import Concepts, missing_notice, read_concepts
from sigterms.workflow.options import Names, as_label, chosen, listed
from sigterms.workflow.results import Result
from sigterms.workflow.workspace import Workspace

FIGURES = ("precision", "recall", "flagged", "average_precision", "roc_auc")


class EvaluateResult(Result):
    """Its table has a row for each model and size, with the figures on the test notes."""

    def headline(self) -> str:
        said = (
            "Class {positive}: {test_positives:,} of {test:,} test notes (prevalence "
            "{prevalence:.1%}). Trained on {train:,} notes. The saved model is {saved[name]}."
        ).format_map(self.content)
        return " ".join(filter(None, [self.content["warning"], said, *self.content["conclusions"]]))

    def rows(self) -> list[dict[str, Any]]:
        rows = []
        models, sweep = self.content["models"], self.content.get("sweep", [])
        for entry in [*sweep, *(entry for entry in models.values() if entry not in sweep)]:
            low, high = entry["intervals"].get("roc_auc") or (None, None)
            row = {name: entry.get(name) for name in ("model", "vocab", "term_count", *FIGURES)}
            rows.append(row | {"roc_auc_low": low, "roc_auc_high": high})
        return rows


def evaluate(
    workspace: Workspace,
    *,
    vocab: int | str | Iterable[int] = 25,
    models: Names = None,
    positive: Any = None,
    method: str | None = None,
    min_doc_count: int = 3,
    boost: bool = False,
    ban: Names = None,
    keep: Names = None,
    concepts: Concepts = None,
    no_families: bool = False,
    covariates: Names = None,
    baseline: str | None = None,
    sampler: str | None = None,
    cv: int | None = None,
    by: Names = None,
    save: str | None = None,
    flag_share: float | None = None,
    target_recall: float | None = None,
    weight: float = 0.75,
) -> EvaluateResult:
    """Fit models on the training notes, measure them on the test notes, and save one.

    The options are those of ``sigterms evaluate``. A list as ``vocab`` compares sizes.
    """
    check_range("--min-doc-count", min_doc_count, 1)
    check_range("--weight", weight, 0.0, 1)
    if cv is not None:
        check_range("--cv", cv, 2)
    corpus, folder = workspace.corpus(), workspace.folder
    settings = Settings(
        models=DEFAULT_MODELS if models is None else chosen(models, MODELS),
        vocab=_sizes(vocab),
        positive=as_label(positive),
        method=method or workspace.last_method(),
        min_doc_count=min_doc_count,
        boost=boost,
        ban=listed(ban),
        keep=listed(keep),
        concepts=read_concepts(concepts),
        no_families=no_families,
        covariates=listed(covariates),
        baseline=baseline,
        sampler=sampler,
        cv=cv,
        by=listed(by),
        save=save,
        flag_share=flag_share,
        target_recall=target_recall,
        weight=weight,
    )
    evaluation = Evaluation(needed_part(corpus, settings), settings)
    content = evaluation.result()
    model = evaluation.model
    content["changed"] = _changes(folder.model_text(), model)
    copy = folder.save_model(f"{model.name}-{model.id}", model_text(model))
    folder.save_result("evaluate", content, corpus.info.fingerprint)
    content["saved"] |= {"path": copy and str(folder.model), "copy": copy and str(copy)}
    workspace.notify(
        *(f"No note has the banned term {name!r}." for name in evaluation.candidates.unknown_bans),
        *_about_concepts(content.get("concepts", []), model.name),
        *_say_changes(content["changed"]),
        *cautions(model),
        *(f"Leak check: {leak['message']}" for leak in content["leaks"]),
    )
    if empty := int((corpus.notes.lengths[evaluation.rows] == 0).sum()):
        workspace.notify(
            f"Test notes with no words: {empty:,}. They count in these figures, though predict "
            "gives such notes no risk. validate measures a model without them."
        )
    return EvaluateResult(content)


def _sizes(vocab: Any) -> tuple[int, ...]:
    """The numbers of terms: none for ``auto``, and 0 for what is no number."""
    sizes = listed(vocab) or ("",)
    if [size.lower() for size in sizes] == ["auto"]:
        return ()
    return tuple(dict.fromkeys(int(size) if size.isdecimal() else 0 for size in sizes))


def _about_concepts(rows: list[dict[str, Any]], saved: str) -> Iterator[str]:
    yield from (missing_notice(row["concept"], row["missing"]) for row in rows if row["missing"])
    if unused := [row["concept"] for row in rows if not row["chosen"]]:
        names = ", ".join(unused)
        yield f"The saved model, {saved}, did not choose the concepts: {names}. --keep adds one."


def _changes(replaced: str | None, model: SavedModel) -> dict[str, list[Any]]:
    """The settings that differ from those of the model file that is replaced, as old and new."""
    try:
        old = parse_model(replaced or "", "")
    except SigtermsError:
        return {}
    before, after = (
        {"save": one.name, "positive": one.positive, **one.tokenizer.as_json(), **one.settings}
        for one in (old, model)
    )
    return {
        name: [before[name], value]
        for name, value in json.loads(json.dumps(after)).items()
        if name != "rules" and before.get(name, value) != value
    }


def _say_changes(changes: dict[str, list[Any]]) -> Iterator[str]:
    def spelled(value: Any) -> str:
        items = value if isinstance(value, list) else [value]
        return ",".join("on" if item is True else str(item) for item in items if item) or "unset"

    if changes:
        each = (
            f"--{name.replace('_', '-')} was {spelled(old)} and is now {spelled(new)}"
            for name, (old, new) in changes.items()
        )
        yield f"The settings differ from those of the model that this replaces: {'; '.join(each)}."


def cautions(model: SavedModel) -> Iterator[str]:
    """What its training notes say against a model."""
    yield from model.doubts()
    about = model.about
    rarer = round(about["training_notes"] * min(about["prevalence"], 1 - about["prevalence"]))
    if rarer < FEWEST_EVENTS:
        yield f"Only {rarer} training notes are of the rarer class: too few to trust a risk."
    if about["held_out_roc_auc"] <= 0.5:
        yield (
            f"On held-out training notes {model.name} ranks no better than chance, so it gives "
            "every note about the same risk. Do not use its flags."
        )
    # A model of all words knows its own notes too well to be judged on them.
    flagged = about["held_out"]["flagged"] if model.name in ALL_WORDS else about["training_flagged"]
    share = about["cutoff"].get("flag_share")
    if share and not share / 2 < flagged < 1.25 * share:
        yield (
            f"The cut-off flags {flagged:.1%} of the training notes, not {share:.1%}: notes with "
            "equal risks go together. Try another --flag-share, --vocab or --save."
        )
    elif not share and flagged == 1:
        yield "The cut-off flags every note. Lower --target-recall, or raise --vocab."
