"""Terms that depend on a word's neighbours: negated words and two-word phrases.

Such a term is held as a key of 64 bits: twice its first word's number, plus 1 if it is negated,
then its second word's number, or 0.
"""

import numpy as np

from sigterms.tokens.lexicon import FIRST_WORD, GAP, STOP, Lexicon, has_letter
from sigterms.tokens.settings import TokenizerSettings

NEGATED = "no_"
"""The prefix of a negated term. No word has an underscore, so none is mistaken for one."""

NEGATORS = [
    "no",
    "not",
    "without",
    "never",
    "neither",
    "nor",
    "deny",
    "denies",
    "denied",
    "denying",
    "cannot",
]
BEFORE_NT = [
    *("don", "doesn", "didn", "isn", "aren", "wasn", "weren", "hasn", "haven", "hadn"),
    *("can", "couldn", "won", "wouldn", "shouldn"),
]
NEGATING_PAIRS = [("negative", "for"), ("free", "of"), ("absence", "of")]
CLAUSE_OPENERS = [
    *("but", "however", "although", "though", "except", "yet", "whereas", "which", "because"),
    *("reports", "endorses", "admits", "complains", "presents", "only", "aside", "apart"),
]


def context_keys(
    numbers: np.ndarray, bounds: np.ndarray, lexicon: Lexicon, settings: TokenizerSettings
) -> tuple[np.ndarray, np.ndarray]:
    """The key of every term in the tokens, and the text that it is in."""
    is_word = numbers >= FIRST_WORD
    texts = np.repeat(np.arange(len(bounds) - 1, dtype=np.int32), np.diff(bounds))
    negated = _negated(numbers, lexicon) if settings.negation else np.zeros(len(numbers), bool)
    keys = (2 * numbers.astype(np.int64) + negated) << 32
    if not settings.phrases:
        return keys[is_word], texts[is_word]
    pairs = np.flatnonzero(is_word[:-1] & is_word[1:] & (negated[:-1] == negated[1:]))
    phrases = keys[pairs] | numbers[pairs + 1]
    return np.concatenate([keys[is_word], phrases]), np.concatenate([texts[is_word], texts[pairs]])


def _negated(numbers: np.ndarray, lexicon: Lexicon) -> np.ndarray:
    """Which tokens follow a negator in their clause."""
    negators, openers = lexicon.numbers(NEGATORS), lexicon.numbers(CLAUSE_OPENERS)
    roles = np.zeros(len(lexicon.words), np.uint8)
    roles[negators], roles[[STOP, *openers]] = 1, 2
    roles = roles.take(numbers)
    negates = roles == 1
    for pair in NEGATING_PAIRS:
        first, second = lexicon.numbers(list(pair))
        negates[1:] |= (numbers[:-1] == first) & (numbers[1:] == second)
    ts = np.flatnonzero(numbers[2:] == lexicon.numbers(["t"])[0])
    negates[2 + ts[(numbers[ts + 1] == GAP) & np.isin(numbers[ts], lexicon.numbers(BEFORE_NT))]] = (
        True
    )
    is_cue = negates | (roles == 2)
    cues = np.flatnonzero(is_cue)
    spans = np.diff(cues, prepend=0, append=len(numbers))
    return np.repeat(np.append(False, negates[cues]), spans) & ~is_cue


def is_term(term: str, settings: TokenizerSettings) -> bool:
    """Whether the tokeniser could give a term of this form."""
    words = term.removeprefix(NEGATED * settings.negation).split(" ")
    return len(words) <= 1 + settings.phrases and all("_" not in w and has_letter(w) for w in words)


def keys_of(terms: list[str], lexicon: Lexicon) -> np.ndarray:
    """The keys of terms as they are printed."""
    negated = np.array([term.startswith(NEGATED) for term in terms], bool)
    words = [term.removeprefix(NEGATED).partition(" ") for term in terms]
    firsts = lexicon.numbers([first for first, _, _ in words]).astype(np.int64)
    return (2 * firsts + negated) << 32 | lexicon.numbers([second for _, _, second in words])
