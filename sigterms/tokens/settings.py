"""The tokeniser's options, which an index and a model both record."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from typing import Any, Self

from sigterms.errors import SigtermsError

RULES = 2
"""The version of the tokeniser's rules. Raise it, and ``outdated``, when a text's terms change."""


def section_name(heading: str) -> str:
    return " ".join(heading.lower().replace(":", " ").split())


@dataclass(frozen=True, init=False)
class TokenizerSettings:
    """``rules`` only records what a corpus was counted by. Texts are always read by ``RULES``."""

    phrases: bool
    negation: bool
    keep_sections: tuple[str, ...]
    drop_sections: tuple[str, ...]
    rules: int

    def __init__(
        self,
        phrases: bool = False,
        negation: bool = False,
        keep_sections: Iterable[str] | None = None,
        drop_sections: Iterable[str] | None = None,
        rules: int = RULES,
    ) -> None:
        object.__setattr__(self, "rules", rules)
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

    def outdated(self) -> str | None:
        """What a user must know if the training notes were counted by other rules than today's."""
        if self.rules == RULES:
            return None
        if not isinstance(self.rules, int) or self.rules > RULES:
            return (
                f"The training notes were counted by version {self.rules} of the tokeniser's "
                f"rules, and this sigterms has version {RULES}, so risks may be wrong. Upgrade it."
            )
        changed = ["RTF", "HTML", "invisible characters"]
        if self.keep_sections or self.drop_sections:
            changed.insert(0, "sections")
        if self.negation:
            changed.insert(0, "negation")
        return (
            "The tokeniser's rules have changed since the training notes were indexed: "
            f"{', '.join(changed[:-1])} and {changed[-1]} are now read differently, and a note "
            "with them may get another risk. To upgrade, run index and evaluate again."
        )

    @classmethod
    def from_json(cls, content: Mapping[str, Any]) -> Self:
        """The settings that a corpus or a model stored. The first rules had no number."""
        options = "phrases", "negation", "keep_sections", "drop_sections"
        given = {option: content[option] for option in options if option in content}
        return cls(**given, rules=content.get("rules", 1))

    def as_json(self) -> dict[str, Any]:
        return {k: list(v) if isinstance(v, tuple) else v for k, v in asdict(self).items()}
