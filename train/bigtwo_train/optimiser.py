"""Adam, with Muon's orthogonalised steps for the weight matrices, on the run's schedule.

torch's own Muon works in bfloat16, which most CPUs multiply far more slowly than float32.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from bigtwo_env.threads import side_by_side
from bigtwo_train.config import Config

_MOMENTUM, _SQUARES = 0.9, 0.99
_NEWTON_SCHULZ, _ROUNDS = (3.4445, -4.775, 2.0315), 4  # Keller Jordan's coefficients.
_NARROWEST_MATRIX = 9


class Optimiser(nn.Module):
    """A module, so that its state is saved like weights."""

    momentum: Tensor
    squares: Tensor
    count: Tensor

    def __init__(self, networks: nn.Module, config: Config) -> None:
        super().__init__()
        self._config = config
        self.weights = [weight for weight in networks.parameters() if weight.requires_grad]
        flat = torch.cat([weight.detach().reshape(-1) for weight in self.weights])
        self.register_buffer("momentum", torch.zeros_like(flat))
        self.register_buffer("squares", torch.zeros_like(flat))
        self.register_buffer("count", torch.tensor(0))
        largest_first = sorted(range(len(self.weights)), key=lambda place: -self.weights[place].numel())
        self._shares = [largest_first[thread :: config.threads] for thread in range(config.threads)]

    def rate(self, progress: float) -> float:
        return self._config.learning_rate * min(1 - progress, (progress + 1e-3) / (self._config.warmup + 1e-3))

    def step(self, gradient: Tensor, progress: float) -> None:
        self.count += 1
        self.momentum.lerp_(gradient, 1 - _MOMENTUM)
        self.squares.lerp_(gradient.square(), 1 - _SQUARES)
        sizes = [weight.numel() for weight in self.weights]
        parts = [flat.split(sizes) for flat in (gradient, self.momentum, self.squares)]

        def move(places: Sequence[int]) -> None:
            for place in places:
                weight = self.weights[place].detach()
                weight.sub_(
                    self._direction(*(part[place].view_as(weight) for part in parts)), alpha=self.rate(progress)
                )

        side_by_side(move, self._shares)

    def _direction(self, gradient: Tensor, momentum: Tensor, squares: Tensor) -> Tensor:
        if self._config.muon_gain and gradient.dim() == 2 and min(gradient.shape) >= _NARROWEST_MATRIX:
            size = self._config.muon_gain * max(gradient.shape) ** 0.5
            return _orthogonalised(gradient.lerp(momentum, _MOMENTUM)).mul_(size)
        count = int(self.count)
        unbiasing = (1 - _SQUARES**count) ** 0.5 / (1 - _MOMENTUM**count)
        return (momentum / squares.sqrt().add_(1e-8)).mul_(unbiasing)


def _orthogonalised(matrix: Tensor) -> Tensor:
    """Brings all singular values near 1."""
    first, second, third = _NEWTON_SCHULZ
    tall = len(matrix) > matrix.shape[1]
    wide = (matrix.T if tall else matrix) / (matrix.norm() + 1e-12)
    for _ in range(_ROUNDS):
        gram = wide @ wide.T
        wide = torch.addmm(wide, torch.addmm(gram, gram, gram, beta=second, alpha=third), wide, beta=first)
    return wide.T if tall else wide
