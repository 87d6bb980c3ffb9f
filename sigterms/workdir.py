"""The work folder: which engine holds its notes, and the results that belong to them."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from sigterms.errors import SigtermsError, check_format
from sigterms.writing import write_json, write_text

FORMAT = 1


class Workdir:
    """Every file is replaced whole, so that commands may read while another one writes."""

    on_disk = True

    def __init__(self, path: Path | str) -> None:
        self.path = Path(path)
        self.model = self.path / "model.json"
        if self.path.exists() and not self.path.is_dir():
            raise SigtermsError(f"{self.path} is a file. Name a folder with --workdir.")

    def create(self) -> None:
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)

    @cached_property
    def id(self) -> str:
        """A random name for this folder, by which a server knows which index is its own."""
        if not (stored := self._read("id.json")):
            self._write("id.json", stored := {"id": os.urandom(6).hex()})
        return stored["id"]

    @contextmanager
    def indexing(self) -> Iterator[None]:
        """Be the only ``index`` in this folder, and clear away what a killed one left."""
        from filelock import FileLock, Timeout

        self.create()
        try:
            held = FileLock(self.path / "index.lock", mode=0o600).acquire(blocking=False)
        except Timeout:
            raise SigtermsError(
                f"Another sigterms index is running in {self.path}. "
                "Wait for it, or use another --workdir."
            ) from None
        with held:
            for leftover in self.path.glob(".corpus.*.part"):
                leftover.unlink()
            yield

    def engine_record(self) -> dict[str, Any] | None:
        """Where the last successful ``index`` put the notes."""
        return (self._read("engine.json") or {}).get("record")

    def record_engine(self, record: dict[str, Any]) -> None:
        self._write("engine.json", {"record": record})

    def current(self) -> dict[str, Any]:
        """The ``fingerprint`` of the corpus last indexed or opened, and if it is ``synthetic``."""
        return self._read("current.json") or {}

    def record_corpus(self, fingerprint: str, synthetic: bool) -> None:
        if self.current().get("fingerprint") != fingerprint:
            self._write("current.json", {"fingerprint": fingerprint, "synthetic": synthetic})

    def model_text(self) -> str | None:
        return self.model.read_text("utf-8", "replace") if self.model.exists() else None

    def save_model(self, name: str, text: str) -> Path | None:
        """Replace ``model.json``, and keep a copy under ``name``, which no other model takes."""
        self.create()
        copy = self.path / "models" / f"{name}.json"
        write_text(copy, text)
        write_text(self.model, text)
        return copy

    def save_result(self, name: str, content: dict[str, Any], fingerprint: str | None) -> None:
        self._write(f"results/{name}.json", {"fingerprint": fingerprint, "result": content})

    def result(self, name: str, fingerprint: str | None) -> dict[str, Any] | None:
        """A saved result, unless it came from another corpus."""
        stored = self._read(f"results/{name}.json")
        return stored["result"] if stored and stored["fingerprint"] == fingerprint else None

    def _write(self, name: str, content: dict[str, Any]) -> None:
        self.create()
        write_json(self.path / name, {"format": FORMAT, **content})

    def _read(self, name: str) -> dict[str, Any] | None:
        path = self.path / name
        try:
            content = dict(json.loads(path.read_bytes()))
        except FileNotFoundError:
            return None
        except (ValueError, TypeError):
            raise SigtermsError(f"{path} is damaged. Delete it, and run sigterms index.") from None
        check_format(str(path), content.get("format"), FORMAT)
        return content


class MemoryWorkdir(Workdir):
    """The work folder of a ``Study`` that was given none. It writes nothing."""

    on_disk = False

    def __init__(self) -> None:
        self._files: dict[str, str] = {}

    @contextmanager
    def indexing(self) -> Iterator[None]:
        yield

    def model_text(self) -> str | None:
        return self._files.get("model.json")

    def save_model(self, name: str, text: str) -> None:
        self._files["model.json"] = text

    def _write(self, name: str, content: dict[str, Any]) -> None:
        self._files[name] = json.dumps(content)

    def _read(self, name: str) -> dict[str, Any] | None:
        return json.loads(self._files.get(name, "null"))
