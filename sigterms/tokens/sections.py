"""Keeping or dropping a note's named sections."""

from collections.abc import Iterator
from functools import lru_cache

import regex

from sigterms.tokens.settings import TokenizerSettings, section_name

# Matching the colon first, and the name by looking back from it, is many times faster.
_HEADING = regex.compile(
    r"""
    : (?<= (?: (?P<blank> \A | \n[ \t]*\r?\n | \r[ \t]*\r ) | [\r\n] ) [^\S\r\n]*
               (?P<name> \p{L} [\p{L}\p{M} \xa0/&()'-]{0,59} ) :
         | [.,] [ ]* (?P<name> \p{Lu} [\p{Lu} /&()'-]{2,59} ) : )
    (?= (?P<alone> [ \t]* (?: [\r\n] | \Z ) ) )?
    """,
    regex.VERBOSE,
)
_name = lru_cache(maxsize=1 << 14)(section_name)


def select_sections(text: str, settings: TokenizerSettings, found: set[str]) -> str:
    """The text that the settings leave. The named sections that it has are added to ``found``."""
    named = settings.keep_sections or settings.drop_sections
    kept, position = [], 0
    for name, start, body, end in _named_sections(text, named):
        found.add(name)
        kept.append(text[body:end] if settings.keep_sections else text[position:start])
        position = end
    return "\n\n".join(kept if settings.keep_sections else [*kept, text[position:]])


def _named_sections(text: str, named: tuple[str, ...]) -> Iterator[tuple[str, int, int, int]]:
    """Each named section, with where its heading, its body and the next section begin.

    Under a heading that has a line to itself, lines such as "HEENT: normal" are part of the body.
    """
    current, has_own_line = None, False
    for heading in _HEADING.finditer(text):
        name = _name(heading["name"])
        is_major = heading["alone"] is not None or heading["blank"] is not None
        if current and (name in named or is_major or not has_own_line):
            yield (*current, heading.start("name"))
            current = None
        if name in named:
            current = name, heading.start("name"), heading.end()
            has_own_line = heading["alone"] is not None
    if current:
        yield (*current, len(text))
