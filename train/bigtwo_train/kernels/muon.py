"""Newton and Schulz's iteration in one kernel. `orthogonalised` defines it in torch, for other devices."""

import numpy as np

from bigtwo_agents.neural.dense import NO_OWNERS, new_matrix
from bigtwo_agents.neural.matrices import add_transposed_product, multiply, padded
from bigtwo_env.compiling.jit import inline, kernel


class Orthogonaliser:
    """Writes `source`, with its singular values brought near 1 and then scaled by `gain`, into `target`."""

    def __init__(self, source: np.ndarray, target: np.ndarray, gain: float) -> None:
        self._matrices, self._gain = (source, target), gain
        long, short = max(source.shape), padded(min(source.shape))
        self._room = tuple(new_matrix(rows, short) for rows in (long, long, short, short, 1))
        for matrix in self._room:
            matrix.fill(0)

    def __call__(self, coefficients: tuple[float, float, float], rounds: int) -> None:
        _orthogonalise(*self._matrices, self._gain, coefficients, rounds, self._room, NO_OWNERS)


@kernel
def _orthogonalise(
    source: np.ndarray,
    target: np.ndarray,
    gain: float,
    coefficients: tuple[float, float, float],
    rounds: int,
    room: tuple[np.ndarray, ...],
    no_owners: np.ndarray,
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
    for _ in range(rounds):
        _find_factor(tall, coefficients, gram, factor, zeros, no_owners)
        multiply(tall, factor, zeros, no_owners, -np.inf, spare)
        tall, spare = spare, tall
    for row in range(len(source)):
        for column in range(source.shape[1]):
            target[row, column] = np.float32(gain) * (tall[column, row] if wide else tall[row, column])


@inline
def _find_factor(
    tall: np.ndarray,
    coefficients: tuple[float, float, float],
    gram: np.ndarray,
    factor: np.ndarray,
    zeros: np.ndarray,
    no_owners: np.ndarray,
) -> None:
    """The polynomial of the Gram matrix that one round multiplies by."""
    second, third = np.float32(coefficients[1]), np.float32(coefficients[2])
    for row in range(len(gram)):
        for column in range(len(gram)):
            gram[row, column] = 0
    add_transposed_product(tall, tall, 0, len(tall), gram, len(gram))
    multiply(gram, gram, zeros, no_owners, -np.inf, factor)
    for row in range(len(gram)):
        for column in range(len(gram)):
            factor[row, column] = second * gram[row, column] + third * factor[row, column]
        factor[row, row] += coefficients[0]
