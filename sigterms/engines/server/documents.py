"""A corpus as the items of bulk requests."""

import json
from base64 import b64encode
from collections.abc import Iterator

import numpy as np

from sigterms.corpus.base import Block, Corpus
from sigterms.engines.server.layout import keyword
from sigterms.engines.server.packing import Arrays, fact_arrays, matrix_arrays, pack

PIECE_BYTES = 2**20

_to_json = json.JSONEncoder(ensure_ascii=False).encode


class Documents:
    """Writes bulk items: an action line and a document line each."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus
        self._labels = [_quoted(name, i) for i, name in enumerate(corpus.info.classes)]
        # Each term is escaped once here, not once for each note that has it.
        self._terms = np.empty(len(corpus.vocabulary), object)
        self._terms[:] = [_quoted(term, i) for i, term in enumerate(corpus.vocabulary)]

    def of_corpus(self) -> Iterator[bytes]:
        """What is known of the corpus as a whole."""
        yield from _pieces("facts", fact_arrays(self._corpus))
        yield from _pieces("class-counts", matrix_arrays(self._corpus.class_counts))

    def of_block(self, number: int, block: Block) -> Iterator[bytes]:
        """A block's counts, and its notes. Only training notes' terms can be searched."""
        rows, counts = block
        yield from _pieces(f"counts-{number}", matrix_arrays(counts) | {"rows": rows})
        notes, starts = self._corpus.notes, counts.indptr.tolist()
        for i, (row, name) in enumerate(zip(rows.tolist(), notes.ids.take(rows), strict=True)):
            facts = _to_json(name).encode(), self._labels[notes.labels[row]]
            if notes.is_test[row]:
                yield b'{"index":{}}\n{"id":%b,"label":%b,"split":"test"}\n' % facts
            else:
                terms = b",".join(self._terms[counts.indices[starts[i] : starts[i + 1]]].tolist())
                line = b'{"index":{}}\n{"id":%b,"label":%b,"split":"train","terms":[%b]}\n'
                yield line % (*facts, terms)


def _quoted(word: str, number: int) -> bytes:
    return _to_json(keyword(word, number)).encode()


def _pieces(name: str, arrays: Arrays) -> Iterator[bytes]:
    packed = pack(arrays)
    starts = range(0, len(packed), PIECE_BYTES)
    for number, start in enumerate(starts):
        action = b'{"index":{"_id":"%b.%d"}}\n' % (name.encode(), number)
        data = b64encode(packed[start : start + PIECE_BYTES])
        yield action + b'{"pieces":%d,"data":"%b"}\n' % (len(starts), data)
