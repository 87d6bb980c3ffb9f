"""A term in its training notes."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from sigterms.corpus.base import Notes
from sigterms.corpus.building import text_digests
from sigterms.errors import SigtermsError, check_range
from sigterms.reading.new_notes import NewNotes
from sigterms.reading.roles import ColumnChoice
from sigterms.strings import Strings
from sigterms.tokens.batches import from_arrow
from sigterms.tokens.context import NEGATED
from sigterms.tokens.counter import TermCounter
from sigterms.tokens.patterns import Concept, members_of, spell
from sigterms.tokens.settings import TokenizerSettings
from sigterms.workflow.options import Names, each_given
from sigterms.workflow.results import Result
from sigterms.workflow.sources import Query, Source, resolve_all
from sigterms.workflow.workspace import Workspace

if TYPE_CHECKING:
    from sigterms.tokens.concordance import Concordance, Occurrence

COMMONEST = 8
MOST_FORMS = 20


class ContextResult(Result):
    """Its table has a row for each snippet."""

    def headline(self) -> str:
        return "{term} is in {notes:,} of {searched:,} training notes.".format_map(self.content)

    def rows(self) -> list[dict[str, Any]]:
        classes = self.content["classes"].items()
        return [{"class": name} | each for name, found in classes for each in found["snippets"]]


def context(
    workspace: Workspace,
    term: str,
    source: Source | list[Source],
    *,
    size: int = 5,
    text: Names = None,
    encoding: str | None = None,
    query: Query = None,
) -> ContextResult:
    """Show a term in the training notes of each class, as ``sigterms context`` does.

    ``term`` is a word, ``no_`` and a word, two words, a family such as ``hosp*``, or a concept of
    the saved model. An index holds no text, so ``source`` gives the notes again.
    """
    from sigterms.tokens.concordance import Concordance  # Its patterns take a moment to compile.

    check_range("--size", size, 0, 1000)
    corpus = workspace.corpus()
    info, training = corpus.info, _TrainingTexts(corpus.notes)
    settings = TokenizerSettings.from_json(info.tokenizer)
    if outdated := settings.outdated():
        workspace.notify(outdated)
    term = _term(workspace, term, settings)
    columns = info.source["columns"]
    choice = ColumnChoice(text=each_given(text), encoding=encoding or info.source.get("encoding"))
    sources = resolve_all(
        source, engine_url=workspace.engine_url(), query=query, id=columns.get("id")
    )
    uses = [_Uses(size) for _ in info.classes]
    counter, concordance = _counter(term, settings), Concordance(term, settings)
    for each in sources:
        with workspace.progress("Reading") as progress:
            batches = NewNotes(each, choice, trained_on=columns).batches(progress)
            for texts, rows in training.among(from_arrow(batch.texts for batch in batches)):
                having = np.flatnonzero(np.diff(counter.count_batch(texts)[0].indptr))
                having = np.array([at for at in having if len(rows[at])], int)
                occurrences = concordance.occurrences(texts.take(having))
                for at, found in zip(having, occurrences, strict=True):
                    for row in rows[at] if found else ():
                        uses[corpus.notes.labels[row]].add(found, training.example(row))

    searched = np.bincount(corpus.notes.labels[training.seen], minlength=len(uses)).tolist()
    if not any(searched):
        raise SigtermsError(
            "None of these notes is a training note of the index. Name the file that was indexed, "
            "or run sigterms index on this one."
        )
    if missing := int((~corpus.notes.is_test & ~training.seen).sum()):
        workspace.notify(
            f"Training notes that are missing here, or were edited, and are left out: {missing:,}."
        )
    classes = {
        name: {"searched": count} | of_class.summary(concordance)
        for name, of_class, count in zip(info.classes, uses, searched, strict=True)
    }
    forms = sum((of_class.counts["form"] for of_class in uses), Counter[str]())
    return ContextResult(
        {
            "term": str(term),
            "notes": sum(of_class.notes for of_class in uses),
            "searched": sum(searched),
            "missing": missing,
            "forms": _commonest(forms, "form", MOST_FORMS),
            "classes": classes,
        }
    )


def _term(workspace: Workspace, typed: str, settings: TokenizerSettings) -> str:
    with suppress(SigtermsError):  # There may be no model yet.
        for term in workspace.model().terms:
            if isinstance(term, Concept) and term.casefold() == typed.strip().casefold():
                return term
    term = spell(typed)
    if not term or term.count(" ") > (0 if term.endswith("*") else 1):
        raise SigtermsError(f"{typed!r} is no term. Give a word, two words, or a family: hosp*.")
    if term.startswith(NEGATED) and not settings.negation:
        raise SigtermsError(
            f"{term} is a negated term, and the notes were indexed without --negation. Give "
            f"{term.removeprefix(NEGATED)}, or index them again with it."
        )
    return term


def _counter(term: str, settings: TokenizerSettings) -> TermCounter:
    """Finds quickly the notes that are worth a closer look."""
    phrases = any(" " in member for member in members_of(term))
    return TermCounter([term], replace(settings, phrases=phrases))


@dataclass(frozen=True, order=True)
class _Example:
    """A note that may be quoted. They are taken in the order of their digests, which is chance."""

    digest: int
    id: str
    cluster: int


class _TrainingTexts:
    """Knows a training note by the digest of its text, whatever its id or its place in a file."""

    def __init__(self, notes: Notes) -> None:
        if notes.digests is None:
            raise SigtermsError(
                "These notes were indexed by an earlier sigterms, which kept nothing to know a "
                "training note by. Run sigterms index again."
            )
        self._notes, self._digests = notes, notes.digests
        rows = np.flatnonzero(~notes.is_test)
        self._rows = rows[np.argsort(self._digests[rows], kind="stable")]
        self._sorted = self._digests[self._rows]
        self._also_tests = np.isin(self._digests, self._digests[notes.is_test])
        self.seen = np.zeros(len(notes.labels), bool)

    def among(self, batches: Iterable[Strings]) -> Iterator[tuple[Strings, list[np.ndarray]]]:
        """Each batch, with the training notes that have each text and were not seen before."""
        for texts in batches:
            digests, rows = text_digests(texts), []
            starts = self._sorted.searchsorted(digests)
            ends = self._sorted.searchsorted(digests, "right")
            for start, end in zip(starts.tolist(), ends.tolist(), strict=True):
                is_new = start < end and not self.seen[self._rows[start]]
                rows.append(self._rows[start : end if is_new else start])
                self.seen[rows[-1]] = True
            yield texts, rows

    def example(self, row: int) -> _Example | None:
        """None if a test note has the same text."""
        if self._also_tests[row]:
            return None
        return _Example(int(self._digests[row]), self._notes.ids[row], self._notes.clusters[row])


@dataclass
class _Uses:
    """How the notes of one class use the term, with ``size`` examples from different patients."""

    size: int
    notes: int = 0
    counts: dict[str, Counter[str]] = field(
        default_factory=lambda: {part: Counter() for part in ("form", "before", "after", "section")}
    )
    examples: list[tuple[_Example, "Occurrence"]] = field(default_factory=list)

    def add(self, occurrences: list["Occurrence"], example: _Example | None) -> None:
        self.notes += 1
        for part, counts in self.counts.items():
            counts.update({getattr(each, part) for each in occurrences} - {""})
        if example:
            ranked = sorted([*self.examples, (example, occurrences[0])], key=lambda pair: pair[0])
            firsts: dict[int, tuple[_Example, Occurrence]] = {}
            for pair in ranked:
                firsts.setdefault(pair[0].cluster, pair)
            self.examples = list(firsts.values())[: self.size]

    def summary(self, concordance: "Concordance") -> dict[str, Any]:
        snippets = [
            {"id": example.id, "section": occurrence.section or None}
            | dict(zip(("left", "match", "right"), concordance.snippet(occurrence), strict=True))
            for example, occurrence in self.examples
        ]
        return {
            "notes": self.notes,
            "snippets": snippets,
            "before": _commonest(self.counts["before"], "word"),
            "after": _commonest(self.counts["after"], "word"),
            "sections": _commonest(self.counts["section"], "section"),
        }


def _commonest(counts: Counter[str], key: str, most: int = COMMONEST) -> list[dict[str, Any]]:
    ranked = sorted(counts.items(), key=lambda item: (-item[1], item[0]))
    return [{key: name, "notes": notes} for name, notes in ranked[:most]]
