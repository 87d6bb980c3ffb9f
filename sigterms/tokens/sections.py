"""Keeping or dropping a note's named sections."""

from collections.abc import Iterator
from functools import lru_cache

import regex

from sigterms.tokens.settings import TokenizerSettings, section_name
from sigterms.tokens.unicode import INVISIBLE

# Matching the colon first, and the name by looking back from it, is many times faster.
_HEADING = regex.compile(
    r"""
    : (?<= (?: (?P<blank> \A | \n[ \t]*\r?\n | \r[ \t]*\r ) | [\r\n] )
               (?P<indent> [^\S\r\n]* )
               (?P<name> \p{L} [\p{L}\p{M} \xa0/&()'-]{0,59} ) :
         | [.,] [ ]* (?P<name> \p{Lu} [\p{Lu} /&()'-]{2,59} ) :
         | (?P<run_on> [.;] [ ]+ ) (?P<name> \p{Lu} [\p{L} /&-]{2,59} ) : )
    (?= (?P<alone> [ \t]* (?: [\r\n] | \Z ) ) )?
    """,
    regex.VERBOSE,
)
_SECTIONS = regex.compile(
    r"(assessment( and |/| & ))?plan|assessment|impressions?|a[/&]p|hpi|pmh|psh|ros|allergies"
    r"|chief complaint|history of present(ing)? (illness|complaint)|review of systems"
    r"|(past )?(medical|surgical|social|family) (history|hx)|(brief )?hospital course"
    r"|physical exam(ination)?|(discharge |current |home )?(medications|meds)|follow[ -]?up"
    r"|(discharge )?(disposition|diagnos[ie]s|instructions)|discharge condition|recommendations"
)
_FIELDS = regex.compile(
    r"gen(eral)?|vs|vitals|vital signs|heent|head|eyes|ent|neck|chest|lungs|pulm|resp(iratory)?"
    r"|heart|cv|cardi(ac|ovascular)|abd(omen)?|gi|gu|ext(remities)?|msk|skin|neuro(logic(al)?)?"
    r"|psych|mother|father|(sister|brother|sibling)s?|tobacco|smoking|alcohol|etoh|sig|disp|refills"
)
_name = lru_cache(maxsize=1 << 14)(section_name)


def select_sections(text: str, settings: TokenizerSettings, found: set[str]) -> str:
    """The text that the settings leave. The named sections that it has are added to ``found``."""
    named = settings.keep_sections or settings.drop_sections
    if not text.isascii():
        text = INVISIBLE.sub("", text)
    kept, position = [], 0
    for name, start, body, end in _sections(text, named):
        found.add(name)
        kept.append(text[body:end] if settings.keep_sections else text[position:start])
        position = end
    return "\n\n".join(kept if settings.keep_sections else [*kept, text[position:]])


def counted_sections(text: str, settings: TokenizerSettings) -> list[tuple[str, str]]:
    """The text that the settings leave, cut into sections, each with its name or with none."""
    if settings.keep_sections:
        text = INVISIBLE.sub("", text)
        kept = _sections(text, settings.keep_sections)
        return [(name, text[body:end] + "\n\n") for name, _, body, end in kept]
    text = select_sections(text, settings, set())
    sections = [(name, text[start:end]) for name, start, _, end in _sections(text, None)]
    opening = text[: len(text) - sum(len(part) for _, part in sections)]
    return [("", opening), *sections]


def _sections(text: str, named: tuple[str, ...] | None) -> Iterator[tuple[str, int, int, int]]:
    """Each named section (with None, each one), and where its heading, body and the next begin."""
    section, has_fields = None, False
    for heading in _HEADING.finditer(text):
        name, start = _name(heading["name"]), heading.start("name")
        is_named = name in (named or ())
        if heading["run_on"] and not is_named and not _SECTIONS.fullmatch(name):
            continue
        if section:
            has_fields |= not text[section.end() : start].strip()
            if not is_named and _is_field(heading, section, has_fields):
                continue
            yield _name(section["name"]), section.start("name"), section.end(), start
        section, has_fields = heading if is_named or named is None else None, False
    if section:
        yield _name(section["name"]), section.start("name"), section.end(), len(text)


def _is_field(heading: regex.Match, section: regex.Match, has_fields: bool) -> bool:
    """Whether a line such as "HEENT: normal" is part of the section, and does not begin the next.

    ``has_fields`` says that the section's first line is of this form.
    """
    if section["alone"] is None or heading["alone"] is not None or heading["blank"] is not None:
        return False
    name = _name(heading["name"])
    if heading["run_on"] or len(heading["indent"] or "") > len(section["indent"] or ""):
        return True
    if _SECTIONS.fullmatch(name):
        return name in _name(section["name"]).replace("/", " ").split()  # "Assessment and Plan"
    return (
        has_fields
        or bool(_FIELDS.fullmatch(name))
        or bool(section["blank"])  # This note parts its sections by blank lines.
        or (section["name"].isupper() and not heading["name"].isupper())
    )
