"""Making the model to deploy: the one that was tested, fitted again on all the notes."""

import copy
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from sigterms.corpus.base import Corpus
from sigterms.corpus.splitting import join_copies, link_clusters
from sigterms.errors import SigtermsError
from sigterms.evaluation.candidates import Candidates, needed_part
from sigterms.evaluation.settings import Settings
from sigterms.models.file import save_model
from sigterms.workflow.destinations import check_out
from sigterms.workflow.evaluate import cautions
from sigterms.workflow.options import File
from sigterms.workflow.results import Result
from sigterms.workflow.workspace import Workspace

ABOUT_THE_TEST = ("test", "test_positives", "prevalence", "too_few_events")


class FitResult(Result):
    """Its table has a row for each of the model's terms."""

    def headline(self) -> str:
        fitted = (
            "Fitted {model} {model_id} on all {notes:,} indexed notes, with {term_count:,} terms. "
            "It flags a risk of {threshold:.3g} or more."
        ).format_map(self.content)
        tested = self.content["tested"]
        return f"{fitted} " + (
            tested.get("warning")
            or "The figures that stand for it are those of the last evaluate: a ROC area of "
            f"{tested['roc_auc']:.3f} on {tested['test']:,} test notes."
        )

    def rows(self) -> dict[str, Any]:
        return {"term": self.content["terms"]}


def fit(workspace: Workspace, out: File) -> FitResult:
    """Fit the last ``evaluate``'s saved model again, with its settings, on all the notes.

    ``out`` is the model's file, which must be a new one.
    """
    check_out(out := Path(out), "model")
    corpus, last = workspace.corpus(), workspace.last("evaluate")
    if not last or "id" not in last["saved"]:  # Release 0.1 fitted otherwise, and gave no id.
        raise SigtermsError(
            "This version has tested no model on these notes, so no figures could stand for one. "
            "Run sigterms evaluate first."
        )
    settings = replace(Settings.from_json(last["settings"]), positive=last["positive"])
    candidates = Candidates(needed_part(_all_training(corpus), settings), settings)
    model = replace(candidates.finished(candidates.saved), tested=_tested(last))
    save_model(model, out)
    fitted = {"model_id": model.id, "notes": model.about["training_notes"]}
    workspace.folder.save_result("evaluate", last | {"fitted": fitted}, corpus.info.fingerprint)
    split = corpus.info.source["split"]
    if left_out := split.get("left_out_of_training_groups"):
        workspace.notify(
            f"The split by date left {left_out:,} notes of returning patients out of the index. "
            "To learn from them too, index with --allow-group-overlap."
        )
    workspace.notify(*cautions(model))
    listed = candidates.listed_places(candidates.saved)
    return FitResult(
        {
            "model_id": model.id,
            "model": model.name,
            "path": str(out),
            "positive": model.positive,
            "notes": model.about["training_notes"],
            "threshold": model.threshold,
            "term_count": len(model.terms),
            "terms": [str(model.terms[place]) for place in listed],
            "settings": model.settings,
            "tested": model.tested,
            "synthetic": corpus.info.synthetic,
        }
    )


def _tested(result: dict[str, Any]) -> dict[str, Any]:
    """The saved model's test figures, without its terms."""
    saved = result["saved"]
    figures = {k: v for k, v in saved.items() if not isinstance(v, dict | list) or k == "intervals"}
    return figures | {key: result[key] for key in ABOUT_THE_TEST}


def _all_training(corpus: Corpus) -> Corpus:
    """The same corpus with no test notes, and with each patient's notes joined across the split."""
    notes, whole = corpus.notes, copy.copy(corpus)
    none = np.zeros(len(notes.labels), bool)
    whole.notes = replace(notes, is_test=none)
    if corpus.info.source["split"].get("groups_on_both_sides"):
        linked = link_clusters(notes.groups, notes.fold_groups, none)
        clusters = join_copies(linked, notes.clusters, none)
        whole.notes = replace(whole.notes, linked=linked, clusters=clusters)
    whole.class_counts = corpus.document_counts(notes.labels, len(corpus.info.classes))
    return whole
