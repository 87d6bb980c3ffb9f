"""Comparing ways to rebalance the training data."""

from dataclasses import dataclass
from typing import Any

from sigterms.errors import SigtermsError, check_range
from sigterms.reading.roles import ColumnChoice
from sigterms.terms.scores import score_named
from sigterms.workflow.options import Names, as_label, chosen, listed
from sigterms.workflow.results import Result
from sigterms.workflow.sources import Source, resolve
from sigterms.workflow.workspace import Workspace

VOCAB = 25


@dataclass(repr=False)
class ResampleResult(Result):
    """``save_error`` is what kept it out of the work folder: a full disk must not lose it."""

    save_error: OSError | None = None

    def headline(self) -> str:
        return self.content["verdict"]

    def rows(self) -> list[dict[str, Any]]:
        return [
            {key: value for key, value in row.items() if not isinstance(value, dict | list)}
            for row in self.content["results"]
        ]


def resample(
    workspace: Workspace,
    source: Source = None,
    *,
    label: str | None = None,
    positive: Any = None,
    group: str | None = None,
    no_group: bool = False,
    drop: Names = None,
    nominal: Names = None,
    decimal: str | None = None,
    drop_unlabelled: bool = False,
    encoding: str | None = None,
    samplers: Names = "all",
    learners: Names = "all",
    folds: int = 5,
    weight: float = 0.75,
    max_rows: int = 20_000,
    seed: int = 0,
    vocab: int | None = None,
    method: str | None = None,
) -> ResampleResult:
    """Compare ways to rebalance the training data, on a table or else on the indexed notes."""
    # scikit-learn is slow to import, and a Study may never need it.
    from sigterms.resampling.notes import study_notes
    from sigterms.resampling.plan import Plan
    from sigterms.resampling.table import TableChoice, study_table

    if vocab is not None:
        check_range("--vocab", vocab, 1)
    plan = Plan(
        samplers=chosen(samplers, Plan.samplers),
        learners=chosen(learners, Plan.learners),
        folds=folds,
        weight=weight,
        max_rows=max_rows,
        seed=seed,
    )
    columns = ColumnChoice(
        label=label,
        group=group,
        no_group=no_group,
        encoding=encoding,
        drop_unlabelled=drop_unlabelled,
    )
    positive = as_label(positive)
    if source is not None:
        if method or vocab:
            raise SigtermsError("--method and --vocab apply to indexed notes. Leave them out.")
        choice = TableChoice(columns, positive, listed(drop), listed(nominal), decimal)
        with workspace.progress("Comparing samplers") as progress:
            table = resolve(source, engine_url=workspace.engine_url())
            study = study_table(table, choice, plan, progress)
        name, fingerprint = "resample-table", None
    elif columns != ColumnChoice() or drop or nominal or decimal:
        raise SigtermsError(
            "Options about columns need a table: sigterms resample FILE. The indexed notes keep "
            "the label and groups that they were indexed with."
        )
    else:
        corpus = workspace.corpus()
        name, fingerprint = "resample", corpus.info.fingerprint
        method = score_named(method or workspace.last_method()).__name__
        with workspace.progress("Comparing samplers") as progress:
            study = study_notes(corpus, positive, method, vocab or VOCAB, plan, progress)
    workspace.notify(*study["notices"])
    try:
        workspace.folder.save_result(name, study, fingerprint)
    except OSError as error:
        workspace.notify("The result could not be saved in the work folder.")
        return ResampleResult(study, error)
    return ResampleResult(study)
