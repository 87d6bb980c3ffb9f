"""Reading, tokenising, splitting and storing labelled notes."""

import dataclasses
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from sigterms.cohort.summary import read_summary
from sigterms.corpus.holdout import SplitChoice
from sigterms.corpus.indexing import read_corpus
from sigterms.errors import SigtermsError, check_range
from sigterms.reading.notes import NoteReader
from sigterms.reading.roles import ColumnChoice
from sigterms.reading.tables import Table
from sigterms.tokens.settings import TokenizerSettings
from sigterms.workflow.options import Names, each_given, listed
from sigterms.workflow.results import Result
from sigterms.workflow.sources import Query, Source, resolve_all
from sigterms.workflow.workspace import SYNTHETIC, Workspace


class IndexResult(Result):
    """Its table has a row for each class."""

    def headline(self) -> str:
        summary = self.content
        groups = f" of {summary['groups']:,} groups" if summary["groups"] else ""
        return f"Indexed {summary['documents']:,} notes{groups}, with {summary['terms']:,} terms."

    def rows(self) -> list[dict[str, Any]]:
        total, tested = self.content["documents"], self.content["test_classes"]
        return [
            {"class": label, "notes": size, "share": size / total}
            | {"train": size - tested[label], "test": tested[label]}
            for label, size in self.content["classes"].items()
        ]


def index(
    workspace: Workspace,
    source: Source | list[Source] = None,
    *,
    text: Names = None,
    label: str | None = None,
    positive: Any = None,
    id: str | None = None,
    group: str | None = None,
    no_group: bool = False,
    keep_columns: Names = None,
    drop_unlabelled: bool = False,
    encoding: str | None = None,
    query: Query = None,
    test_size: float = 0.2,
    seed: int = 0,
    split: str | None = None,
    allow_group_overlap: bool = False,
    split_by_date: str | None = None,
    test_from: Any = None,
    date_order: str | None = None,
    phrases: bool = False,
    negation: bool = False,
    keep_sections: Names = None,
    drop_sections: Names = None,
    shards: int | None = None,
    replace: bool = False,
    open_server: bool = False,
) -> IndexResult:
    """Read, tokenise, split and store labelled notes, as ``sigterms index`` does.

    ``source`` is a path, an index's URL, a frame, an Arrow stream, or a list of them. With none,
    the built-in synthetic notes are indexed.
    """
    check_range("--seed", seed, 0, 2**32 - 1)
    if test_from is not None and not split_by_date:
        raise SigtermsError("--test-from needs the column of dates: give --split-by-date COL.")
    if split and split_by_date:
        raise SigtermsError("Give --split or --split-by-date, not both.")
    tokenizer = TokenizerSettings(phrases, negation, listed(keep_sections), listed(drop_sections))
    first_day = None if test_from is None else str(test_from)
    split_choice = SplitChoice(test_size, int(seed), allow_group_overlap, first_day, date_order)
    columns = ColumnChoice(
        text=each_given(text),
        label=label,
        positive=each_given(positive),
        id=id,
        group=group,
        no_group=no_group,
        split=split,
        date=split_by_date,
        date_order=date_order,
        keep=listed(keep_columns),
        encoding=encoding,
        drop_unlabelled=drop_unlabelled,
    )
    engine = workspace.engine_for_writing(shards=shards, replace=replace, open_server=open_server)
    with ExitStack() as stack:
        synthetic = source is None
        source = _synthetic_file(stack) if synthetic else source
        sources = resolve_all(source, engine_url=engine.record().get("url"), query=query, id=id)
        paths = [path for path in sources if isinstance(path, Path)]
        cohorts = [summary for path in paths if (summary := read_summary(path))]
        written = tuple(name for summary in cohorts for name in summary.get("kept_columns", ()))
        notes = NoteReader(sources, dataclasses.replace(columns, keep_if_usable=written))
        stack.enter_context(workspace.folder.indexing())
        engine.check_writable(has_patients=notes.has_patients, synthetic=synthetic)
        workspace.announce("Engine: " + " ".join(engine.record().values()))
        roles = (f"{role} = {name}" for role, name in notes.columns.items())
        workspace.announce("Columns: " + ", ".join(roles))
        cohort = cohorts[0] if len(sources) == 1 and cohorts else None
        names = [each.name for each in sources if isinstance(each, Path | Table)]
        origin: dict[str, Any] = {
            "files": names,
            "cohort": cohort,
            "keep_columns": list(columns.keep),
        }
        origin["encoding"] = encoding
        with workspace.progress("Reading") as progress:
            spill = workspace.folder.path if workspace.folder.on_disk else None
            corpus = read_corpus(notes, tokenizer, split_choice, origin, synthetic, progress, spill)
        workspace.store(engine, corpus)
    found = corpus.info.source
    workspace.notify(*[SYNTHETIC] * synthetic, *_notices(found))
    how = {"columns": found["columns"], "split": found["split"]}
    return IndexResult(engine.record() | corpus.summary() | how)


def _synthetic_file(stack: ExitStack) -> Path:
    from sigterms.synthetic import write_notes

    path = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "synthetic-notes.csv"
    write_notes(path)
    return path


def _notices(found: dict[str, Any]) -> list[str]:
    notices = list(found["notices"])
    if count := found["notes_without_words"]:
        notices.append(f"Notes with no words, which are kept: {count:,}.")
    if (split := found["split"])["by"] == "date":
        notices.append(f"The test notes date from {split['test_from']}.")
        if count := split["left_out_of_training_groups"]:
            patients = split["returning_groups_left_out"]
            notices.append(
                f"Left out of the test: {count:,} note(s) of {patients:,} "
                "returning patient(s), who also have a training note. A model in use meets such "
                "patients: --allow-group-overlap keeps them."
            )
        if count := split["left_out_as_repeats"]:
            notices.append(f"Left out of the test: {count:,} note(s) that repeat a training note.")
    if count := split.get("groups_on_both_sides"):
        notices.append(f"Patients or groups with both training and test notes: {count:,}.")
    return notices
