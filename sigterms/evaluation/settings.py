"""What an evaluation is asked to do."""

from dataclasses import asdict, dataclass, field
from typing import Any, Self

from sigterms.errors import SigtermsError, check_choice
from sigterms.evaluation.cutoffs import CutoffRule
from sigterms.evaluation.metrics import CWA_WEIGHT
from sigterms.models.registry import DEFAULT_MODELS, MODELS, PREFERRED, REGISTRY
from sigterms.samplers.registry import SAMPLERS
from sigterms.terms.scores import SCORES


@dataclass(frozen=True)
class Settings:
    """The options of ``sigterms evaluate``. An empty ``vocab`` is to be chosen."""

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
    covariates: tuple[str, ...] = ()
    baseline: str | None = None
    concepts: dict[str, list[str]] = field(default_factory=dict)
    no_families: bool = False

    def __post_init__(self) -> None:
        for name in self.names:
            check_choice("model", name, REGISTRY)
            if (needed := REGISTRY[name].needs) and not getattr(self, needed):
                raise SigtermsError(f"The model {name} needs --{needed}. Give that too.")
        check_choice("method", self.method, SCORES)
        if self.sampler:
            check_choice("sampler", self.sampler, SAMPLERS)
        if not self.models:
            raise SigtermsError(f"--models names no model. Choose from: {', '.join(MODELS)}.")
        if min(self.vocab, default=1) < 1:
            raise SigtermsError("--vocab takes auto, or numbers of terms from 1 up: 25, or 10,25.")
        for option in "keep", "sampler", "covariates", "concepts":
            takers = [name for name, kind in REGISTRY.items() if option in kind.options]
            if getattr(self, option) and not set(takers) & {*self.models, self.saved}:
                raise SigtermsError(
                    f"--{option} applies to {' or '.join(takers)}. Add it to --models."
                )
        self.rule  # noqa: B018

    @property
    def names(self) -> tuple[str, ...]:
        """The models to run: those named, the one to save, and any that an option brings."""
        brought = [
            name for name, kind in REGISTRY.items() if kind.needs and getattr(self, kind.needs)
        ]
        return tuple(dict.fromkeys([*self.models, *filter(None, [self.save]), *brought]))

    @property
    def saved(self) -> str:
        """The model named; else the preferred one; else the first, of those with any covariates."""
        takers = [name for name in self.models if "covariates" in REGISTRY[name].options]
        choices = takers if self.covariates and takers else self.models
        return self.save or (PREFERRED if PREFERRED in choices else choices[0])

    @property
    def rule(self) -> CutoffRule:
        return CutoffRule(self.flag_share, self.target_recall)

    def as_json(self) -> dict[str, Any]:
        return {k: list(v) if isinstance(v, tuple) else v for k, v in asdict(self).items()}

    def of_model(self, name: str) -> dict[str, Any]:
        """The settings that have a part in one model, as its file records them."""
        own = self.as_json() | {"vocab": self.vocab[0]} | self.rule.as_json()
        shared = "method", "min_doc_count", "boost", "ban", "flag_share", "target_recall"
        return {option: own[option] for option in (*REGISTRY[name].options, *shared)}

    @classmethod
    def from_json(cls, content: dict[str, Any]) -> Self:
        fields: dict[str, Any] = {k: tuple(v) if type(v) is list else v for k, v in content.items()}
        return cls(**fields)
