"""Word families, such as ``hosp*``, found in the training notes with no word list.

A prefix is a family if its forms are one word to a reader, are tied to the class alike, and
together tell more than any one of them. docs/accuracy.md gives the rules.
"""

from bisect import bisect_left

import numpy as np

from sigterms.corpus.base import Corpus
from sigterms.strings import Strings
from sigterms.terms.scores import g_statistics
from sigterms.terms.selection import FEWEST_FORM_NOTES, TrainingSet, remembered
from sigterms.tokens.context import NEGATED
from sigterms.tokens.patterns import LAST_LETTER, STAR
from sigterms.tokens.spans import ranges

SHORTEST_PREFIX = 4
LONGEST_PREFIX = 20
GAIN = 1.05
"""A family needs this many times the evidence of each word and narrower family in it."""
DISAGREEMENT_SHARE = 0.05
DISAGREEMENT_BY_CHANCE = 4.0
"""The forms' chi-square may pass its mean by this, and by that share of the family's evidence."""
ROOT_LETTERS = range(5, 8)
MOST_BRANCHES = 5
"""A prefix of those lengths is a root, unless more letters than this follow it."""
SHORTEST_ROOT_ODDS = 4
"""Unrelated words often share five letters, but seldom so strong an odds ratio too."""
RELATED_SHARE = 0.95
FEWEST_FORMS = 2


def family_columns(training: TrainingSet, names: list[str]) -> np.ndarray:
    """The columns that sum every word of each family, whichever notes have it."""
    add, corpus = training.cache.add_sum, training.corpus
    return np.array([add(name, words_with(corpus, name[:-1])) for name in names], int)


@remembered
def words_with(corpus: Corpus, prefix: str) -> np.ndarray:
    """The columns of the single words that start with ``prefix``."""
    bounds = [bisect_left(corpus.vocabulary, prefix + end) for end in ("", LAST_LETTER)]
    words = _single_words(corpus)
    columns = words[slice(*np.searchsorted(words, bounds))]
    if prefix != NEGATED and NEGATED.startswith(prefix):
        return np.setdiff1d(columns, words_with(corpus, NEGATED))
    return columns


@remembered
def candidate_families(training: TrainingSet, least_evidence: float) -> list[str]:
    """The families that may earn a place, judged from each word's number of notes alone.

    A note with two forms counts twice here, which ``best_of_nested`` puts right.
    """
    corpus, total, size = training.corpus, len(training.rows), training.class_size
    words, (starts, ends, lengths) = _single_words(corpus), _shared_prefixes(corpus)
    a, b = training.doc_counts[words], training.bg_counts[words]
    in_class, in_rest = (np.append(0, counts.cumsum()) for counts in (a, b - a))
    in_class = np.minimum(in_class[ends] - in_class[starts], size)
    in_rest = np.minimum(in_rest[ends] - in_rest[starts], total - size)
    evidence = g_statistics(in_class, size, in_class + in_rest, total)
    ratios = (in_class + 0.5) / (in_rest + 0.5) * (total - size) / max(size, 1)
    is_marked = (ratios > SHORTEST_ROOT_ODDS) | (ratios < 1 / SHORTEST_ROOT_ODDS)

    strong = np.flatnonzero(evidence > least_evidence)
    sizes = (ends - starts)[strong]
    forms, firsts = ranges(starts[strong], sizes), sizes.cumsum() - sizes
    a, b, evidence = a[forms], b[forms], evidence[strong]
    gains = evidence > GAIN * np.maximum.reduceat(g_statistics(a, size, b, total), firsts)
    limit = DISAGREEMENT_BY_CHANCE + DISAGREEMENT_SHARE * evidence
    agree = _disagreement(a, b, firsts, sizes) <= limit
    has_forms = np.add.reduceat(b >= FEWEST_FORM_NOTES, firsts) >= FEWEST_FORMS

    names = []
    for run in strong[gains & agree & has_forms]:
        notes = _notes_by_word(training, words[starts[run] : ends[run]])
        first, last, length = min(notes), max(notes), lengths[run]
        # The words that part here may all be of other notes, which must have no say.
        prefix, is_ours = first[:length], first[: length + 1] != last[: length + 1]
        if is_ours and _is_one_word(training, prefix, notes, is_marked[run]):
            names.append(prefix + STAR)
    return [name for name in names if not training.is_banned(name)]


def best_of_nested(
    training: TrainingSet, words: np.ndarray, names: list[str], min_doc_count: int
) -> np.ndarray:
    """The columns of those of these words and families that are left, none within another.

    From the narrowest up, each family either replaces all that it contains or is dropped.
    """
    names = sorted(names, key=lambda name: (-len(name), name))
    families = family_columns(training, names)
    members = [training.cache.parts(family) for family in families]
    forms = np.array([len(own) for own in training.forms(families)])
    a, b = training.note_counts(families)
    total, size = len(training.rows), training.class_size
    allowed = training.may_use(families, min_doc_count) & (forms >= FEWEST_FORMS)

    # For each word, the term that counts it so far, and that term's evidence.
    columns = np.unique(np.concatenate([words, *members]))
    holders = np.where(np.isin(columns, words), columns, -1)
    in_class, in_all = training.note_counts(columns)
    held = g_statistics(in_class, size, in_all, total)
    evidence = g_statistics(a, size, b, total)
    for place in np.flatnonzero(allowed):
        own = np.searchsorted(columns, members[place])
        if evidence[place] > GAIN * held[own].max():
            holders[own], held[own] = families[place], evidence[place]
    offered = np.append(words, families)
    return offered[np.isin(offered, holders)]


def _disagreement(
    a: np.ndarray, b: np.ndarray, firsts: np.ndarray, sizes: np.ndarray
) -> np.ndarray:
    """For each family, by how much the chi-square of its forms' class shares passes its mean."""
    shares = np.repeat(np.add.reduceat(a, firsts) / np.add.reduceat(b, firsts), sizes)
    excess = (a - b * shares) ** 2 / (b * shares * (1 - shares) + 0.5) - 1
    return np.add.reduceat(np.where(b >= FEWEST_FORM_NOTES, excess, 0), firsts)


def _is_one_word(
    training: TrainingSet, prefix: str, notes: dict[str, int], is_marked: bool
) -> bool:
    """Whether a reader would take these forms for one word, or for words of one root."""
    stem = prefix.removeprefix(NEGATED)
    if len(stem) < SHORTEST_PREFIX or any(map(str.isdigit, stem)):
        return False
    if len(stem) >= ROOT_LETTERS.stop or _endings_are_alike(prefix, notes):
        return True
    if len(stem) not in ROOT_LETTERS or (len(stem) == ROOT_LETTERS.start and not is_marked):
        return False
    # Many letters follow "hyper", which is no root. One more letter does not make it one.
    return all(_branches(training, start) <= MOST_BRANCHES for start in (prefix, prefix[:-1]))


def _endings_are_alike(prefix: str, notes: dict[str, int]) -> bool:
    """Whether several forms, with nearly all the notes, end like the commonest after the prefix.

    Two endings are alike if one starts with the other, their first two letters match, or both are
    short. They may be a letter longer where the prefix is itself a common word, as in "falling".
    """
    endings = {word[len(prefix) :]: count for word, count in notes.items()}
    total = sum(endings.values())
    main = max(filter(None, endings), key=endings.__getitem__)
    short = 3 if endings.get("", 0) > (1 - RELATED_SHARE) * total else 2

    def is_related(ending: str) -> bool:
        shared = min(len(ending), len(main), 2)
        return ending[:shared] == main[:shared] or max(len(ending), len(main)) <= short

    related = [count for ending, count in endings.items() if is_related(ending)]
    forms = sum(count >= FEWEST_FORM_NOTES for count in related)
    return forms >= FEWEST_FORMS and sum(related) >= RELATED_SHARE * total


@remembered
def _branches(training: TrainingSet, prefix: str) -> int:
    """How many different letters follow a prefix, in words that several notes have."""
    notes = _notes_by_word(training, words_with(training.corpus, prefix))
    return len({word[len(prefix)] for word in notes if notes[word] > 1 and word != prefix})


def _notes_by_word(training: TrainingSet, columns: np.ndarray) -> dict[str, int]:
    columns = columns[training.bg_counts[columns] > 0]
    words = training.corpus.vocabulary.take(columns)
    return dict(zip(words, training.bg_counts[columns].tolist(), strict=True))


@remembered
def _single_words(corpus: Corpus) -> np.ndarray:
    vocabulary = corpus.vocabulary
    spaces = np.searchsorted(np.flatnonzero(vocabulary.data == ord(" ")), vocabulary.offsets)
    return np.flatnonzero(np.diff(spaces) == 0)


@remembered
def _shared_prefixes(corpus: Corpus) -> tuple[np.ndarray, ...]:
    """The start and end among the single words, and the length, of each prefix where words part."""
    shared, runs = _shared_letters(corpus.vocabulary, _single_words(corpus)), []
    for length in range(SHORTEST_PREFIX, LONGEST_PREFIX + 1):
        edges = np.flatnonzero(np.diff(shared >= length, prepend=False, append=False))
        starts, lasts = edges.reshape(-1, 2).T
        partings = np.append(0, np.cumsum(shared == length))
        run = np.array([starts, lasts + 1, np.full(len(starts), length)])
        runs.append(run[:, partings[lasts] > partings[starts]])
    return tuple(np.hstack(runs))


def _shared_letters(vocabulary: Strings, words: np.ndarray) -> np.ndarray:
    """How many first letters each word shares with the next, read from their UTF-8."""
    data, starts, ends = vocabulary.data, vocabulary.offsets[words], vocabulary.offsets[words + 1]
    shared = np.zeros(max(len(words) - 1, 0), int)
    alike, depth = np.arange(len(shared)), 0
    while len(alike):
        alike = alike[(starts[alike] + depth < ends[alike]) & (shared[alike] <= LONGEST_PREFIX)]
        alike = alike[data[starts[alike] + depth] == data[starts[alike + 1] + depth]]
        depth += 1
        shared[alike] += data[starts[alike] + depth] >> 6 != 0b10  # The next byte starts a letter.
    return shared
