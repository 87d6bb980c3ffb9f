"""A corpus as the items of bulk requests."""

import json
from base64 import b64encode
from collections.abc import Iterator
from itertools import pairwise

from scipy import sparse

from sigterms.corpus.base import Block, Corpus
from sigterms.engines.server.layout import keyword
from sigterms.engines.server.packing import Arrays, fact_arrays, matrix_arrays, pack
from sigterms.reading.arrays import to_arrow
from sigterms.strings import Strings

PIECE_BYTES = 2**20

_to_json = json.JSONEncoder(ensure_ascii=False).encode


class Documents:
    """Writes bulk items: an action line and a document line each."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus
        self._labels = [_quoted(name, i).encode() for i, name in enumerate(corpus.info.classes)]
        # A term in every training note has a chi-square of NaN, which scrambles the server's queue
        # of terms. A query could ``exclude`` it, but would then take twice as long.
        searchable = corpus.class_counts.sum(axis=0) < (~corpus.notes.is_test).sum()
        # Each term is escaped once here, not once for each note that has it.
        self._terms = Strings.of(
            f"{_quoted(term, i)}," if searchable[i] else ""
            for i, term in enumerate(corpus.vocabulary)
        ).to_arrow()

    def of_corpus(self) -> Iterator[bytes]:
        """What is known of the corpus as a whole."""
        yield from _pieces("facts", fact_arrays(self._corpus))
        yield from _pieces("class-counts", matrix_arrays(self._corpus.class_counts))

    def of_block(self, number: int, block: Block) -> Iterator[bytes]:
        """A block's counts, and its notes. Only training notes' terms can be searched."""
        rows, counts = block
        yield from _pieces(f"counts-{number}", matrix_arrays(counts) | {"rows": rows})
        notes, lists = self._corpus.notes, self._term_lists(counts)
        for row, name, terms in zip(rows.tolist(), notes.ids.take(rows), lists, strict=True):
            facts = _to_json(name).encode(), self._labels[notes.labels[row]]
            if notes.is_test[row]:
                yield b'{"index":{}}\n{"id":%b,"label":%b,"split":"test"}\n' % facts
            else:
                line = b'{"index":{}}\n{"id":%b,"label":%b,"split":"train","terms":[%b]}\n'
                yield line % (*facts, terms)

    def _term_lists(self, counts: sparse.csr_array) -> Iterator[bytes]:
        """Each note's searchable terms, quoted and with commas between them."""
        terms = Strings.from_arrow(self._terms.take(to_arrow(counts.indices)))
        for start, end in pairwise(terms.offsets[counts.indptr].tolist()):
            yield terms.data[start:end].tobytes()[:-1]


def _quoted(word: str, number: int) -> str:
    return _to_json(keyword(word, number))


def _pieces(name: str, arrays: Arrays) -> Iterator[bytes]:
    packed = pack(arrays)
    starts = range(0, len(packed), PIECE_BYTES)
    for number, start in enumerate(starts):
        action = b'{"index":{"_id":"%b.%d"}}\n' % (name.encode(), number)
        data = b64encode(packed[start : start + PIECE_BYTES])
        yield action + b'{"pieces":%d,"data":"%b"}\n' % (len(starts), data)
