"""Newton and Schulz's iteration: `orthogonalised` defines it in torch, and one kernel does the same on a CPU."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch import Tensor

from bigtwo_agents.neural.dense import NO_OWNERS, aligned
from bigtwo_agents.neural.matrices import add_transposed_product, multiply, padded
from bigtwo_env.compiling.jit import inline, kernel
from bigtwo_train.kernels.layers import clear

_FIRST, _SECOND, _THIRD = 3.4445, -4.775, 2.0315  # Keller Jordan's coefficients.
_ROUNDS = 4


def orthogonalised(matrix: Tensor) -> Tensor:
    """Brings all singular values near 1."""
    tall = len(matrix) > matrix.shape[1]
    wide = (matrix.T if tall else matrix) / (matrix.norm() + 1e-12)
    for _ in range(_ROUNDS):
        gram = wide @ wide.T
        wide = torch.addmm(wide, torch.addmm(gram, gram, gram, beta=_SECOND, alpha=_THIRD), wide, beta=_FIRST)
    return wide.T if tall else wide


def orthogonaliser(source: Tensor, target: Tensor, gain: float, on_cpu: bool) -> Callable[[], object]:
    """A call that writes `source`, orthogonalised and scaled by `gain` and its longer side's root, into `target`."""
    long, short = max(source.shape), padded(min(source.shape))
    gain *= long**0.5
    if not on_cpu:
        return lambda: torch.mul(orthogonalised(source), gain, out=target)
    room = tuple(aligned(rows * short).reshape(rows, short) for rows in (long, long, short, short, 1))
    return partial(_orthogonalise, source.numpy(), target.numpy(), gain, room, NO_OWNERS)


@kernel
def _orthogonalise(
    source: np.ndarray, target: np.ndarray, gain: float, room: tuple[np.ndarray, ...], no_owners: np.ndarray
) -> None:
    tall, spare, gram, factor, zeros = room
    wide, squares = len(source) <= source.shape[1], 0.0
    for row in range(len(source)):
        for column in range(source.shape[1]):
            squares += source[row, column] * source[row, column]
    scale = np.float32(1 / (np.sqrt(squares) + 1e-12))
    for row in range(len(tall)):
        for column in range(min(len(source), source.shape[1])):
            tall[row, column] = scale * (source[column, row] if wide else source[row, column])
    for _ in range(_ROUNDS):
        clear(gram)
        add_transposed_product(tall, tall, gram)
        multiply(gram, gram, zeros, no_owners, -np.inf, factor)
        _finish_factor(gram, factor)
        multiply(tall, factor, zeros, no_owners, -np.inf, spare)
        tall, spare = spare, tall
    for row in range(len(source)):
        for column in range(source.shape[1]):
            target[row, column] = np.float32(gain) * (tall[column, row] if wide else tall[row, column])


@inline
def _finish_factor(gram: np.ndarray, factor: np.ndarray) -> None:
    """Turns the Gram matrix's square into the polynomial that one round multiplies by."""
    for row in range(len(gram)):
        for column in range(len(gram)):
            factor[row, column] = np.float32(_SECOND) * gram[row, column] + np.float32(_THIRD) * factor[row, column]
        factor[row, row] += _FIRST
