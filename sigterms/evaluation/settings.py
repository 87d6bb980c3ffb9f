"""What an evaluation is asked to do."""

from dataclasses import asdict, dataclass
from typing import Any, Self

from sigterms.errors import SigtermsError, check_choice
from sigterms.evaluation.cutoffs import CutoffRule
from sigterms.evaluation.metrics import CWA_WEIGHT
from sigterms.models.catalog import DEFAULT_MODELS, MODELS
from sigterms.terms.scores import SCORES


@dataclass(frozen=True)
class Settings:
    """The options of ``sigterms evaluate``."""

    models: tuple[str, ...] = DEFAULT_MODELS
    vocab: tuple[int, ...] = (25,)
    positive: str | None = None
    method: str = "chi_square"
    min_doc_count: int = 3
    boost: bool = False
    ban: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    sampler: str | None = None
    cv: int | None = None
    by: tuple[str, ...] = ()
    save: str | None = None
    flag_share: float | None = None
    target_recall: float | None = None
    weight: float = CWA_WEIGHT

    def __post_init__(self) -> None:
        for name in self.names:
            check_choice("model", name, MODELS)
        check_choice("method", self.method, SCORES)
        if not self.models:
            raise SigtermsError(f"--models names no model. Choose from: {', '.join(MODELS)}.")
        if min(self.vocab, default=0) < 1:
            raise SigtermsError("--vocab takes numbers of terms, from 1 up, such as 25 or 10,25.")
        for option, given, model in (
            ("--keep", self.keep, "compact"),
            ("--sampler", self.sampler, "logistic"),
        ):
            if given and model not in self.names:
                raise SigtermsError(f"{option} applies to {model}. Add it to --models.")
        self.rule  # noqa: B018

    @property
    def names(self) -> tuple[str, ...]:
        """The models to run, which include the one to save."""
        return tuple(dict.fromkeys([*self.models, *filter(None, [self.save])]))

    @property
    def saved(self) -> str:
        return self.save or ("compact" if "compact" in self.models else self.models[0])

    @property
    def rule(self) -> CutoffRule:
        return CutoffRule(self.flag_share, self.target_recall)

    def as_json(self) -> dict[str, Any]:
        return {k: list(v) if isinstance(v, tuple) else v for k, v in asdict(self).items()}

    @classmethod
    def from_json(cls, content: dict[str, Any]) -> Self:
        fields: dict[str, Any] = {k: tuple(v) if type(v) is list else v for k, v in content.items()}
        return cls(**fields)
