"""The plain text of notes in RTF or HTML."""

import html
import re
from html.entities import name2codepoint
from itertools import pairwise
from typing import Any

import numpy as np

from sigterms.strings import Strings
from sigterms.tokens.batches import joined

ENTITIES = {name: chr(point) for name, point in name2codepoint.items()} | {"apos": "'"}
UNCLOSED_TAGS = ("br", "hr", "p", "div", "li", "tr", "td", "html", "body")
"""Tags that show a note to be HTML though they are not closed, as ``<name>`` does not."""
TAGS_WITH_ATTRIBUTES = ("img", "span", "font", "table")
"""These do so only with an attribute."""
RTF_CONTROLS = ("par", "pard", "line", "b0", "i0", "ulnone")
"""Control words that show a note to be RTF though it has lost its header."""

INLINE_TAGS = (
    *("a", "b", "i", "u", "s", "em", "strong", "span", "font", "mark", "small", "big", "wbr"),
    *("sub", "sup", "inf"),
)
"""Tags that may stand within a word."""
_BLOCKS = (
    *("p", "div", "hr", "li", "ul", "ol", "dl", "dt", "dd", "tr", "table", "caption", "pre"),
    *("blockquote", "section", "article", "header", "footer", "h1", "h2", "h3", "h4", "h5", "h6"),
)
_NAME = r"[A-Za-z][A-Za-z0-9:-]{0,30}"
_ATTRIBUTE = rf"""\s+{_NAME}\s*=\s*(?:"[^"<]*"|'[^'<]*'|[^\s"'<>]+)"""

_ENTITY = r"&(?:[A-Za-z][A-Za-z0-9]{1,7}|#[0-9]{1,7}|#[xX][0-9A-Fa-f]{1,6});"
_HTML = (
    rf"(?i:</{_NAME}>|<(?:{'|'.join(UNCLOSED_TAGS)})\s*/?>"
    rf"|<(?:{'|'.join(UNCLOSED_TAGS + TAGS_WITH_ATTRIBUTES)})(?:{_ATTRIBUTE})+\s*/?>)"
)
_RTF = rf"(?<=\{{)\\rtf|\\(?:{'|'.join(RTF_CONTROLS)})(?=[\s}}]|\Z)"
_ANY_MARKUP = re.compile(f"{_ENTITY}|{_HTML}|{_RTF}".encode())

# Stand-ins for the breaks that HTML's tags make, while its own line feeds become spaces.
_LINE_BREAK, _BLOCK_EDGE, _CELL_EDGE, _BULLET = "\ufdd0\ufdd1\ufdd2\ufdd3"


def plain_text(text: str) -> str:
    """A note without its RTF or HTML, and with its line breaks. A plain note is left as it is."""
    if "\\" in text and re.search(_RTF, text, re.ASCII):
        text = _from_rtf(text)
    if "&" in text and not re.search(_HTML, text, re.ASCII):
        text = re.sub(_ENTITY, _character, text)
    if "<" in text and re.search(_HTML, text, re.ASCII):
        text = _from_html(text)
    return text


def rows_with_markup(texts: Strings) -> list[int]:
    """The texts of a batch that ``plain_text`` may change, found without decoding any."""
    content, found = texts.data.tobytes(), []
    for sign in filter(content.__contains__, b"<&\\"):
        places = np.flatnonzero(texts.data[:-1] == sign)
        places = places[texts.data[places + 1] > ord(" ")]  # Most stand alone, as in "a & b".
        found += [place for place in places.tolist() if _ANY_MARKUP.match(content, place)]
    return sorted(set((np.searchsorted(texts.offsets, found, "right") - 1).tolist()))


def without_markup(texts: Strings) -> Strings:
    """The batch with each note as its plain text."""
    rows, content = rows_with_markup(texts), texts.data.data
    if not rows:
        return texts
    each: list[Any] = [content[start : end - 1] for start, end in pairwise(texts.offsets.tolist())]
    for row in rows:
        each[row] = plain_text(str(each[row], "utf-8")).encode(errors="replace")
    return joined(each)


def _character(entity: re.Match[str]) -> str:
    name = entity[0][1:-1]
    return html.unescape(entity[0]) if name[0] == "#" else ENTITIES.get(name, entity[0])


def _from_rtf(text: str) -> str:
    """Joined columns or addenda may put several documents, and plain text, in one note."""
    parts, position = [], 0
    while (start := text.find("{\\rtf", position)) >= 0:
        end = _group_end(text, start)
        parts += [_from_rtf_fragment(text[position:start]), _strip_rtf(text[start:end])]
        position = end
    parts.append(_from_rtf_fragment(text[position:]))
    return "\n".join(part.strip() for part in parts if part.strip())


def _group_end(text: str, start: int) -> int:
    depth = 0
    for brace in re.compile(r"\\.|[{}]").finditer(text, start):
        depth += (brace[0] == "{") - (brace[0] == "}")
        if not depth:
            return brace.end()
    return len(text)


def _from_rtf_fragment(text: str) -> str:
    """Outside a document, a line feed is a line break and no brace ends the text."""
    if not re.search(_RTF, text, re.ASCII):
        return text
    text = re.sub(r"(?:\\(?:par|line) ?)?(?:\r\n?|\n)", r"\\par ", text)
    return _strip_rtf("{" * (text.count("}") + 1) + text)


def _strip_rtf(document: str) -> str:
    from striprtf.striprtf import rtf_to_text

    try:
        text = rtf_to_text(document + "}", errors="replace")
    except (ValueError, TypeError, LookupError, OverflowError):
        return document  # Too damaged to parse: every word is kept.
    # RTF spells a rare character as the two halves of its UTF-16.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _from_html(text: str) -> str:
    """The text as a browser lays it out, with a line for each block."""
    from selectolax.lexbor import LexborHTMLParser

    if not re.search(rf"(?i)<(?:br|{'|'.join(_BLOCKS)})[\s/>]", text):
        text = re.sub(r"\r\n?|\n", "<br>", text)  # Plain lines, with a word in bold perhaps.
    # A browser hides XML's quoted text, and runs cells together if their table is missing.
    text = re.sub(r"<!\[CDATA\[|\]\]>", "", text)
    text = re.sub(r"(?i)(?=<t[dh][\s>])", " ", text)
    page = LexborHTMLParser(_escape_stray_brackets(text).encode(errors="replace"))
    page.strip_tags(["head", "title", "script", "style", "xml"], recursive=True)
    for element in page.css("pre, [style*='white-space'][style*='pre']"):
        for node in list(element.traverse(include_text=True)):
            if node.is_text_node:
                node.replace_with(node.text().replace("\n", _LINE_BREAK))
    for element in page.css("body *"):
        if element.tag == "br":
            element.insert_after(_LINE_BREAK)
        elif element.tag not in INLINE_TAGS:
            edge = _BLOCK_EDGE if element.tag in _BLOCKS else _CELL_EDGE
            element.insert_before(edge + _BULLET * (element.tag == "li"))
            element.insert_after(edge)
    text = re.sub(r"[ \t\r\n\xa0]+", " ", page.text())
    text = re.sub(f"{_BULLET}[ {_BLOCK_EDGE}]*", "- ", text)
    text = re.sub(f" ?{_CELL_EDGE}[ {_CELL_EDGE}]*", "\t", text)
    text = re.sub(f"{_LINE_BREAK}?[ \t]?{_BLOCK_EDGE}[ \t{_BLOCK_EDGE}]*", "\n", text)
    return re.sub(f" ?{_LINE_BREAK} ?", "\n", text).strip()


def _escape_stray_brackets(text: str) -> str:
    """A browser would hide ``<name>`` and the middle of "a<b and c>d", which are a note's words."""
    closed = {name.lower() for name in re.findall(f"</({_NAME})>", text)}
    tags = {*UNCLOSED_TAGS, *INLINE_TAGS, *_BLOCKS, "th", "tbody", "head", *closed}

    def escaped(bracket: re.Match[str]) -> str:
        name, rest = (bracket["name"] or "").lower(), bracket["rest"] or ""
        is_comparison = len(name) == 1 and rest.strip(" /")
        is_tag = re.search(_ATTRIBUTE, rest) or (name in tags and not is_comparison)
        return bracket[0] if is_tag else "&lt;" + bracket[0][1:]

    bracket = rf"<(?![!?][-\[A-Za-z])(?:/?(?P<name>{_NAME})(?P<rest>[\s/][^<>]*)?>)?"
    return re.sub(bracket, escaped, text)
