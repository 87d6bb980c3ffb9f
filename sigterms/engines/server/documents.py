"""A corpus as the items of bulk requests."""

import json
from base64 import b64encode
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from sigterms.corpus.base import Corpus, CountBlock
from sigterms.engines.serialising import Bundle, block_bundle, corpus_bundles
from sigterms.engines.server.layout import LONGEST_KEYWORD, keyword
from sigterms.engines.server.packing import pack
from sigterms.reading.arrays import to_arrow, to_numpy
from sigterms.strings import Strings

PIECE_BYTES = 700_000
"""In Base64, just under the 1 MB to which proxies often limit a request."""

_to_json = json.JSONEncoder(ensure_ascii=False).encode


class Documents:
    """Writes bulk items: an action line and a document line each."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus, self._terms = corpus, corpus.vocabulary.to_arrow()
        self._labels = [_quoted(name, i).encode() for i, name in enumerate(corpus.info.classes)]
        # A term in every training note has a chi-square of NaN, which scrambles the server's queue
        # of terms. A query could ``exclude`` it, but would then take twice as long.
        self._is_searchable = corpus.class_counts.sum(axis=0) < (~corpus.notes.is_test).sum()
        # Few terms need more than quotes around them, and only those become Python strings.
        self._is_odd = np.diff(corpus.vocabulary.offsets) > LONGEST_KEYWORD
        self._is_odd |= to_numpy(pc.match_substring_regex(self._terms, r'^#|["\\\x00-\x1f]'))

    def of_corpus(self) -> Iterator[bytes]:
        """What is known of the corpus as a whole."""
        for bundle in corpus_bundles(self._corpus):
            yield from _pieces(bundle)

    def of_block(self, number: int, block: CountBlock) -> Iterator[bytes]:
        """A block's counts, and its notes. Only training notes' terms can be searched."""
        rows, counts = block
        yield from _pieces(block_bundle(number, block))
        notes, lists = self._corpus.notes, self._term_lists(counts)
        for row, name, terms in zip(rows.tolist(), notes.ids.take(rows), lists, strict=True):
            facts = _to_json(name).encode(), self._labels[notes.labels[row]]
            if notes.is_test[row]:
                yield b'{"index":{}}\n{"id":%b,"label":%b,"split":"test"}\n' % facts
            else:
                line = b'{"index":{}}\n{"id":%b,"label":%b,"split":"train","terms":[%b]}\n'
                yield line % (*facts, b'"%b"' % terms if terms else b"")

    def _term_lists(self, counts: sparse.csr_array) -> list[bytes]:
        """Each note's searchable terms as JSON strings, less the first quote and the last."""
        kept = np.flatnonzero(self._is_searchable[counts.indices])
        columns, starts = counts.indices[kept], np.searchsorted(kept, counts.indptr)
        terms, is_odd = self._terms.take(to_arrow(columns)), self._is_odd[columns]
        if odd := columns[is_odd].tolist():
            escaped = Strings.of(_quoted(self._corpus.vocabulary[i], i)[1:-1] for i in odd)
            terms = pc.replace_with_mask(terms, to_arrow(is_odd), escaped.to_arrow())
        lists = pa.LargeListArray.from_arrays(to_arrow(starts), terms)
        joined = pc.binary_join(lists, Strings.of(['","']).to_arrow()[0])
        return joined.cast(pa.large_binary()).to_pylist()


def _quoted(word: str, number: int) -> str:
    return _to_json(keyword(word, number))


def _pieces(bundle: Bundle) -> Iterator[bytes]:
    name, packed = bundle[0], memoryview(pack(bundle[1]))
    starts = range(0, len(packed), PIECE_BYTES)
    for number, start in enumerate(starts):
        action = b'{"index":{"_id":"%b.%d"}}\n' % (name.encode(), number)
        data = b64encode(packed[start : start + PIECE_BYTES])
        yield action + b'{"pieces":%d,"data":"%b"}\n' % (len(starts), data)
