"""What the cluster samplers share: centroids keep their fractions, and sparse stays sparse."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from imblearn.base import BaseSampler
from scipy import sparse
from threadpoolctl import ThreadpoolController

Matrix = Any
"""Cases by features: a NumPy array, or a SciPy sparse matrix or array."""

CHUNK_CELLS = 2**19
"""How many distances are computed at a time. This many stay in a core's cache."""

THREAD_POOLS = ThreadpoolController()
"""Those of BLAS and OpenMP. Finding them takes milliseconds, so it is done once."""


class CentroidSampler(BaseSampler):
    """A sampler whose new cases are means of cases of one class."""

    def __init__(self, *, sampling_strategy: Any = "auto", random_state: Any = None) -> None:
        super().__init__(sampling_strategy=sampling_strategy)
        self.random_state = random_state

    def fit_resample(self, X: Any, y: Any, **params: Any) -> tuple[Any, Any]:
        """Return the cases that are kept, in their order, and then the centroids.

        ``X`` and ``y`` come back in the containers that they came in. Integer and boolean
        features come back as floats.
        """
        if isinstance(X, pd.DataFrame):  # The base class casts the result to the input's types.
            X = X.astype({name: _fractional(kind) for name, kind in X.dtypes.items()})
        return super().fit_resample(X, y, **params)


def _fractional(kind: Any) -> Any:
    if pd.api.types.is_float_dtype(kind):
        return kind
    return pd.SparseDtype(float, kind.fill_value) if isinstance(kind, pd.SparseDtype) else float


def cases_of(X: Matrix, rows: np.ndarray) -> Matrix:
    """Some rows in float64, dense where that is quicker to cluster and costs little memory."""
    if not sparse.issparse(X):
        return np.asarray(X[rows], np.float64, order="C")
    cases = sparse.csr_array(X, dtype=np.float64)[rows]
    return cases.toarray() if cases.nnz * 50 >= np.prod(cases.shape) else cases


def dense(matrix: Matrix) -> np.ndarray:
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def stack(parts: Sequence[Matrix]) -> Matrix:
    return sparse.vstack(parts, format="csr") if sparse.issparse(parts[0]) else np.vstack(parts)


def divide_rows(sums: Matrix, sizes: np.ndarray) -> Matrix:
    """Turn sums into means, in place. SciPy's own division rounds twice."""
    if sparse.issparse(sums):
        sums.data /= np.repeat(sizes, np.diff(sums.indptr))
    else:
        sums /= sizes[:, None]
    return sums


def chunks(rows: int, width: int) -> Iterable[slice]:
    """Runs of rows, each with about ``CHUNK_CELLS`` cells where a row has ``width``."""
    step = max(CHUNK_CELLS // max(width, 1), 64)
    return (slice(start, start + step) for start in range(0, rows, step))


def assemble(
    X: Matrix, y: np.ndarray, added: dict[Any, Matrix], replaced: dict[Any, Matrix]
) -> tuple[Matrix, np.ndarray]:
    """The cases with centroids ``added`` to some classes, and in place of others."""
    kept = np.flatnonzero(~np.isin(y, list(replaced))) if replaced else np.arange(len(y))
    new = added | replaced
    parts = [X[kept], *new.values()]
    labels = [y[kept], *(np.full(part.shape[0], label, y.dtype) for label, part in new.items())]
    kind = X.dtype if X.dtype.kind == "f" else np.float64
    if sparse.issparse(X):
        result = type(X)(stack([sparse.csr_array(part, dtype=kind) for part in parts]))
    else:
        result = np.vstack(parts, dtype=kind)
    return result, np.concatenate(labels)
