"""A large corpus without its rare phrases, which are most of its terms and are never chosen."""

from collections.abc import Iterable, Iterator

import numpy as np
from scipy import sparse

from sigterms.corpus.base import Corpus, CountBlock
from sigterms.parallel import ordered_map
from sigterms.strings import Strings

MANY_TERMS = 4_000_000
"""With fewer, the extra work on each pass over the notes would gain little."""
FEWEST_NOTES = 3


def without_rare_phrases(corpus: Corpus, min_doc_count: int, named: Iterable[str] = ()) -> Corpus:
    """The corpus without the phrases of one or two training notes, unless those could be chosen.

    Every word stays, since families add them up, and so do the ``named`` terms.
    """
    if len(corpus.vocabulary) < MANY_TERMS:
        return corpus
    import pyarrow.compute as pc

    from sigterms.reading.arrays import to_arrow, to_numpy

    kept = corpus.notes_with_term() >= min(min_doc_count, FEWEST_NOTES)
    kept |= ~to_numpy(pc.match_substring(corpus.vocabulary.to_arrow(), " "))
    kept[[place for term in named if (place := corpus.vocabulary.find(term)) is not None]] = True
    vocabulary = Strings.from_arrow(corpus.vocabulary.to_arrow().filter(to_arrow(kept)))
    return _NarrowCorpus(corpus, vocabulary, kept)


class _NarrowCorpus(Corpus):
    def __init__(self, whole: Corpus, vocabulary: Strings, kept: np.ndarray) -> None:
        self._whole, self.info, self.notes = whole, whole.info, whole.notes
        self.vocabulary, class_counts = vocabulary, whole.class_counts
        whole.release()
        self._columns = np.full(len(kept), -1, np.int32)
        self._columns[kept] = np.arange(len(vocabulary))
        self.class_counts = self._narrowed(class_counts)

    def blocks(self) -> Iterator[CountBlock]:
        return ordered_map(lambda block: (block[0], self._narrowed(block[1])), self._whole.blocks())

    def _narrowed(self, counts: sparse.csr_array) -> sparse.csr_array:
        columns = self._columns[counts.indices]
        entries = np.flatnonzero(columns >= 0)
        starts = np.searchsorted(entries, counts.indptr).astype(np.int32)
        arrays = counts.data[entries], columns[entries], starts
        return sparse.csr_array(arrays, (counts.shape[0], len(self.vocabulary)))
