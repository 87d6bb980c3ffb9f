"""Calling a workflow for a Python user, who reads messages in Python's spelling."""

import inspect
import warnings
from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

import numpy as np

from sigterms.errors import python_spelling, respell
from sigterms.workflow.results import Result
from sigterms.workflow.workspace import Workspace

P = ParamSpec("P")
R = TypeVar("R", bound=Result)


def as_method(job: Callable[Concatenate[Workspace, P], R]) -> Callable[Concatenate[Any, P], R]:
    """A workflow as a method of an object that has a ``workspace``."""

    @wraps(job)
    def method(self: Any, /, *args: P.args, **options: P.kwargs) -> R:
        return _call(job, self.workspace, *args, **options)

    return method


def as_function(job: Callable[Concatenate[Workspace, P], R]) -> Callable[P, R]:
    """A workflow that needs no work folder, as a function of its other arguments."""

    @wraps(job)
    def function(*args: P.args, **options: P.kwargs) -> R:
        return _call(job, Workspace(), *args, **options)

    signature = inspect.signature(job)
    others = list(signature.parameters.values())[1:]
    function.__signature__ = signature.replace(parameters=others)  # type: ignore[attr-defined]
    return function


def _call(job: Callable[..., R], workspace: Workspace, /, *args: Any, **options: Any) -> R:
    workspace.notices = []
    options = {name: _plain(value) for name, value in options.items()}
    with python_spelling():
        result = job(workspace, *args, **options)
    result.notices = list(map(respell, workspace.notices))
    for notice in result.notices:
        warnings.warn(notice, stacklevel=3)
    return result


def _plain(value: Any) -> Any:
    """NumPy's numbers and booleans as Python's own, since options are stored as JSON."""
    return value.item() if isinstance(value, np.number | np.bool_) else value
