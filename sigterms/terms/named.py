"""The terms that a user names, to ban them from a model or to keep them in it."""

from collections.abc import Sequence

import numpy as np

from sigterms.errors import SigtermsError
from sigterms.strings import Strings
from sigterms.terms.concepts import column_of
from sigterms.terms.selection import TrainingSet
from sigterms.tokens.context import NEGATED
from sigterms.tokens.patterns import STAR, spell


def banned_columns(vocabulary: Strings, names: Sequence[str]) -> tuple[np.ndarray, list[str]]:
    """The named terms with their negated forms and phrases, and the names that match nothing."""
    if not names:
        return np.zeros(0, int), []
    import pyarrow.compute as pc

    from sigterms.reading.arrays import to_numpy

    terms, banned, unknown = vocabulary.to_arrow(), np.zeros(len(vocabulary), bool), []
    for name in names:
        words = spell(name).replace(STAR, "[^ _]*")
        found = to_numpy(pc.match_substring_regex(terms, f"(^|^{NEGATED}| ){words}( |$)"))
        banned |= found
        if not found.any():
            if " " in spell(name) and not pc.any(pc.match_substring(terms, " ")).as_py():
                raise SigtermsError(
                    f"{name!r} is several words, and these notes were counted word by word. "
                    "Ban each word, or count phrases too (--phrases)."
                )
            unknown.append(name)
    return np.flatnonzero(banned), unknown


def kept_columns(
    training: TrainingSet, names: Sequence[str], size: int, concepts: Sequence[int] = ()
) -> tuple[int, ...]:
    """The columns of these words, phrases and families, or of the ``concepts`` so named."""
    concept_names = training.cache.names(np.array(concepts, int))
    named = dict(zip(map(str.lower, concept_names), concepts, strict=True))
    columns = {}
    for name in names:
        is_concept = name.lower() in named
        column = named[name.lower()] if is_concept else column_of(training, spell(name))
        if not training.bg_counts[training.cache.parts(column)].any():
            raise SigtermsError(f"No training note has the term {name!r}. Take it out of --keep.")
        if not is_concept and training.is_banned(spell(name)):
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
