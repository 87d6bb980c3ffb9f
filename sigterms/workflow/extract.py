"""Each class's significant terms."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sigterms.corpus.narrowing import without_rare_phrases
from sigterms.errors import check_range
from sigterms.terms.scores import score_named
from sigterms.terms.table import COLUMNS, term_tables
from sigterms.workflow.destinations import check_out
from sigterms.workflow.options import File
from sigterms.workflow.results import Result
from sigterms.workflow.workspace import Workspace
from sigterms.writing import write_csv

HEADER = ["label", *COLUMNS]


@dataclass(repr=False)
class ExtractResult(Result):
    """``class_sizes`` counts the training notes of each class, the positive one first."""

    class_sizes: dict[str, int]
    out: Path | None

    def headline(self) -> str:
        notes = sum(self.class_sizes.values())
        return f"Each class's terms in {notes:,} training notes, by {self.content['method']}."

    def rows(self) -> dict[str, list[Any]]:
        return {name: [row[name] for row in self.records()] for name in HEADER}

    def records(self) -> list[dict[str, Any]]:
        tables = self.content["classes"].items()
        return [{"label": label, **row} for label, table in tables for row in table]


def extract(
    workspace: Workspace,
    *,
    method: str = "chi_square",
    size: int = 25,
    min_doc_count: int = 3,
    show_query: bool = False,
    out: File | None = None,
) -> ExtractResult:
    """Find each class's significant terms in the training notes, as ``sigterms extract`` does."""
    check_range("--size", size, 1)
    check_range("--min-doc-count", min_doc_count, 1)
    method, size, min_doc_count = score_named(method).__name__, int(size), int(min_doc_count)
    engine, corpus = workspace.open(show_query)
    folder, info = workspace.folder, corpus.info
    path = Path(out) if out else folder.path / "terms.csv" if folder.on_disk else None
    if path:
        check_out(path, "table of terms")
    if engine.record()["engine"] == "embedded":
        corpus = without_rare_phrases(corpus, min_doc_count)
        if show_query:
            workspace.notify("The embedded engine sends no request.")
    rankings = engine.significant_terms(corpus, method, size, min_doc_count)
    tables = term_tables(corpus, rankings, method, size, min_doc_count)

    settings = {"method": method, "size": size, "min_doc_count": min_doc_count}
    about = {"fingerprint": info.fingerprint, "synthetic": info.synthetic}
    classes = dict(zip(info.classes, tables, strict=True))
    summary = corpus.summary()
    sizes = {
        label: summary["classes"][label] - summary["test_classes"][label]
        for label in sorted(classes, key=lambda label: label != info.positive)
    }
    result = ExtractResult(settings | about | {"classes": classes}, sizes, path)
    if path:
        write_csv(path, result.records(), HEADER)
    folder.save_result("extract", settings, info.fingerprint)
    return result
