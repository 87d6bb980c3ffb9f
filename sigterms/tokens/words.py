"""From a batch of texts to the numbers of their words, in order.

ASCII punctuation and spaces cut the bytes into stretches. A stretch that is a known word, in any
script, is numbered at once. Only the other stretches with non-ASCII bytes are normalised and cut
further, so an accent costs its own word and not its batch.
"""

import numpy as np

from sigterms.strings import Strings
from sigterms.tokens.batches import joined
from sigterms.tokens.lexicon import DASH, END, FIRST_WORD, GAP, LINE, UNKNOWN, WRAP, Lexicon
from sigterms.tokens.markup import without_markup
from sigterms.tokens.settings import TokenizerSettings
from sigterms.tokens.spans import PADDING, lines, ranges
from sigterms.tokens.unicode import INVISIBLE, MARK_NUMBERS, split_stretches

LONGEST_MARKER = 200
_ZEROS = np.zeros(PADDING, np.uint8)


def tokenise(
    texts: Strings, lexicon: Lexicon, settings: TokenizerSettings, sections: set[str]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The number of each token, the bounds of each text's tokens, and each text's length.

    The named sections that the texts have are added to ``sections``.
    """
    texts = without_markup(texts)
    if settings.keep_sections or settings.drop_sections:
        from sigterms.tokens.sections import select_sections

        selected = [select_sections(text, settings, sections) for text in texts]
        texts = joined([text.encode() for text in selected])
    numbers, bounds = number_words(texts, lexicon, punctuation=settings.in_context)
    others = np.searchsorted(np.flatnonzero(numbers < FIRST_WORD), bounds)
    return numbers, bounds, np.diff(bounds - others).astype(np.int32)


def number_words(
    texts: Strings, lexicon: Lexicon, punctuation: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The number of each token, and the bounds of each text's tokens.

    With ``punctuation``, every mark is there too, and each text closes with an ``END``.
    """
    data = np.concatenate([_ZEROS[:1], texts.data, _ZEROS])
    offsets = texts.offsets + 1
    _blank_markers(data, offsets)
    is_letter = (data | 32) - ord("a") < 26  # Setting this bit gives a letter's lower case.
    in_word = is_letter | (data - ord("0") < 10) | (data > 127)
    marks = _punctuation(data, in_word, offsets) if punctuation else None
    data |= is_letter.view(np.uint8) * 32

    edges = np.flatnonzero(in_word[1:] != in_word[:-1])
    starts, sizes = edges[::2] + 1, edges[1::2] - edges[::2]
    numbers, unknown = lexicon.look_up(data, starts, sizes)
    if len(unknown):
        numbers, starts = _number_unknown(data, starts, sizes, numbers, unknown, lexicon)
    bounds = np.searchsorted(starts, offsets)
    if marks is not None:
        places, kinds = marks
        numbers = np.insert(numbers, np.searchsorted(starts, places), kinds)
        bounds += np.searchsorted(places, offsets)
    return numbers, bounds


def _number_unknown(
    data: np.ndarray,
    starts: np.ndarray,
    sizes: np.ndarray,
    numbers: np.ndarray,
    unknown: np.ndarray,
    lexicon: Lexicon,
) -> tuple[np.ndarray, np.ndarray]:
    """Learn new ASCII words, and replace each other unknown stretch by its pieces."""
    wide = np.zeros(len(unknown), bool)
    if data.max() > 127:
        spans = sizes[unknown]
        wide = (
            np.maximum.reduceat(data[ranges(starts[unknown], spans)], spans.cumsum() - spans) > 127
        )
    plain, mixed = unknown[~wide], unknown[wide]
    numbers[plain] = lexicon.learn(data, starts[plain], sizes[plain])
    if not len(mixed):
        return numbers, starts

    text, begins, spans, pieces, sources = split_stretches(lines(data, starts[mixed], sizes[mixed]))
    tokens = np.flatnonzero(pieces == UNKNOWN)
    pieces[tokens], missed = lexicon.look_up(text, begins[tokens], spans[tokens])
    tokens = tokens[missed]
    pieces[tokens] = lexicon.learn(text, begins[tokens], spans[tokens])

    leads = np.diff(sources, prepend=-1) > 0
    numbers[mixed] = UNKNOWN
    numbers[mixed[sources[leads]]] = pieces[leads]
    if not leads.all():
        hosts = mixed[sources[~leads]]
        numbers = np.insert(numbers, hosts + 1, pieces[~leads])
        starts = np.insert(starts, hosts + 1, starts[hosts])
    if leads.sum() < len(mixed):  # Some stretches were only spaces.
        starts, numbers = starts[numbers != UNKNOWN], numbers[numbers != UNKNOWN]
    return numbers, starts


def _blank_markers(data: np.ndarray, offsets: np.ndarray) -> None:
    """Overwrite MIMIC-III's ``[** ... **]`` with underscores, which is MIMIC-IV's marker."""
    opens = np.flatnonzero(data == ord("["))
    opens = opens[(data[opens + 1] == ord("*")) & (data[opens + 2] == ord("*"))]
    if not len(opens):
        return
    closes = np.flatnonzero(data == ord("]"))
    closes = closes[(data[closes - 1] == ord("*")) & (data[closes - 2] == ord("*"))] + 1
    ends = np.append(closes, len(data))[np.searchsorted(closes, opens + 6)]
    note_ends = offsets[np.searchsorted(offsets, opens, "right")]
    whole = (ends < note_ends) & (ends - opens <= LONGEST_MARKER)
    data[ranges(opens[whole], (ends - opens)[whole])] = ord("_")


def _punctuation(
    data: np.ndarray, in_word: np.ndarray, offsets: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Where ASCII punctuation is, and its numbers."""
    is_mark = ~in_word & (data != ord(" "))
    is_mark[0] = is_mark[-PADDING:] = False
    places = np.flatnonzero(is_mark)
    marks, before, after = data[places], data[places - 1], data[places + 1]
    numbers = MARK_NUMBERS.take(marks)
    numbers[(before - ord("0") < 10) & (after - ord("0") < 10)] = GAP  # As in 2.5 and 10:30.
    numbers[marks < ord(" ")] = UNKNOWN
    numbers[marks == ord("\t")] = DASH
    hyphens = np.flatnonzero(marks == ord("-"))
    joins = in_word[places[hyphens] - 1] & in_word[places[hyphens] + 1]
    numbers[hyphens] = np.where(joins, UNKNOWN, DASH)
    lines = np.flatnonzero((marks == ord("\n")) | ((marks == ord("\r")) & (after != ord("\n"))))
    numbers[lines] = np.where(_goes_on(data, places[lines] + 1), WRAP, LINE)
    numbers[np.searchsorted(places, offsets[1:] - 1)] = END
    return places[numbers != UNKNOWN], numbers[numbers != UNKNOWN]


def _goes_on(data: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Notes are hard-wrapped, so a line in lower case, or outside ASCII, continues the last."""
    indented = np.arange(len(starts))
    while len(indented):
        firsts = data[starts[indented]]
        widths = ((firsts == ord(" ")) | (firsts == ord("\t"))).astype(int)
        for line in np.flatnonzero((firsts == 0xE2) | (firsts == 0xEF)).tolist():
            start = starts[indented[line]]  # Of three bytes: a zero-width space, perhaps.
            widths[line] = 3 * bool(INVISIBLE.match(str(data[start : start + 3].data, "utf-8")))
        starts[indented] += widths
        indented = indented[widths > 0]
    return (data[starts] - ord("a") < 26) | (data[starts] > 127)
