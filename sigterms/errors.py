"""The error that users see."""

from collections.abc import Collection


class SigtermsError(ValueError):
    """A mistake that the user can mend. The message names the cause and the remedy."""


def check_choice(kind: str, name: str, known: Collection[str]) -> None:
    if name not in known:
        raise SigtermsError(f"There is no {kind} {name!r}. Choose from: {', '.join(known)}.")


def check_format(what: str, found: object, supported: int) -> None:
    """Refuse stored data whose format version this release cannot read."""
    if not isinstance(found, int) or isinstance(found, bool) or found < 1:
        raise SigtermsError(f"{what} is damaged: it has no format version. Make it again.")
    if found > supported:
        raise SigtermsError(
            f"{what} has format version {found}, and this sigterms reads up to {supported}. "
            "Upgrade sigterms."
        )
