"""Concepts: named lists of words, families and phrases, each of which counts as one term."""

import json
import re
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from sigterms.errors import SigtermsError
from sigterms.terms.families import words_with
from sigterms.terms.selection import TrainingSet
from sigterms.tokens.context import NEGATED
from sigterms.tokens.patterns import STAR, Concept, members_of, spell
from sigterms.tokens.settings import TokenizerSettings

Concepts = str | PathLike[str] | Mapping[str, str | Iterable[str]] | None
"""A file of concepts, or each one's members by its name."""

_EXAMPLE = "dialysis: dialysis, hemodial*, esrd"


def read_concepts(source: Concepts) -> dict[str, list[str]]:
    """Each concept's members, spelled as the tokeniser would. A repeated name adds members."""
    if source is None:
        return {}
    if not isinstance(source, str | PathLike | Mapping):
        raise SigtermsError("--concepts takes a file, or a dict of each name's members.")
    concepts: dict[str, list[str]] = {}
    for name, given in source.items() if isinstance(source, Mapping) else _read(Path(source)):
        name = " ".join(str(name).split())
        if not name or STAR in name or name[0] in "([":
            raise SigtermsError(f"A concept cannot be named {name!r}. Name it in plain words.")
        members = [*concepts.get(name, ()), *_members(name, given)]
        concepts[name] = list(dict.fromkeys(members))
    return concepts


def concept_columns(training: TrainingSet, concepts: Mapping[str, list[str]]) -> tuple[int, ...]:
    """Each concept's column. A member that could never be counted, or is banned, is refused."""
    tokenizer = TokenizerSettings.from_json(training.corpus.info.tokenizer)
    for name, members in concepts.items():
        if name.lower() in map(str.lower, training.bans):
            raise SigtermsError(f"--ban names the concept {name!r}. Take it out of one.")
        for member in members:
            subject = f"The concept {name!r} has {member!r}"
            if " " in member and not tokenizer.phrases:
                raise SigtermsError(
                    f"{subject}, and these notes were counted word by word. "
                    "Count phrases too (--phrases), or name one of its words."
                )
            if member.startswith(NEGATED) and not tokenizer.negation:
                raise SigtermsError(
                    f"{subject}, and negated words were not counted apart. "
                    "Count them apart (--negation), or take it out."
                )
            if training.is_banned(member):
                raise SigtermsError(f"{subject}, which --ban rules out. Take it out of one.")
    return tuple(column_of(training, Concept(*concept)) for concept in concepts.items())


def column_of(training: TrainingSet, term: str) -> int:
    """The column of any model's term. It counts nothing if no note has the term."""
    parts = np.unique(np.concatenate([_parts(training, member) for member in members_of(term)]))
    is_plain = len(parts) and not isinstance(term, Concept) and not term.endswith(STAR)
    return int(parts[0]) if is_plain else training.cache.add_sum(term, parts)


def missing_members(training: TrainingSet, members: list[str]) -> list[str]:
    """Those that no training note has."""
    return [m for m in members if not training.bg_counts[_parts(training, m)].any()]


def missing_notice(name: str, missing: list[str]) -> str:
    return f"No training note has these members of the concept {name!r}: {', '.join(missing)}."


def _parts(training: TrainingSet, member: str) -> np.ndarray:
    if member.endswith(STAR):
        return words_with(training.corpus, member[:-1])
    column = training.corpus.vocabulary.find(member)
    return np.array([] if column is None else [column], int)


def _read(path: Path) -> list[tuple[str, Any]]:
    """The names and members in a JSON object, or in lines of ``name: member, member``."""
    try:
        content = path.expanduser().read_bytes()
        text = content.decode(json.detect_encoding(content)).strip()
        is_json = text.startswith(("{", "["))
        pairs = json.loads(text, object_pairs_hook=tuple) if is_json else tuple(_lines(path, text))
    except OSError as error:
        raise SigtermsError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except UnicodeError:
        raise SigtermsError(f"{path} is not UTF-8 text. Save it as that.") from None
    except json.JSONDecodeError as error:
        raise SigtermsError(f"{path} is not whole JSON. Mend line {error.lineno}.") from None
    if not pairs or not isinstance(pairs, tuple):
        raise SigtermsError(f"{path} names no concept. Write one on each line, as {_EXAMPLE!r}.")
    return list(pairs)


def _lines(path: Path, text: str) -> Iterable[tuple[str, str]]:
    for line in filter(str.strip, (line.partition("#")[0] for line in text.splitlines())):
        if line.count(":") != 1:
            raise SigtermsError(
                f"{path} has the line {line[:60]!r}. Write one concept on each, as {_EXAMPLE!r}."
            )
        name, members = line.split(":")
        yield name, members


def _members(name: str, given: Any) -> list[str]:
    listed = re.split("[,;\t]", given) if isinstance(given, str) else given
    listed = list(listed) if isinstance(listed, Iterable) else []
    if not all(isinstance(member, str) for member in listed) or not "".join(listed).strip():
        raise SigtermsError(f"The concept {name!r} needs a list of members, as in {_EXAMPLE!r}.")
    members = []
    for member in filter(None, map(str.strip, listed)):
        term, subject = spell(member), f"The concept {name!r} has {member!r}"
        if not term or re.findall(r"\d", term) != re.findall(r"\d", member):
            raise SigtermsError(
                f"{subject}, and only words are counted. Take out the number or sign."
            )
        if len(term.split()) > (1 if term.endswith(STAR) else 2):
            raise SigtermsError(
                f"{subject}, which is counted as {term!r}. Shorten it: a phrase has two words, "
                "and a family one."
            )
        members.append(term)
    return sorted(members) if isinstance(given, set) else members
