"""The results of the native module that are more than one array."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@dataclass(frozen=True, eq=False)
class Adjacency:
    """Every cell that touches each cell in each direction, in ascending order."""

    offsets: NDArray[np.uint64]
    """Where each list starts, at `cell * len(directions) + direction`, and where the last ends."""
    entries: NDArray[np.uint32]
    """All the lists, end to end."""
    directions: NDArray[np.int8]
    """The step of each direction along each axis: faces, then edges, then corners."""

    def __len__(self) -> int:
        """The number of cells."""
        return (len(self.offsets) - 1) // len(self.directions)

    def neighbors(self, cell: int, direction: int | None = None) -> NDArray[np.uint32]:
        """The rows that touch `cell` in one direction, or in each direction in turn."""
        width = len(self.directions)
        starts = self.offsets[:-1].reshape(-1, width)[cell]
        ends = self.offsets[1:].reshape(-1, width)[cell]
        first, last = (0, -1) if direction is None else (direction, direction)
        return self.entries[starts[first] : ends[last]]

    def to_array(self) -> NDArray[np.int64]:
        """A row `cell, direction, neighbor` for each contact."""
        lengths = np.diff(self.offsets).astype(np.int64)
        lists = np.repeat(np.arange(len(lengths), dtype=np.int64), lengths)
        return np.column_stack([*np.divmod(lists, len(self.directions)), self.entries])

    def to_scipy(self) -> csr_array[np.float64]:
        """A symmetric matrix that counts the directions in which two cells touch.

        The count is over 1 only where cells also meet across a periodic seam.
        """
        from scipy.sparse import csr_array

        fits = max(len(self.entries), len(self)) < 2**31
        index: np.dtype[np.signedinteger[Any]] = np.dtype("i4" if fits else "i8")
        columns = self.entries.astype(index)
        starts = self.offsets[:: len(self.directions)].astype(index)
        counts: NDArray[np.float64] = np.ones(len(columns))
        matrix = csr_array((counts, columns, starts), shape=(len(self), len(self)))
        matrix.sum_duplicates()
        return matrix


@dataclass(frozen=True)
class Imbalance:
    """Cells that touch a cell two or more levels coarser."""

    cells: int
    """How many there are."""
    fine: int
    """The first row that holds one."""
    coarse: int
    """The first row among those that it touches so."""


@dataclass(frozen=True)
class Report:
    """The levels, holes and imbalance of a valid mesh."""

    cells_per_level: tuple[int, ...]
    positions: int
    """The positions of the finest grid."""
    uncovered: int
    """How many of them lie in no cell."""
    face_imbalance: Imbalance | None
    corner_imbalance: Imbalance | None
    """Level jumps across edges and corners."""
