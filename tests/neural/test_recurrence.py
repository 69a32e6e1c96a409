import pytest

torch = pytest.importorskip("torch")

from smtfb.neural.grid import Grid  # noqa: E402
from smtfb.neural.recurrence import run_gru  # noqa: E402


def test_values_and_gradients_equal_those_of_pytorch():
    torch.manual_seed(1)
    cell, lengths = torch.nn.GRU(3, 5).double(), [2, 6, 1, 6, 4]
    rows, start, weights = (torch.randn(*shape).double().requires_grad_() for shape in ((19, 3), (5, 5), (19, 5)))
    ours = run_gru(cell, Grid.of(torch.tensor(lengths)), rows, start)
    theirs = torch.cat([cell(part, state[None])[0] for part, state in zip(rows.split(lengths), start, strict=True)])
    torch.testing.assert_close(ours, theirs)
    inputs = [rows, start, *cell.parameters()]
    torch.testing.assert_close(*(torch.autograd.grad((states * weights).sum(), inputs) for states in (ours, theirs)))
