"""Opening the corpus that a command works on, and saying what it is."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from typer import Context

from sigterms.cli.output import say
from sigterms.workdir import Workdir

if TYPE_CHECKING:
    from sigterms.corpus.base import Corpus
    from sigterms.engines.base import Engine
    from sigterms.engines.choice import EngineChoice

SYNTHETIC = "These are the built-in synthetic notes: their figures say nothing about real patients."
SYNTHETIC_MODEL = "This model was trained on the synthetic notes: its risks mean nothing."


def engine_choice(context: Context, **more: Any) -> "EngineChoice":
    """The command's ``engine``, ``url`` and ``index``. A flag outranks the environment."""
    from sigterms.engines.choice import EngineChoice

    def is_flag(name: str) -> bool:
        source = context.get_parameter_source(name)
        return source is not None and source.name == "COMMANDLINE"

    engine, url, index = (context.params[name] for name in ("engine", "url", "index"))
    if is_flag("url") and not is_flag("engine"):
        engine = None
    elif is_flag("engine") and not is_flag("url") and engine == "embedded":
        url = None
    return EngineChoice(engine, url, index, notify=say, **more)


def open_corpus(
    context: Context, workdir: Path, on_request: Callable[[str], None] | None = None
) -> tuple[Workdir, "Engine", "Corpus"]:
    """For a command that has the options ``engine``, ``url`` and ``index``."""
    from sigterms.engines.choice import engine_for_reading

    folder = Workdir(workdir)
    engine = engine_for_reading(folder, engine_choice(context, on_request=on_request))
    corpus = engine.open()
    if not folder.engine_record():  # A new folder remembers the server's index that it was given.
        folder.record_engine(engine.record())
    folder.record_corpus(corpus.info.fingerprint, corpus.info.synthetic)
    if corpus.info.synthetic:
        say(SYNTHETIC)
    return folder, engine, corpus


def last_method(folder: Workdir, corpus: "Corpus") -> str:
    """The method of the last ``extract`` on this corpus."""
    return (folder.result("extract", corpus.info.fingerprint) or {}).get("method", "chi_square")
