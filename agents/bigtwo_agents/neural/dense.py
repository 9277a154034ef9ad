"""Dense layers in compiled code, so that playing needs no torch and takes one thread."""

import threading
from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np

from bigtwo_agents.neural.matrices import matrix_at, multiply_sparse, padded
from bigtwo_env import BigTwoError
from bigtwo_env.compiling.jit import kernel

NO_OWNERS = np.zeros(0, np.int64)
_LINE = 64  # Bytes in a line of the cache. A vector that lies across two takes twice as long to load.
_CHUNK = 96  # So many rows go through all the layers at a time, and stay in the cache on the way.
Linear = tuple[np.ndarray, np.ndarray | None]  # torch's weight, which is (outputs, inputs), and the bias.


def aligned(size: int) -> np.ndarray:
    """Zeros that start on a line of the cache."""
    room = np.zeros(size + _LINE // 4, np.float32)
    start = -room.ctypes.data % _LINE // 4
    return room[start : start + size]


class _Room(threading.local):
    """A thread's working memory: for what passes between the layers, and for the marks of a sparse product."""

    widest = 0

    def at_least(self, widest: int) -> tuple[np.ndarray, np.ndarray]:
        if widest > self.widest:
            self.widest = widest
            self.arrays = aligned(2 * _CHUNK * widest), np.empty(_CHUNK * -(-widest // 64), np.int64)
        return self.arrays


_room = _Room()


class Layers:
    """Dense layers with a ReLU between each two.

    `weights` holds a matrix for each of `shapes`: a row for each input and one for the bias, by the padded outputs.
    """

    def __init__(self, weights: np.ndarray, shapes: Sequence[tuple[int, int]]) -> None:
        if any(outputs != inputs for (_, outputs), (inputs, _) in pairwise(shapes)):
            raise ValueError("the sizes of its layers do not match")
        self.inputs, self.outputs, self._weights = shapes[0][0], shapes[-1][1], weights
        self._shapes = np.array([(inputs, padded(outputs)) for inputs, outputs in shapes])
        self._widest = padded(int(self._shapes.max()))

    @classmethod
    def of(cls, linears: Sequence[Linear]) -> "Layers":
        matrices = []
        for weight, bias in linears:
            matrices.append(matrix := np.zeros((weight.shape[1] + 1, padded(len(weight))), np.float32))
            matrix[:-1, : len(weight)], matrix[-1, : len(weight)] = weight.T, 0 if bias is None else bias
        weights = aligned(sum(matrix.size for matrix in matrices))
        np.concatenate(matrices, axis=None, out=weights)
        return cls(weights, [weight.T.shape for weight, _ in linears])

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        return self.padded(as_rows(rows, self.inputs))[:, : self.outputs]

    def padded(self, rows: np.ndarray, starts: np.ndarray | None = None, owners: np.ndarray = NO_OWNERS) -> np.ndarray:
        """The results, with spare columns of zeros. `starts[owners]` takes the place of the first layer's bias."""
        out, (between, marks) = np.empty((len(rows), padded(self.outputs)), np.float32), _room.at_least(self._widest)
        starts = out if starts is None else starts  # Without owners it is never read.
        _apply(rows, self._weights, self._shapes, starts, owners, between, marks, out)
        return out


def linears_of(weights: Mapping[str, np.ndarray]) -> list[Linear]:
    """From the stored weights of a torch `Sequential`."""
    numbers = sorted({int(name.partition(".")[0]) for name in weights})
    return [(weights[f"{number}.weight"], weights[f"{number}.bias"]) for number in numbers]


def as_rows(array: np.ndarray, size: int) -> np.ndarray:
    if array.shape[1:] != (size,):
        raise BigTwoError(f"the network takes rows of {size} features, but its encoder gave the shape {array.shape}")
    return array if array.dtype == np.float32 and array.flags.carray else array.astype(np.float32, order="C")


@kernel
def _apply(
    rows: np.ndarray,
    weights: np.ndarray,
    shapes: np.ndarray,
    starts: np.ndarray,
    owners: np.ndarray,
    between: np.ndarray,
    marks: np.ndarray,
    out: np.ndarray,
) -> None:
    for top in range(0, len(rows), _CHUNK):
        given, at, own = rows[top : top + _CHUNK], 0, owners[top : top + _CHUNK]
        for layer in range(len(shapes)):
            inputs, columns, is_last = shapes[layer, 0], shapes[layer, 1], layer == len(shapes) - 1
            both = matrix_at(weights, (at, inputs + 1, columns))
            spare = matrix_at(between, ((layer & 1) * (len(between) // 2), len(given), columns))
            results, begin = out[top : top + _CHUNK] if is_last else spare, starts if len(own) else both[-1:]
            multiply_sparse(given, both[:-1], begin, own, -np.inf if is_last else 0.0, results, marks)
            given, at, own = results, at + both.size, own[:0]
