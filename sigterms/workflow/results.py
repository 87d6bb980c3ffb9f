"""What every command's result offers."""

import json
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from html import escape
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd


@dataclass(repr=False)
class Result(ABC):
    """``notices`` holds what the command would have said beside its result."""

    content: dict[str, Any]
    notices: list[str] = field(default_factory=list, kw_only=True)

    @abstractmethod
    def headline(self) -> str:
        """The result in a sentence or two."""

    @abstractmethod
    def rows(self) -> Any:
        """The main table, in any form that ``pandas.DataFrame`` takes."""

    def to_dict(self) -> dict[str, Any]:
        """What the command prints with ``--json``."""
        return json.loads(json.dumps(self.content))

    def to_frame(self) -> "pd.DataFrame":
        """The main table."""
        import pandas as pd

        return pd.DataFrame(self.rows())

    def __repr__(self) -> str:
        return "\n".join([self.headline(), *self.notices, self.to_frame().to_string(max_rows=60)])

    def _repr_html_(self) -> str:
        said = "".join(f"<p>{escape(text)}</p>" for text in [self.headline(), *self.notices])
        table = self.to_frame().to_html(index=False, max_rows=60, float_format="{:.3f}".format)
        return f'<div class="tex2jax_ignore mathjax_ignore">{said}{table}</div>'
