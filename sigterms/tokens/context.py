"""Terms that depend on a word's neighbours: negated words and two-word phrases.

Such a term is held as a key of 64 bits: twice its first word's number, plus 1 if it is negated,
then its second word's number, or 0.
"""

import numpy as np

from sigterms.tokens.lexicon import DASH, FIRST_WORD, WRAP, Lexicon, has_letter
from sigterms.tokens.settings import TokenizerSettings

NEGATED = "no_"
"""The prefix of a negated term. No word has an underscore, so none is mistaken for one."""


def context_keys(
    numbers: np.ndarray, bounds: np.ndarray, lexicon: Lexicon, settings: TokenizerSettings
) -> tuple[np.ndarray, np.ndarray]:
    """The key of every term in the tokens, and the text that it is in."""
    texts = np.repeat(np.arange(len(bounds) - 1, dtype=np.int32), np.diff(bounds))
    negated = np.zeros(len(numbers), bool)
    if settings.negation:
        from sigterms.tokens.negation import find_negated  # Its rules take a moment to compile.

        negated = find_negated(numbers, lexicon)
    words = np.flatnonzero(numbers >= FIRST_WORD)
    negated, texts, word_numbers = negated[words], texts[words], numbers[words]
    keys = (2 * word_numbers.astype(np.int64) + negated) << 32
    if not settings.phrases:
        return keys, texts
    # A phrase runs across a wrapped line or a hyphen, and across no other mark.
    in_reach = np.flatnonzero(numbers[(numbers != WRAP) & (numbers != DASH)] >= FIRST_WORD)
    pairs = np.flatnonzero((np.diff(in_reach) == 1) & (negated[:-1] == negated[1:]))
    phrases = keys[pairs] | word_numbers[pairs + 1]
    return np.concatenate([keys, phrases]), np.concatenate([texts, texts[pairs]])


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
