"""Calling a command's workflow with the options that the user gave."""

from collections.abc import Callable
from typing import Any, TypeVar

from typer import Context

from sigterms.cli.output import progress_bar, say, show, show_json
from sigterms.workflow.results import Result

R = TypeVar("R", bound=Result)
WORKSPACE_OPTIONS = ("workdir", "engine", "url", "index")


def run(
    context: Context,
    job: Callable[..., R],
    show_result: Callable[[R], None] | None = None,
    **replaced: Any,
) -> R:
    """Pass ``job`` each of the command's options by its name. Print the result, then the notices.

    ``show_result`` prints the result for a reader, unless ``--json`` is given.
    """
    from sigterms.workflow.workspace import Workspace

    options = context.params | replaced
    as_json = options.pop("as_json", False)
    workspace = Workspace(
        **{name: options.pop(name) for name in WORKSPACE_OPTIONS if name in options},
        announce=say,
        progress=progress_bar,
        on_request=say if as_json else show,
    )
    try:
        result = job(workspace, **options)
        if as_json:
            show_json(result.to_dict())
        elif show_result:
            show_result(result)
    finally:
        for notice in workspace.notices:
            say(notice)
    return result
