"""Where and how PyTorch computes."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from smtfb.parallel import usable_cores


def best_device() -> torch.device:
    """A CUDA or ROCm GPU if there is one. `CUDA_VISIBLE_DEVICES=` hides it."""
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


@contextmanager
def threads(jobs: int | None) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(jobs or usable_cores())
    try:
        yield
    finally:
        torch.set_num_threads(before)


@contextmanager
def learning(jobs: int | None) -> Iterator[None]:
    """Around a run, which seeds PyTorch's random numbers. The caller's are put back."""
    with threads(jobs), torch.random.fork_rng([torch.cuda.current_device()] if torch.cuda.is_available() else []):
        yield
