"""Dense layers in compiled code, so that playing needs no torch and takes one thread."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from bigtwo_agents.neural.matrices import LANES, multiply, multiply_sparse, padded
from bigtwo_env import BigTwoError
from bigtwo_env.compiling.jit import kernel

NO_OWNERS = np.zeros(0, np.int64)
_LINE = 64  # Bytes in a line of the cache. A vector that lies across two takes twice as long to load.
_SPARSE_FROM = 64  # Outputs. Most inputs of our wide layers are zero: features of one card, and what a ReLU has cut.


def new_matrix(rows: int, columns: int) -> np.ndarray:
    """Uninitialised, and starting on a line of the cache."""
    return aligned(rows * columns).reshape(rows, columns)


def aligned(size: int) -> np.ndarray:
    room = np.empty(size + _LINE // 4, np.float32)
    start = -room.__array_interface__["data"][0] % _LINE // 4
    return room[start : start + size]


class Dense:
    """A layer whose `weight` is (inputs, padded outputs). The spare columns of its results are zero."""

    def __init__(self, weight: np.ndarray, bias: np.ndarray, outputs: int) -> None:
        self.weight, self.bias, self.inputs, self.outputs = weight, bias, len(weight), outputs
        self._words = -(-self.inputs // 64) if self.inputs >= LANES and weight.shape[1] >= _SPARSE_FROM else 0

    @classmethod
    def of(cls, weight: np.ndarray, bias: np.ndarray | None = None) -> "Dense":
        """From torch's weight, which is (outputs, inputs)."""
        outputs, inputs = weight.shape
        both = new_matrix(inputs + 1, padded(outputs))
        both[:, outputs:] = 0
        both[:inputs, :outputs], both[inputs, :outputs] = weight.T, 0 if bias is None else bias
        return cls(both[:inputs], both[inputs:], outputs)

    def __call__(self, rows: np.ndarray, relu: bool) -> np.ndarray:
        return self.added_to(self.bias, NO_OWNERS, rows, relu)

    def added_to(self, starts: np.ndarray, owners: np.ndarray, rows: np.ndarray, relu: bool) -> np.ndarray:
        """With `starts[owners]` in place of the bias."""
        out, marks = new_matrix(len(rows), self.weight.shape[1]), np.empty((len(rows), self._words), np.int64)
        _apply(rows, self.weight, starts, owners, 0.0 if relu else -np.inf, out, marks)
        return out


class Layers:
    """Dense layers with a ReLU between each two, from the stored weights of a torch `Sequential`."""

    def __init__(self, weights: Mapping[str, np.ndarray]) -> None:
        numbers = sorted({int(name.partition(".")[0]) for name in weights})
        self._layers = [Dense.of(weights[f"{number}.weight"], weights[f"{number}.bias"]) for number in numbers]
        self.inputs, self.outputs = self._layers[0].inputs, self._layers[-1].outputs
        if any(first.outputs != second.inputs for first, second in pairwise(self._layers)):
            raise ValueError("the sizes of its layers do not match")

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        return self.padded(as_rows(rows, self.inputs))[:, : self.outputs]

    def padded(self, rows: np.ndarray) -> np.ndarray:
        for layer in self._layers:
            rows = layer(rows, relu=layer is not self._layers[-1])
        return rows


def as_rows(array: np.ndarray, size: int) -> np.ndarray:
    if array.shape[1:] != (size,):
        raise BigTwoError(f"the network takes rows of {size} features, but its encoder gave the shape {array.shape}")
    return np.require(array, np.float32, ["C", "W"])


@kernel
def _apply(
    rows: np.ndarray,
    weight: np.ndarray,
    starts: np.ndarray,
    owners: np.ndarray,
    floor: float,
    out: np.ndarray,
    marks: np.ndarray,
) -> None:
    if marks.shape[1]:
        multiply_sparse(rows, weight, starts, owners, floor, out, marks)
    else:
        multiply(rows, weight, starts, owners, floor, out)
