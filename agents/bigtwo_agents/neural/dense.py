"""Dense layers in compiled code, so that playing needs no torch and takes one thread.

A row's result depends on that row alone, never on what shares its batch.
"""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from bigtwo_env import BigTwoError
from bigtwo_env.engine.jit import inline, kernel

# The sums for a tile of the result stay in registers: 12 of AVX2's 16. LLVM fits the vectors to any other CPU.
TILE_ROWS, TILE_COLUMNS = 6, 16
_FLOAT_BYTES = 4
_NO_ROWS = np.zeros(0, np.int64)


class Dense:
    """A layer, from torch's weight of shape (outputs, inputs). Its results have spare columns, which are zero."""

    def __init__(self, weight: np.ndarray, bias: np.ndarray | None = None) -> None:
        self.outputs, self.inputs = weight.shape
        columns = -(-self.outputs // TILE_COLUMNS) * TILE_COLUMNS
        self._weight, self._bias = np.zeros((self.inputs, columns), np.float32), np.zeros((1, columns), np.float32)
        self._weight[:, : self.outputs] = weight.T
        self._bias[0, : self.outputs] = 0 if bias is None else bias

    def __call__(self, rows: np.ndarray, relu: bool) -> np.ndarray:
        return self.added_to(self._bias, _NO_ROWS, rows, relu)

    def added_to(self, starts: np.ndarray, owners: np.ndarray, rows: np.ndarray, relu: bool) -> np.ndarray:
        """With `starts[owners]` in place of the bias."""
        out = np.empty((len(rows), self._weight.shape[1]), np.float32)
        _apply(rows, self._weight, starts, owners, np.float32(0 if relu else -np.inf), out)
        return out


class Layers:
    """Dense layers with a ReLU between each two, from the stored weights of a torch `Sequential`."""

    def __init__(self, weights: Mapping[str, np.ndarray]) -> None:
        numbers = sorted({int(name.partition(".")[0]) for name in weights})
        self._layers = [Dense(weights[f"{number}.weight"], weights[f"{number}.bias"]) for number in numbers]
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
    rows: np.ndarray, weight: np.ndarray, starts: np.ndarray, owners: np.ndarray, floor: np.float32, out: np.ndarray
) -> None:
    for top in range(0, len(rows), TILE_ROWS):
        own = _tile_rows(top, len(rows) - 1)
        begin = _owners_of(owners, own) if len(owners) else _tile_rows(0, 0)
        for left in range(0, weight.shape[1], TILE_COLUMNS):
            _tile(rows, weight, starts, out, own, begin, left, floor)


@inline
def _tile_rows(top: int, last: int) -> tuple[int, ...]:
    """A short tile does its last row several times over."""
    return top, min(top + 1, last), min(top + 2, last), min(top + 3, last), min(top + 4, last), min(top + 5, last)


@inline
def _owners_of(owners: np.ndarray, rows: tuple[int, ...]) -> tuple[int, ...]:
    return owners[rows[0]], owners[rows[1]], owners[rows[2]], owners[rows[3]], owners[rows[4]], owners[rows[5]]


def _build_tile(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """In the 16 columns from `left`: out[own] = maximum(floor, starts[begin] + rows[own] @ weight)."""
    rows, weight, starts, out = (
        context.make_array(kind)(context, builder, value)
        for kind, value in zip(signature.args, values[:4], strict=False)
    )
    own, begin = (cgutils.unpack_tuple(builder, value) for value in values[4:6])
    left, floor = values[6:]
    vector = ir.VectorType(ir.FloatType(), TILE_COLUMNS)
    multiply_add = cgutils.get_or_insert_function(
        builder.module, ir.FunctionType(vector, [vector] * 3), f"llvm.fmuladd.v{TILE_COLUMNS}f32"
    )

    def cell(matrix: Any, row: Any, column: Any) -> Any:
        return builder.gep(matrix.data, [builder.add(builder.mul(row, builder.extract_value(matrix.shape, 1)), column)])

    def stretch(matrix: Any, row: Any) -> Any:
        return builder.bitcast(cell(matrix, row, left), vector.as_pointer())

    def repeated(number: Any) -> Any:
        first = builder.insert_element(vector(None), number, ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), TILE_COLUMNS)(None))

    sums = [cgutils.alloca_once_value(builder, builder.load(stretch(starts, row), align=_FLOAT_BYTES)) for row in begin]
    with cgutils.for_range(builder, builder.extract_value(weight.shape, 0)) as loop:
        weights = builder.load(stretch(weight, loop.index), align=_FLOAT_BYTES)
        for row, total in zip(own, sums, strict=True):
            factor = repeated(builder.load(cell(rows, row, loop.index)))
            builder.store(builder.call(multiply_add, [factor, weights, builder.load(total)]), total)
    for row, total in zip(own, map(builder.load, sums), strict=True):
        floored = builder.select(builder.fcmp_ordered("<", total, repeated(floor)), repeated(floor), total)
        builder.store(floored, stretch(out, row), align=_FLOAT_BYTES)
    return context.get_dummy_value()


@intrinsic
def _tile(
    typing: Any, rows: Any, weight: Any, starts: Any, out: Any, own: Any, begin: Any, left: Any, floor: Any
) -> Any:
    return types.none(rows, weight, starts, out, own, begin, left, floor), _build_tile
