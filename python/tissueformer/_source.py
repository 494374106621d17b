"""Shows an AnnData object to the library, lending it the matrix's memory."""

import json
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse
from anndata import AnnData
from numpy.typing import NDArray

from ._columns import Column, from_pandas

Table = list[tuple[str, Column]]


def _table(frame: Any) -> Table:
    return [(str(name), from_pandas(column)) for name, column in frame.items()]


def _native(array: NDArray[Any]) -> NDArray[Any]:
    kind = np.float32 if array.dtype == np.float16 else array.dtype.newbyteorder("=")
    return np.ascontiguousarray(array, dtype=kind)


def _plain(entry: Any) -> Any:
    if isinstance(entry, Mapping):
        return {str(key): _plain(value) for key, value in entry.items()}
    if isinstance(entry, np.ndarray | np.generic):
        return _plain(entry.tolist()) if entry.ndim <= 1 else None
    if isinstance(entry, list | tuple):
        return [_plain(item) for item in entry]
    is_number = isinstance(entry, int | float) and math.isfinite(entry)
    return entry if is_number or isinstance(entry, str) else None


class AnnDataSource:
    """The methods are those of the library's ``Source``."""

    def __init__(self, adata: AnnData, name: str) -> None:
        self._adata = adata
        self.name = str(adata.filename) if adata.isbacked else name
        self.row_count = adata.n_obs

    def row_names(self) -> list[str]:
        return [str(name) for name in self._adata.obs_names.tolist()]

    def matrix_keys(self) -> list[str]:
        own = ["X"] if self._adata.isbacked or self._adata.X is not None else []
        if self._adata.raw is not None:
            own.append("raw")
        layers = [key for key in self._adata.layers if key is not None]
        return own + [f"layers/{key}" if key in own else key for key in layers]

    def _is_raw(self, key: str) -> bool:
        return key == "raw" and self._adata.raw is not None

    def matrix(
        self, key: str, rows: NDArray[np.int64]
    ) -> tuple[bool, str, tuple[int, int], list[NDArray[Any]]]:
        """Whether it is the whole matrix or only these rows, then its layout, shape and arrays."""
        if self._is_raw(key):
            matrix = self._adata.raw.X
        else:
            matrix = (
                self._adata.X if key == "X" else self._adata.layers[key.removeprefix("layers/")]
            )
        in_memory = isinstance(matrix, np.ndarray) or scipy.sparse.issparse(matrix)
        if not in_memory:
            is_run = len(rows) > 0 and rows[-1] - rows[0] + 1 == len(rows)
            matrix = matrix[int(rows[0]) : int(rows[-1]) + 1] if is_run else matrix[rows]
            matrix = matrix.compute() if hasattr(matrix, "compute") else matrix
        if scipy.sparse.issparse(matrix):
            matrix = matrix if matrix.format == "csc" else matrix.tocsr()
            layout, arrays = matrix.format, [matrix.indptr, matrix.indices, matrix.data]
        else:
            layout = "F" if np.isfortran(matrix) else "C"
            arrays = [np.asarray(matrix).ravel(order="A")]
        return in_memory, layout, matrix.shape, [_native(array) for array in arrays]

    def genes(self, key: str) -> Table:
        var = self._adata.raw.var if self._is_raw(key) else self._adata.var
        return [("_index", from_pandas(var.index.astype(str))), *_table(var)]

    def obs_keys(self) -> list[str]:
        return [key for key in self._adata.obs.columns if isinstance(key, str)]

    def obs(self, key: str) -> Column:
        return from_pandas(self._adata.obs[key])

    def obsm_keys(self) -> list[str]:
        return list(self._adata.obsm)

    def obsm(self, key: str) -> Table:
        entry = self._adata.obsm[key]
        is_table = isinstance(entry, pd.DataFrame | np.ndarray) and entry.ndim == 2
        return _table(pd.DataFrame(entry, copy=False)) if is_table else []

    def uns(self, key: str) -> str:
        return json.dumps(_plain(self._adata.uns.get(key)))
