"""The gradient of a loss of which the kernels take PPO's own terms, and torch any others."""

from collections.abc import Mapping, Sequence
from itertools import accumulate

import torch
from torch import Tensor

from bigtwo_train.kernels.ppo import Coefs, PPOKernels
from bigtwo_train.rollouts.minibatches import Minibatch


class MixedGradient:
    """The kernels' weights are the first of `weights`."""

    def __init__(self, kernels: PPOKernels, minibatch: Minibatch, weights: Sequence[Tensor]) -> None:
        self._kernels, self._minibatch, self._weights = kernels, minibatch, weights
        self._log_probs: list[Tensor] = []
        self._parts: list[tuple[int, Tensor]] = []  # Each with its weight's end in the flat gradient.
        self._pull: Tensor | None = None
        self._terms: dict[str, Tensor | float] = {}

    def log_probs(self) -> Tensor:
        """For terms to be computed from."""
        decisions = (self._minibatch.unfiltered or self._minibatch).decisions
        self._log_probs = [self._kernels.forward(decisions, len(self._minibatch.returns)).requires_grad_()]
        self._pull = torch.zeros(len(decisions.actions))
        return self._log_probs[0]

    def add(self, terms: Mapping[str, Tensor]) -> None:
        self._terms |= {name: float(torch.as_tensor(term).detach()) for name, term in terms.items()}
        if live := [term for term in terms.values() if torch.is_tensor(term) and term.requires_grad]:
            parts = torch.autograd.grad(sum(live[1:], live[0]), [*self._weights, *self._log_probs], allow_unused=True)
            ends = accumulate(weight.numel() for weight in self._weights)
            self._parts += [(end, part.reshape(-1)) for end, part in zip(ends, parts, strict=False) if part is not None]
            if self._log_probs and parts[-1] is not None:
                self._pull = parts[-1]

    def total(self, coefs: Coefs) -> tuple[Tensor, dict[str, Tensor | float]]:
        """Flat, with the figures of all terms."""
        gradient, figures = self._kernels.gradient(self._minibatch, coefs, self._pull)
        if others := sum(weight.numel() for weight in self._weights) - len(gradient):
            gradient = torch.cat([gradient, torch.zeros(others)])
        for end, part in self._parts:
            gradient[end - len(part) : end] += part
        return gradient, {**figures, **self._terms}
