"""The rules of negation: cues and their scopes, after NegEx (Chapman et al., 2001).

Each is a regular expression over tokens. A name in capitals is a kind of punctuation or a list in
``cues.py``, and a word in lower case is itself. Spaces mean nothing. Groups are atomic, as
in ``(?> ...)``, and never possessive, which Python gets wrong before 3.11.5.
"""

from dataclasses import dataclass

from sigterms.tokens.lexicon import PUNCTUATION


@dataclass(frozen=True)
class Rule:
    """A cue negates what ``after`` matches, and the ``scope`` of the first ``before`` that does."""

    cue: str
    after: str = ""
    before: tuple[str, ...] = ()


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
_FEW_WORDS = f"[^{_ENDS_SCOPE} {_JOINS} LINK OPEN]{{0,4}}"
_HAS_VERB = f"{_FEW_WORDS} (?: [IS ARE] (?! {_SKIP} FOUND) | [SHOWS VERB NOT] | COLON [YES NO])"
# "lungs clear" is a statement, but "soft tissue swelling or effusion" goes on with a list.
_DESCRIBES = f"(?: LEAD | {_FEW_WORDS} STATE) (?! [^{_ENDS_SCOPE} SUBJECT IS ARE VERB]* or)"
_NEW_STATEMENT = f"(?: SUBJECT | c GAP o | {_HAS_VERB} | {_DESCRIBES})"
_WRAPPED = f"WRAP (?! GAP | VERB | {_LABEL})"
_BRACKETS = f"OPEN [^{_BREAK} OPEN CLOSE]* CLOSE"


def _item(enders: str = "") -> str:
    """The words up to the next comma or "and"."""
    return f"""(?> (?: [^{_ENDS_SCOPE} {_JOINS} {enders} OPEN CLOSE WRAP]+
        | {_WRAPPED} | {_BRACKETS} | OPEN)*)"""


def _more_items(joins: str = _JOINS) -> str:
    return f"(?> (?: (?> (?: [{joins}] WRAP?)+) (?! {_NEW_STATEMENT}) {_item()})*)"


# After "not" or "denies" a verb is denied too. After "no" it is the sentence's own.
_VERB_SCOPE = f"WRAP? {_item()} {_more_items()}"
_NOUN_SCOPE = f"""{_item("IS ARE SHOWS LINK")}
    (?: (?= LINK | [IS ARE] {_SKIP} FOUND) {_item()})? {_more_items()}"""

# A list has bullets, or an item on each line, or is one clause.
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
# "was felt to be", "came back"
_LINKING = f"{_SKIP} (?> (?: to | back)? LINKING {_SKIP} |)"
# "sepsis, pneumonia and embolism were", if nothing else is in the clause
_LIST_OF_SUBJECTS = f"""(?: {_SKIP} ARE | (?= {_SKIP} {_NOUN}++ and) | (?= {_SKIP} {_NOUN}+ or))
    {_SKIP} (?P<scope> (?> (?: {_NOUNS} | COMMA)+) (?= [{_BOUNDARY}]) )"""
# "has cirrhosis, sepsis and embolism were"
_PAIR_OF_SUBJECTS = f"{_SKIP} ARE {_SKIP} (?P<scope> {_NOUNS}+)"
# "sepsis was", "sepsis was suspected but", "sepsis, which was", "sepsis:"
_SUBJECT = f"""{_LINKING} (?: GAP BEFORE_NT | [IS ARE had can could])? {_SKIP}
    (?> [but and] COMMA? [suspected considered] {_SKIP} [IS ARE]? | which COMMA? | COLON | DASH |)
    (?P<scope> {_NOUN}+)"""
# A longer subject names more than the result: "a scan for her headache was negative".
_TEST = f"""{_LINKING} [IS ARE]?+ {_SKIP}
    (?P<scope> {_NOUNS}{{1,4}} (?= [{_BOUNDARY} COMMA]) | {_NOUN}{{1,3}}+ (?! {_NOUN}))"""
_LIST_OF_TESTS = f"(?= {_SKIP} ARE {_SKIP} {_NOUN}{{1,3}} and) {_LIST_OF_SUBJECTS}"

# "Nausea, vomiting or pain:", or "Chest pain:", or after another field's value just one word
_IN_LABEL = "[^STOP SEMICOLON COLON LINE WRAP END COMMA OPENER YES NO]"
_FORM_LABEL = f"""[COMMA LINE WRAP GAP DASH]? COLON+
    (?P<scope> (?= {_IN_LABEL}*? or) (?> (?: {_IN_LABEL} | COMMA)+) (?= [STOP LINE WRAP END])
    | [YES NO]? {_IN_LABEL}++ (?! COLON) | {_WORD})"""
_TABLE_LABEL = f"[DASH GAP OPEN]++ (?P<scope> {_IN_LABEL}{{1,5}}+) (?! {_IN_LABEL})"

# ---- Cues. At each word the first that matches counts.

_ANSWER = "(?! n GAP) (?: NO AFTER_NO? | NOT FOUND)"
# So "Lungs: no wheeze" has no answer, and "Drainage: no Swelling: yes" has.
_END_OF_FIELD = f"""(?: [GAP CLOSE]* [STOP SEMICOLON COMMA LINE END]
    | [GAP DASH]* {_WORD}{{1,3}} COLON [YES NO] )"""
_NOT_FOUND = f"(?: {_NOT} | no longer) {_SKIP} FOUND"
_AFTER_VERB = "(?: (?<= [IS ARE been]) | (?<= [IS ARE been] [ADVERB WRAP]))"


def _after_its_concept(cue: str) -> str:
    """A cue with no object, as in "sepsis ruled out" and not "ruled out sepsis"."""
    return f"""(?: {_AFTER_VERB} {cue} (?! WRAP? [for of to any])
        | {cue} (?= [{_MARKS} OPENER AFTER_CUE and] | to date)
          (?! [WRAP DASH] [for of] | COLON))"""


RULES = [
    # "cannot exclude", "not ruled out", "not only"
    Rule(f"{_NOT} [ADVERB ABLE WRAP]* (?: exclude | rule {_SKIP} out | {_EXCLUDED} | SURE)"),
    # "should be ruled out"
    Rule(f"(?<= [be being]) (?<! [can could] be) {_EXCLUDED}"),
    Rule("(?<= whether or) not | (?<= gram) NEGATIVE"),
    # "no significant change in effusion"
    Rule(f"no | without | {_NOT}", after="[ADVERB DEGREE WRAP]{0,4} CHANGE"),
    # "Drainage: no"
    Rule(
        f"""(?: (?<= COLON) | (?<= COLON [COMMA LINE WRAP GAP DASH]))
        {_ANSWER} (?= {_END_OF_FIELD} | [WRAP OPEN CLOSE DASH OPENER])""",
        before=(_FORM_LABEL,),
    ),
    # "Drainage - no", "drainage = no", "drainage (no)"
    Rule(f"(?<= DASH) {_ANSWER} (?= {_END_OF_FIELD} | [WRAP DASH])", before=(_TABLE_LABEL,)),
    Rule(f"(?<= [GAP OPEN]) {_ANSWER} (?= {_END_OF_FIELD} | CLOSE)", before=(_TABLE_LABEL,)),
    # "Denies: fever, chills"
    Rule(
        f"""(?: DENIES | negatives | NEGATIVE (?= for) | no (?= LISTING) | (?<= [LINE END STOP]) no)
        [LISTING WRAP]* COLON (?! [YES NO] {_END_OF_FIELD})""",
        after=_LIST_SCOPE,
    ),
    # "sepsis was ruled out", "effusion is not seen", "chest pain denied"
    Rule(
        f"""{_after_its_concept(f"(?: {_EXCLUDED} | ABSENT | {_NOT_FOUND})")}
        | DENIES (?= [STOP SEMICOLON COMMA LINE END by])""",
        before=(_LIST_OF_SUBJECTS, _PAIR_OF_SUBJECTS, _SUBJECT),
    ),
    # "cultures were negative", "pain free"
    Rule(_after_its_concept("[NEGATIVE free]"), before=(_LIST_OF_TESTS, _TEST)),
    # "does not smoke", "denies fever"
    Rule(f"{_NOT} | DENIES | no longer | nor", after=_VERB_SCOPE),
    # "no fever", "negative for sepsis"
    Rule("NEGATOR | NEGATIVE WRAP? for | [free absence] WRAP? of", after=_NOUN_SCOPE),
    # "ruled out sepsis", "w/o fever"
    Rule(f"{_EXCLUDED} for? | rules out | (?<= w GAP) o", after=_NOUN_SCOPE),
]
STARTS_CUE = "[NEGATOR NOT DENIES NO ABSENT t o negatives free absence excluded ruled rules]"
"""Every cue begins with one of these words, so the rules are tried nowhere else."""
