"""Finding the negated words of a batch.

Each token becomes one byte, its symbol, so that Python's regular expressions can apply the rules.
"""

import re
from collections.abc import Iterator

import numpy as np

from sigterms.tokens.cues import CUES
from sigterms.tokens.lexicon import FIRST_WORD, PUNCTUATION, Lexicon
from sigterms.tokens.negation_rules import RULES, STARTS_CUE

LONGEST_SCOPE = 400
"""In tokens. Without a limit, a note of cues and no full stop would take quadratic time."""

_TERM = re.compile(r"\(\?P<scope>|\[(?P<but>\^?)(?P<names>[^\]]+)\]|(?P<name>[A-Za-z_]+)")
"""A name in a rule, or several in brackets. The first choice passes over a group's own name."""


def _names_in(term: re.Match[str]) -> list[str]:
    return (term["names"] or term["name"] or "").split()


def _word_symbols() -> dict[str, int]:
    """Words that the rules never tell apart share a symbol. Any other word's is 0."""
    parts = [STARTS_CUE, *(part for r in RULES for part in (r.cue, r.after, *r.before))]
    names = {name for term in _TERM.finditer(" ".join(parts)) for name in _names_in(term)}
    names_of: dict[str, tuple[str, ...]] = {}
    for name in sorted(names - PUNCTUATION.keys()):
        for word in CUES.get(name, [name]):
            names_of[word] = (*names_of.get(word, ()), name)
    kinds = list(dict.fromkeys(names_of.values()))
    return {word: FIRST_WORD + kinds.index(names) for word, names in names_of.items()}


_WORDS = _word_symbols()


def _symbols(term: re.Match[str]) -> list[int]:
    known = _WORDS | PUNCTUATION
    return sorted({known[word] for name in _names_in(term) for word in CUES.get(name, [name])})


def _compile(rule: str) -> re.Pattern[bytes]:
    def as_bytes(term: re.Match[str]) -> str:
        symbols = "".join(f"\\x{symbol:02x}" for symbol in _symbols(term))
        return f"[{term['but'] or ''}{symbols}]" if symbols else term[0]

    return re.compile(_TERM.sub(as_bytes, rule).encode(), re.VERBOSE)


# Each rule has one group, for the scope after its cue.
_CUE = _compile("|".join(f"(?: {rule.cue}) (?= ({rule.after}))" for rule in RULES))
_BEFORE = [list(map(_compile, rule.before)) for rule in RULES]
_STARTS_CUE = np.isin(np.arange(256), _symbols(next(_TERM.finditer(STARTS_CUE))))


def find_negated(numbers: np.ndarray, lexicon: Lexicon) -> np.ndarray:
    """Which of the tokens, punctuation included, are in the scope of a cue."""
    cues = lexicon.numbers(list(_WORDS))
    table = np.zeros(cues.max() + 2, np.uint8)  # The last place stands for all later words.
    table[cues] = list(_WORDS.values())
    table[list(PUNCTUATION.values())] = list(PUNCTUATION.values())
    symbols = table.take(np.append(PUNCTUATION["END"], numbers), mode="clip")
    negated = bytearray(len(symbols))
    for start, end, is_negated in _spans(symbols):
        negated[start:end] = is_negated * (end - start)
    return np.frombuffer(negated, bool)[1:]


def _spans(symbols: np.ndarray) -> Iterator[tuple[int, int, bytes]]:
    """The start and end of each scope, with the byte 1, and of each cue, with 0."""
    forwards, backwards, size = symbols.tobytes(), symbols[::-1].tobytes(), len(symbols)
    position = 0
    for start in np.flatnonzero(_STARTS_CUE.take(symbols)).tolist():
        if start < position or not (cue := _CUE.match(forwards, start, start + LONGEST_SCOPE)):
            continue
        rule, position = cue.lastindex or 0, cue.end()
        yield start, position, b"\0"
        yield position, cue.end(rule), b"\1"
        for before in _BEFORE[rule - 1]:
            if scope := before.match(backwards, size - start, size - start + LONGEST_SCOPE):
                yield size - scope.end("scope"), size - scope.start("scope"), b"\1"
                break
