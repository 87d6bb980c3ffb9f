"""``sigterms index``."""

import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Context, Option

from sigterms.cli import options as shared
from sigterms.cli.opening import SYNTHETIC, engine_choice
from sigterms.cli.options import listed
from sigterms.cli.output import progress_bar, say, show, show_json, show_table
from sigterms.errors import SigtermsError
from sigterms.workdir import Workdir

if TYPE_CHECKING:
    from sigterms.corpus.base import Corpus


def _column(holding: str) -> Any:
    return Option(metavar="COL", help=holding)


def index(
    context: Context,
    files: Annotated[
        list[Path] | None,
        Argument(help="CSV, TSV, JSON Lines, Parquet or xlsx. [default: synthetic notes]"),
    ] = None,
    text: shared.TextColumn = None,
    label: Annotated[str | None, _column("The class. [default: readmit or label]")] = None,
    id: shared.IdColumn = None,
    group: Annotated[str | None, _column("The patient, who stays on one side of a split.")] = None,
    no_group: Annotated[bool, Option("--no-group", help="The notes are independent.")] = False,
    keep_columns: Annotated[str | None, Option(help="Subgroups to store, as a,b.")] = None,
    drop_unlabelled: Annotated[
        bool, Option("--drop-unlabelled", help="Leave out notes with no label.")
    ] = False,
    encoding: shared.Encoding = None,
    test_size: Annotated[float, Option(help="Share of the notes to test on.")] = 0.2,
    seed: shared.Seed = 0,
    split: Annotated[str | None, _column("Says train or test for each note.")] = None,
    allow_group_overlap: Annotated[
        bool, Option("--allow-group-overlap", help="Let --split put a patient on both sides.")
    ] = False,
    split_by_date: Annotated[
        str | None, _column("A date: the latest notes are the test set.")
    ] = None,
    date_order: Annotated[str | None, Option(help="dmy or mdy, for dates like 01/02/2024.")] = None,
    phrases: Annotated[bool, Option("--phrases", help="Count two-word phrases too.")] = False,
    negation: Annotated[bool, Option("--negation", help="Set negated words apart.")] = False,
    keep_sections: Annotated[str | None, Option(help="Use only these sections, as a,b.")] = None,
    drop_sections: Annotated[str | None, Option(help="Leave out these sections, as a,b.")] = None,
    engine: shared.Engine = None,
    url: shared.Url = None,
    index: shared.Index = None,
    shards: Annotated[int | None, Option(min=1, help="Shards of the server's index.")] = None,
    replace: Annotated[
        bool, Option("--replace", help="Replace a server index that another work folder filled.")
    ] = False,
    open_server: Annotated[
        bool, Option("--open-server", help="Send patients' notes to a server with no password.")
    ] = False,
    workdir: shared.Workdir = shared.DEFAULT_WORKDIR,
    as_json: shared.Json = False,
) -> None:
    """Read, tokenise, split and store labelled notes."""
    from sigterms.cohort.summary import read_summary
    from sigterms.corpus.indexing import read_corpus
    from sigterms.corpus.sides import SplitChoice
    from sigterms.engines.choice import engine_for_writing
    from sigterms.reading.notes import NoteFiles
    from sigterms.reading.roles import ColumnChoice
    from sigterms.tokens.settings import TokenizerSettings

    if split and split_by_date:
        raise SigtermsError("Give --split or --split-by-date, not both.")
    tokenizer = TokenizerSettings(phrases, negation, listed(keep_sections), listed(drop_sections))
    split_choice = SplitChoice(test_size, seed, allow_group_overlap)
    columns = ColumnChoice(
        text=text,
        label=label,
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
    synthetic = not files
    paths = files or [_synthetic_file(context)]
    notes, folder = NoteFiles(paths, columns), Workdir(workdir)
    with folder.indexing():
        choice = engine_choice(context, shards=shards, replace=replace, open_server=open_server)
        store = engine_for_writing(folder, choice)
        store.check_writable(has_patients=notes.has_patients, synthetic=synthetic)
        say("Engine: " + " ".join(store.record().values()))
        say("Columns: " + ", ".join(f"{role} = {name}" for role, name in notes.columns.items()))
        cohort = read_summary(paths[0]) if len(paths) == 1 else None
        source = {"files": [path.name for path in paths], "cohort": cohort}
        with progress_bar("Reading") as progress:
            corpus = read_corpus(notes, tokenizer, split_choice, source, synthetic, progress)
        with progress_bar("Storing") as progress:
            store.store(corpus, progress)
        folder.record_engine(store.record())
        folder.record_corpus(corpus.info.fingerprint, synthetic)
    _tell(corpus, store.record(), as_json)


def _synthetic_file(context: Context) -> Path:
    from sigterms.synthetic import write_notes

    path = Path(context.with_resource(tempfile.TemporaryDirectory())) / "synthetic-notes.csv"
    write_notes(path)
    return path


def _tell(corpus: "Corpus", record: dict[str, Any], as_json: bool) -> None:
    summary, source = corpus.summary(), corpus.info.source
    for notice in [SYNTHETIC] * corpus.info.synthetic + source["notices"]:
        say(notice)
    if count := source["notes_without_words"]:
        say(f"Notes with no words, which are kept: {count:,}.")
    if (split := source["split"])["by"] == "date":
        say(
            f"The test notes date from {split['test_from']}. Left out of them: "
            f"{split['left_out_of_training_groups']:,} of training patients, "
            f"{split['left_out_as_repeats']:,} that repeat a training note."
        )
    if as_json:
        show_json(record | summary | {"columns": source["columns"], "split": split})
        return
    groups = f" of {summary['groups']:,} groups" if summary["groups"] else ""
    show(f"Indexed {summary['documents']:,} notes{groups}, with {summary['terms']:,} terms.\n")
    tested = summary["test_classes"]
    rows = [
        [
            label,
            f"{size:,}",
            f"{size / summary['documents']:.1%}",
            f"{size - tested[label]:,}",
            f"{tested[label]:,}",
        ]
        for label, size in summary["classes"].items()
    ]
    show_table(["class", "notes", "share", "train", "test"], rows)
