"""Which words are negated: cues and their scopes, after NegEx (Chapman et al., 2001).

Each token becomes one byte, its symbol, and the rules are regular expressions over those. In a
rule, a name in capitals is a kind of punctuation or a list in ``cues.py``, and a word is itself.
"""

import re
from collections.abc import Iterator

import numpy as np

from sigterms.tokens.cues import CUES
from sigterms.tokens.lexicon import PUNCTUATION, Lexicon

LONGEST_SCOPE = 400
"""In tokens. Without a limit, a note of cues and no full stop would take quadratic time."""

# ---- Parts of rules

_BREAK = "STOP SEMICOLON COLON LINE END OPENER"
_ENDS_SCOPE = f"{_BREAK} NEGATOR NOT DENIES"
_JOINS = "COMMA DASH and"
_STATEMENT = "SUBJECT IS ARE SHOWS VERB STATE"
_MARKS = " ".join(PUNCTUATION)
_WORD = f"[^{_MARKS}]"
_SKIP = "[ADVERB WRAP]{0,4}+"
_NOT = "(?: NOT | (?<= BEFORE_NT GAP) t)"
_EXCLUDED = f"(?: excluded | ruled {_SKIP} out)"

# ---- Scopes that follow their cue

_LABEL = f"{_WORD}{{1,4}} COLON"
_NEW_STATEMENT = f"""(?: [LEAD SUBJECT]
    | [^{_ENDS_SCOPE} {_JOINS} LINK OPEN]{{0,4}}
      (?: [IS ARE] (?! {_SKIP} FOUND) | [SHOWS VERB STATE NOT] | COLON [YES NO]) )"""
_WRAPPED = f"WRAP (?! GAP | VERB | {_LABEL})"
_BRACKETS = f"OPEN [^{_BREAK} OPEN CLOSE]* CLOSE"


def _item(enders: str = "") -> str:
    """The words up to the next comma or "and"."""
    return f"""(?: [^{_ENDS_SCOPE} {_JOINS} {enders} OPEN CLOSE WRAP]+
        | {_WRAPPED} | {_BRACKETS} | OPEN)*+"""


def _more_items(joins: str = _JOINS) -> str:
    return f"(?: (?: [{joins}] WRAP?)++ (?! {_NEW_STATEMENT}) {_item()})*+"


# After "not" or "denies" a verb is denied too. After "no" it is the sentence's own.
_VERB_SCOPE = f"WRAP? {_item()} {_more_items()}"
_NOUN_SCOPE = f"""{_item("IS ARE SHOWS LINK")}
    (?: (?= LINK | [IS ARE] {_SKIP} FOUND) {_item()})? {_more_items()}"""

_LINE_OF_LIST = f"(?! {_NEW_STATEMENT} | {_LABEL})"
_BULLETED = f"""[LINE WRAP] [DASH GAP STOP CLOSE]+ {_LINE_OF_LIST}
    [^LINE WRAP END COLON OPENER]++"""
_LISTED = f"""[LINE WRAP] {_LINE_OF_LIST} [^{_BREAK} WRAP]++ SEMICOLON? (?= [LINE WRAP END])"""
_LIST_SCOPE = f"""(?: (?: LINE (?= [LINE WRAP]))? (?: {_BULLETED})+
    | (?: {_LISTED})+ (?: WRAP {_LINE_OF_LIST} {_VERB_SCOPE})?
    | (?: [LINE WRAP] {_LINE_OF_LIST} | (?! [LINE WRAP])) {_item()}
      {_more_items(f"{_JOINS} SEMICOLON")} )"""

# ---- Scopes that come before their cue. These are read backwards, from the cue.

_BOUNDARY = f"{_ENDS_SCOPE} WRAP DASH OPEN"
_NOUN = f"[^{_BOUNDARY} {_STATEMENT} {_JOINS} with that]"
_NOUNS = f"(?: {_NOUN} | and)"
_SINGULAR = f"{_SKIP} (?: GAP BEFORE_NT | [IS had can could])? {_SKIP}"
_SUBJECTS = f"""(?: {_SKIP} ARE | (?= {_SKIP} {_NOUN}++ [and]) | (?= {_SKIP} [ARE]?+ {_NOUN}+ or))
    {_SKIP} (?P<scope> (?: {_NOUNS} | COMMA)++ (?= [{_BOUNDARY}]) )"""
_SUBJECTS_AFTER_VERB = f"{_SKIP} ARE {_SKIP} (?P<scope> {_NOUNS}+)"
_SUBJECT = f"""{_SINGULAR} (?: [but and] COMMA? [suspected considered] {_SKIP} [IS ARE]?)?+
    (?P<scope> {_NOUN}+)"""
# A longer subject names more than the result: "a scan for her headache was negative".
_SHORT_SUBJECT = f"""{_SKIP} [IS ARE remains remained]?+ {_SKIP}
    (?P<scope> {_NOUNS}{{1,4}}+ (?= [{_BOUNDARY} COMMA]) | {_NOUN}{{1,3}}+ (?! {_NOUN}))"""
_SHORT_SUBJECTS = f"(?= {_SKIP} ARE {_SKIP} {_NOUN}{{1,3}} and) {_SUBJECTS}"
_IN_LABEL = "[^STOP SEMICOLON COLON LINE WRAP END COMMA OPENER YES NO]"
_FORM_LABEL = f"""[COMMA LINE WRAP GAP DASH]? COLON+
    (?P<scope> (?= {_IN_LABEL}*? or) (?: {_IN_LABEL} | COMMA)++ (?= [STOP LINE WRAP END])
    | [YES NO]? {_IN_LABEL}++ (?! COLON) | {_WORD})"""
_TABLE_LABEL = f"[DASH GAP OPEN]++ (?P<scope> {_IN_LABEL}{{1,5}}+) (?! {_IN_LABEL})"

# ---- Cues. At each word the first that matches counts.

_ANSWER = "(?! n GAP) (?: NO AFTER_NO? | NOT FOUND)"
_END_OF_FIELD = f"""(?: [GAP CLOSE]* [STOP SEMICOLON COMMA LINE END]
    | [GAP DASH]* {_WORD}{{1,3}} COLON [YES NO] )"""
_AFTER_VERB = "(?: (?<= [IS ARE been]) | (?<= [IS ARE been] [ADVERB WRAP]))"


def _after_its_concept(cue: str) -> str:
    """A cue with no object, as in "sepsis ruled out" and not "ruled out sepsis"."""
    return f"""(?: {_AFTER_VERB} {cue} (?! WRAP? [for of to any])
        | {cue} (?= [{_MARKS} OPENER PREPOSITION and] ) (?! [WRAP DASH] [for of] | COLON))"""


_PSEUDO = f"""{_NOT} {_SKIP} (?: exclude | rule {_SKIP} out | {_EXCLUDED} | SURE)
    | (?<= whether or) not | (?<= gram) NEGATIVE
    | (?<= [be being]) (?<! [can could] be) {_EXCLUDED}"""
_RULES: list[tuple[str, str, list[str]]] = [
    # The cue, the scope that follows it, and the scopes to try before it.
    (_PSEUDO, "", []),
    (f"no | without | {_NOT}", "[ADVERB DEGREE WRAP]{0,4} CHANGE", []),
    (
        f"""(?: (?<= COLON) | (?<= COLON [COMMA LINE WRAP GAP DASH]))
        {_ANSWER} (?= {_END_OF_FIELD} | [WRAP OPEN CLOSE DASH OPENER])""",
        "",
        [_FORM_LABEL],
    ),
    (f"(?<= DASH) {_ANSWER} (?= {_END_OF_FIELD} | [WRAP DASH])", "", [_TABLE_LABEL]),
    (f"(?<= [GAP OPEN]) {_ANSWER} (?= {_END_OF_FIELD} | CLOSE)", "", [_TABLE_LABEL]),
    (
        f"""(?: DENIES | negatives | NEGATIVE (?= for) | no (?= LISTING) | (?<= [LINE END STOP]) no)
        [LISTING WRAP]* COLON (?! [YES NO] {_END_OF_FIELD})""",
        _LIST_SCOPE,
        [],
    ),
    (
        f"""{_after_its_concept(f"(?: {_EXCLUDED} | ABSENT | {_NOT} {_SKIP} FOUND)")}
        | DENIES (?= [STOP SEMICOLON COMMA LINE END by])""",
        "",
        [_SUBJECTS, _SUBJECTS_AFTER_VERB, _SUBJECT],
    ),
    (_after_its_concept("[NEGATIVE free]"), "", [_SHORT_SUBJECTS, _SHORT_SUBJECT]),
    (f"{_NOT} | DENIES | no longer | nor", _VERB_SCOPE, []),
    (
        f"""NEGATOR | NEGATIVE WRAP? for | [free absence] WRAP? of
        | {_EXCLUDED} for? | rules out""",
        _NOUN_SCOPE,
        [],
    ),
]
_STARTS_CUE = "[NEGATOR NOT DENIES NO ABSENT t negatives free absence excluded ruled rules]"

# ---- From rules to regular expressions

_NAME = r"\(\?P<\w+>|([A-Za-z_]+)"
_ALL_RULES = [
    _STARTS_CUE,
    *(part for cue, after, before in _RULES for part in (cue, after, *before)),
]
_LISTS = {
    name: CUES.get(name, [name])
    for name in sorted(set(re.findall(_NAME, " ".join(_ALL_RULES))) - {"", *PUNCTUATION})
}


def _symbols_of_words() -> dict[str, int]:
    """Words that are in the same lists share a symbol. Any other word's is 0."""
    lists: dict[str, tuple[str, ...]] = {}
    for name, words in _LISTS.items():
        for word in words:
            lists[word] = (*lists.get(word, ()), name)
    first = max(PUNCTUATION.values()) + 1
    symbols = {names: first + n for n, names in enumerate(dict.fromkeys(lists.values()))}
    return {word: symbols[names] for word, names in lists.items()}


_SYMBOLS = _symbols_of_words()


def _compile(rule: str) -> re.Pattern[bytes]:
    def spelt(name: str) -> str:
        symbols = [PUNCTUATION[name]] if name in PUNCTUATION else map(_SYMBOLS.get, _LISTS[name])
        return "".join(sorted({f"\\x{symbol:02x}" for symbol in symbols}))

    def expanded(part: re.Match[str]) -> str:
        if part[1] is None and part[2] is None:
            return part[0]
        names = part[1] or part[2]
        return f"[{'^' * names.startswith('^')}{''.join(map(spelt, names.lstrip('^').split()))}]"

    return re.compile(re.sub(rf"\[([^\]]+)\]|{_NAME}", expanded, rule).encode(), re.VERBOSE)


_CUE = _compile("|".join(f"(?: {cue}) (?= ({after}))" for cue, after, _ in _RULES))
_BEFORE = [[_compile(scope) for scope in before] for _, _, before in _RULES]
_IS_START = np.isin(
    np.arange(256), list(b"".join(_compile(_STARTS_CUE).findall(bytes(range(256)))))
)


def find_negated(numbers: np.ndarray, lexicon: Lexicon) -> np.ndarray:
    """Which of the tokens, punctuation included, are in the scope of a cue."""
    cues = lexicon.numbers(list(_SYMBOLS))
    table = np.zeros(cues.max() + 2, np.uint8)  # The last place stands for all later words.
    table[cues] = list(_SYMBOLS.values())
    table[list(PUNCTUATION.values())] = list(PUNCTUATION.values())
    symbols = table.take(np.append(PUNCTUATION["END"], numbers), mode="clip")
    negated = bytearray(len(symbols))
    for start, end, is_negated in _spans(symbols):
        negated[start:end] = is_negated * (end - start)
    return np.frombuffer(negated, bool)[1:]


def _spans(symbols: np.ndarray) -> Iterator[tuple[int, int, bytes]]:
    """Each scope, and each cue, which is not negated itself."""
    forwards, backwards, size = symbols.tobytes(), symbols[::-1].tobytes(), len(symbols)
    position = 0
    for start in np.flatnonzero(_IS_START.take(symbols)).tolist():
        if start < position or not (cue := _CUE.match(forwards, start, start + LONGEST_SCOPE)):
            continue
        rule, position = cue.lastindex or 0, cue.end()
        yield start, position, b"\0"
        yield position, cue.end(rule), b"\1"
        for before in _BEFORE[rule - 1]:
            if scope := before.match(backwards, size - start, size - start + LONGEST_SCOPE):
                yield size - scope.end("scope"), size - scope.start("scope"), b"\1"
                break
