"""Adam, with Muon's orthogonalised steps for the weight matrices, on the run's schedule.

torch's own Muon works in bfloat16, which most CPUs multiply far more slowly than float32.
"""

import torch
from torch import Tensor, nn

from bigtwo_env.support.threads import side_by_side
from bigtwo_train.kernels.muon import orthogonaliser
from bigtwo_train.settings.config import Config

_SQUARES = 0.99
_NARROWEST = 9
# The state of a weight that gets no gradient would decay into subnormal numbers, which are very slow on Intel's CPUs.
_NEGLIGIBLE = 1e-12
_WORTH_THREADS = 20_000  # Weights.


class Optimiser(nn.Module):
    """A module, so that its state is saved like weights."""

    momentum: Tensor
    squares: Tensor

    def __init__(self, networks: nn.Module, config: Config, extended_at: float = 0.0) -> None:
        super().__init__()
        self._config, self._extended_at = config, extended_at
        self.weights = [weight for weight in networks.parameters() if weight.requires_grad]
        flat = torch.cat([weight.detach().reshape(-1) for weight in self.weights])
        self.register_buffer("momentum", torch.zeros_like(flat))
        self.register_buffer("squares", torch.zeros_like(flat))
        self.count = 0  # Not a buffer, since reading one would wait for the device.
        # Steps are worked out on flat vectors, since many small operations cost more than their arithmetic.
        self._direction, self._ahead = torch.zeros_like(flat), torch.zeros_like(flat)
        self._directions = self._shaped(self._direction)
        pairs = zip(self._shaped(self._ahead), self._directions, strict=True)
        matrices = [
            pair for pair in pairs if config.muon_gain and pair[0].dim() == 2 and min(pair[0].shape) >= _NARROWEST
        ]
        on_cpu = flat.device.type == "cpu" and flat.dtype == torch.float32
        self._shares = [
            [orthogonaliser(*pair, config.muon_gain, on_cpu) for pair in share]
            for share in _shared_out(matrices, config.threads if on_cpu and len(flat) > _WORTH_THREADS else 1)
        ]

    def rate(self, progress: float) -> float:
        """An extended run warms up again, to the rate that a run of its whole length would have by then."""
        config, start = self._config, self._extended_at
        risen = (share_since(start, progress) + 1e-3) / (config.warmup + 1e-3)
        return config.learning_rate * min(1 - progress, risen * (1 - start))

    @torch.no_grad()
    def step(self, gradient: Tensor, progress: float) -> None:
        self.count = count = self.count + 1
        momentum = self._config.momentum
        self.momentum.lerp_(gradient, 1 - momentum)
        self.squares.lerp_(gradient.square(), 1 - _SQUARES)
        if gradient.is_cpu:
            torch.hardshrink(self.momentum, _NEGLIGIBLE, out=self.momentum)
            torch.hardshrink(self.squares, _NEGLIGIBLE**2, out=self.squares)
        unbiasing = (1 - _SQUARES**count) ** 0.5 / (1 - momentum**count)
        torch.div(self.momentum, self.squares.sqrt().add_(1e-8), out=self._direction).mul_(unbiasing)
        torch.lerp(gradient, self.momentum, momentum, out=self._ahead)
        side_by_side(lambda share: [step() for step in share], self._shares)
        torch._foreach_mul_([*self.weights], 1 - self.rate(progress) * self._config.weight_decay)
        torch._foreach_sub_([*self.weights], self._directions, alpha=self.rate(progress))

    def _shaped(self, flat: Tensor) -> list[Tensor]:
        parts = flat.split([weight.numel() for weight in self.weights])
        return [part.view_as(weight) for part, weight in zip(parts, self.weights, strict=True)]


def share_since(start: float, progress: float) -> float:
    """How much is spent of the budget that was left at `start`."""
    return max(0.0, progress - start) / (1 - start)


def _shared_out(matrices: list[tuple[Tensor, Tensor]], threads: int) -> list[list[tuple[Tensor, Tensor]]]:
    """The dearest first, each to the thread that has least to do."""
    shares: list[list[tuple[Tensor, Tensor]]] = [[] for _ in range(max(1, min(threads, len(matrices))))]
    for pair in sorted(matrices, key=_cost, reverse=True):
        min(shares, key=lambda share: sum(map(_cost, share))).append(pair)
    return shares


def _cost(pair: tuple[Tensor, Tensor]) -> int:
    short, long = sorted(pair[0].shape)
    return short * short * (2 * long + short)
