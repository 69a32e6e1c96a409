"""Rows of which each question has its own number, such as its tokens or its prefixes.

Most layers read the rows as one matrix, which has no padding. Only products with a question's own vectors need a grid.
"""

from typing import NamedTuple

import torch
from torch import Tensor


class Grid(NamedTuple):
    owners: Tensor
    """Each row's question, in ascending order."""
    cells: Tensor
    shape: tuple[int, int]
    """Questions, and the most rows of one, but at least 1."""

    @classmethod
    def of(cls, counts: Tensor) -> "Grid":
        width = max(1, int(counts.max()))
        cells = (torch.arange(width, device=counts.device) < counts[:, None]).flatten().nonzero()[:, 0]
        return cls(cells // width, cells, (len(counts), width))

    def spread(self, rows: Tensor) -> Tensor:
        """Empty cells hold zeros."""
        empty = rows.new_zeros(self.shape[0] * self.shape[1], *rows.shape[1:])
        return empty.index_copy_(0, self.cells, rows).view(*self.shape, *rows.shape[1:])

    def collect(self, grid: Tensor) -> Tensor:
        return grid.flatten(0, 1).index_select(0, self.cells)


def pick(grid: Tensor, owners: Tensor, places: Tensor) -> Tensor:
    """`grid[owners, places]`, whose own gradient is several times slower."""
    return grid.flatten(0, 1).index_select(0, owners * grid.shape[1] + places)
