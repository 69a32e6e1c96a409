"""Steps of Adam on a network, and its parameters as the training loop keeps them."""

import copy
from collections.abc import Mapping
from typing import Any, TypeAlias

import torch
from numpy.typing import NDArray
from torch import Tensor

from smtfb.errors import InputError
from smtfb.learning.loop import State
from smtfb.neural.network import Network

Parameters: TypeAlias = dict[str, NDArray[Any]]

RECENCY = 3
"""In the mean of the parameters, step t counts about t to this power (Shamir and Zhang 2013)."""


def parameters_of(network: Network) -> Parameters:
    return {name: _array(value) for name, value in network.named_parameters()}


def with_parameters(network: Network, parameters: Mapping[str, NDArray[Any]]) -> Network:
    """A copy in single precision, ready to decode."""
    # The options hold caches and locks, and never change.
    other = copy.deepcopy(network, {id(network.options): network.options}).float().eval()
    other.load_state_dict({name: torch.from_numpy(value) for name, value in parameters.items()})
    return other.to(network.cues.device)  # This also puts cuDNN's weights side by side again.


class Optimizer:
    def __init__(self, network: Network, rate: float, *, average: bool, clip: float) -> None:
        """A gradient is cut down to the length `clip`."""
        if rate > 1:
            raise InputError(f"a neural parser's --learning-rate is Adam's, such as 0.001, and at most 1; not {rate:g}")
        self.network, self.steps, self._rate, self._clip = network, 0, rate, clip
        self._named = dict(network.named_parameters())
        self._adam = torch.optim.Adam(network.parameters(), rate, (0.9, 0.99), maximize=True, fused=True)
        self._means = {name: value.detach().clone() for name, value in self._named.items() if average}

    def ascend(self, objective: Tensor, share: float = 1) -> None:
        """One step, at this share of the rate."""
        self._adam.zero_grad()
        objective.backward()  # type: ignore[no-untyped-call]
        torch.nn.utils.clip_grad_norm_(self._named.values(), self._clip, foreach=True)
        self._adam.param_groups[0]["lr"] = share * self._rate
        self._adam.step()
        self.steps += 1
        for name, mean in self._means.items():
            mean.lerp_(self._named[name].detach(), (RECENCY + 1) / (self.steps + RECENCY))

    def weights(self) -> Parameters:
        return {name: _array(value) for name, value in (self._means or self._named).items()}

    def state(self) -> State:
        return State(self.steps, {name: _array(value) for name, value in self._tensors().items()})

    def restore(self, state: State) -> None:
        self.steps = state.plain
        for name, value in self._named.items():
            stored = {key.rpartition(":")[2]: key for key in state.arrays if key.startswith(f"adam:{name}:")}
            if stored:
                self._adam.state[value] = {
                    k: torch.tensor(state.arrays[key], device=value.device) for k, key in stored.items()
                }
        for name, tensor in self._tensors().items():
            tensor.detach().copy_(torch.from_numpy(state.arrays[name]))

    def _tensors(self) -> dict[str, Tensor]:
        tensors: dict[str, Tensor] = {**self._named, **{f"mean:{name}": mean for name, mean in self._means.items()}}
        for name, value in self._named.items():
            tensors |= {f"adam:{name}:{key}": moment for key, moment in self._adam.state.get(value, {}).items()}
        return tensors


def _array(tensor: Tensor) -> NDArray[Any]:
    return tensor.detach().to("cpu", torch.float32, copy=True).numpy()
