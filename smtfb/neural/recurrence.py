"""A GRU over rows without padding.

On a CPU, PyTorch's own runs every sequence to the longest one's end, and its gradient adds to the weights' at every
step. This one does neither, and is tested to give the same values and gradients.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from smtfb.neural.grid import Grid


def run_gru(cell: nn.GRU, grid: Grid, rows: Tensor, start: Tensor | None = None) -> Tensor:
    """The state after each row. A question's rows are read in the order of their cells, from its state in `start`."""
    steps, lengths = grid.cells % grid.shape[1], torch.bincount(grid.owners, minlength=grid.shape[0])
    longest_first = lengths.argsort(descending=True, stable=True)
    # In this order a step's rows stand together, and continue the first rows of the step before.
    order = (steps * grid.shape[0] + longest_first.argsort()[grid.owners]).argsort()
    start = rows.new_zeros(len(lengths), cell.hidden_size) if start is None else start.index_select(0, longest_first)
    gates = functional.linear(rows.index_select(0, order), cell.weight_ih_l0, cell.bias_ih_l0)  # type: ignore[arg-type]
    sizes = torch.bincount(steps).tolist()
    states: Tensor = _Recurrence.apply(gates, start, cell.weight_hh_l0, cell.bias_hh_l0, sizes)  # type: ignore[no-untyped-call]
    return states.index_select(0, order.argsort())


class _Recurrence(torch.autograd.Function):
    """Gates stand side by side, as in `nn.GRU`: reset, keep, new."""

    @staticmethod
    def forward(
        context: Any, from_input: Tensor, state: Tensor, weight: Tensor, bias: Tensor, sizes: list[int]
    ) -> Tensor:
        hidden, transposed = state.shape[1], weight.T.contiguous()
        from_state, gates = torch.empty_like(from_input), from_input.clone()
        before, after = from_input.new_empty(2, len(from_input), hidden).unbind()
        parts = [from_state, *torch.split(from_state, 2 * hidden, 1), gates[:, : 2 * hidden], *gates.chunk(3, 1)]
        steps = zip(*(torch.split(part, sizes) for part in (*parts, before, after)), strict=True)
        for whole, for_switches, for_new, switches, reset, keep, new, old, out in steps:
            torch.addmm(bias, old.copy_(state[: len(old)]), transposed, out=whole)
            switches.add_(for_switches).sigmoid_()
            state = torch.lerp(new.addcmul_(reset, for_new).tanh_(), old, keep, out=out)
        context.save_for_backward(gates, from_state[:, 2 * hidden :], before, weight)
        context.sizes = sizes
        return after

    @staticmethod
    def backward(context: Any, *given: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor, None]:
        gates, for_new, before, weight = context.saved_tensors
        reset, keep, new = gates.chunk(3, 1)
        # How a row's state moves with the sum inside each of its gates, and with the state's share of that sum.
        by_new = (1 - keep) * (1 - new * new)
        by_reset, by_keep = by_new * for_new * reset * (1 - reset), (before - new) * keep * (1 - keep)
        of_state = torch.stack([by_reset, by_keep, by_new * reset], 1)
        slopes, carried = given[0].clone(), before[:0]
        steps = zip(*(part.split(context.sizes) for part in (slopes, of_state, keep)), strict=True)
        for slope, of_step, kept in reversed(list(steps)):
            slope[: len(carried)] += carried
            carried = (slope * kept).addmm_(of_step.mul_(slope[:, None]).flatten(1), weight)
        of_input = torch.cat([of_state[:, :2].flatten(1), by_new * slopes], 1)
        return of_input, carried, of_state.flatten(1).T @ before, of_state.flatten(1).sum(0), None
