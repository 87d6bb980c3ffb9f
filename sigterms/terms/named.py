"""The terms that a user names, to ban them from a model or to keep them in it."""

from collections.abc import Sequence

import numpy as np

from sigterms.errors import SigtermsError
from sigterms.strings import Strings
from sigterms.terms.selection import TrainingSet
from sigterms.tokens.batches import from_python
from sigterms.tokens.context import NEGATED
from sigterms.tokens.lexicon import FIRST_WORD, Lexicon
from sigterms.tokens.words import number_words


def spell(name: str) -> str:
    """A term as the tokeniser would write it."""
    negated = name.strip().lower().startswith(NEGATED)
    lexicon, (texts,) = Lexicon(), from_python([name.strip()[negated * len(NEGATED) :]])
    numbers, _ = number_words(texts, lexicon, punctuation=False)
    return NEGATED * negated + " ".join(lexicon.words[n] for n in numbers if n >= FIRST_WORD)


def banned_columns(vocabulary: Strings, names: Sequence[str]) -> tuple[np.ndarray, list[str]]:
    """The named terms with their negated forms and phrases, and the names that match nothing."""
    if not names:
        return np.zeros(0, int), []
    import pyarrow.compute as pc

    from sigterms.reading.arrays import to_numpy

    terms, banned, unknown = vocabulary.to_arrow(), np.zeros(len(vocabulary), bool), []
    for name in names:
        found = to_numpy(pc.match_substring_regex(terms, f"(^|^{NEGATED}| ){spell(name)}( |$)"))
        banned |= found
        if not found.any():
            if " " in spell(name) and not pc.any(pc.match_substring(terms, " ")).as_py():
                raise SigtermsError(
                    f"{name!r} is several words, and these notes were counted word by word. "
                    "Ban each word, or count phrases too (--phrases)."
                )
            unknown.append(name)
    return np.flatnonzero(banned), unknown


def kept_columns(training: TrainingSet, names: Sequence[str], size: int) -> tuple[int, ...]:
    columns = {}
    for name in names:
        column = training.corpus.vocabulary.find(spell(name))
        if column is None or not training.bg_counts[column]:
            raise SigtermsError(f"No training note has the term {name!r}. Take it out of --keep.")
        if column in training.banned:
            raise SigtermsError(f"The term {name!r} is both banned and kept. Choose one.")
        if not training.may_show(np.array([column]))[0]:
            raise SigtermsError(
                f"Too few patients share the term {name!r}, so it could point at one. "
                "Take it out of --keep."
            )
        columns[column] = name
    if len(columns) > size:
        raise SigtermsError(f"--keep names {len(columns)} terms, over the {size} of --vocab.")
    return tuple(columns)
