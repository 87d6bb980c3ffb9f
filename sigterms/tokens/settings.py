"""The tokeniser's options, which an index and a model both record."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any

from sigterms.errors import SigtermsError


def section_name(heading: str) -> str:
    return " ".join(heading.lower().replace(":", " ").split())


@dataclass(frozen=True, init=False)
class TokenizerSettings:
    phrases: bool
    negation: bool
    keep_sections: tuple[str, ...]
    drop_sections: tuple[str, ...]

    def __init__(
        self,
        phrases: bool = False,
        negation: bool = False,
        keep_sections: Iterable[str] | None = None,
        drop_sections: Iterable[str] | None = None,
    ) -> None:
        object.__setattr__(self, "phrases", bool(phrases))
        object.__setattr__(self, "negation", bool(negation))
        for field, given in ("keep_sections", keep_sections), ("drop_sections", drop_sections):
            names = [given] if isinstance(given, str) else () if given is None else given
            object.__setattr__(self, field, tuple(sorted(set(map(section_name, names)))))
        if self.keep_sections and self.drop_sections:
            raise SigtermsError("Name the sections to keep or those to drop, not both.")

    @property
    def in_context(self) -> bool:
        """Whether a word's terms depend on its neighbours."""
        return self.phrases or self.negation

    def as_json(self) -> dict[str, Any]:
        return {k: list(v) if isinstance(v, tuple) else v for k, v in asdict(self).items()}
