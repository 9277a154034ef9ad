"""Products of float32 matrices for kernels, in the CPU's vector instructions. Widths are multiples of `LANES`.

Each sum is taken in one fixed order, so a row's result never depends on the other rows, nor on which product is used.
"""

from collections.abc import Callable
from functools import partial, wraps
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from bigtwo_env.compiling.jit import inline, inner

# The sums under way stay in registers: six vectors of 16 fill 12 of AVX2's 16. LLVM fits them to any other CPU.
LANES, _SUMS = 16, 6
_VECTOR, _WORD, _INDEX = ir.VectorType(ir.FloatType(), LANES), ir.IntType(64), ir.IntType(32)
_FLOAT_BYTES = 4
_SPARSE_FROM = 64  # Outputs. Most inputs of our wide layers are zero: features of one card, and what a ReLU has cut.


def padded(width: int) -> int:
    return -(-width // LANES) * LANES


@inner
def multiply(
    left: np.ndarray, right: np.ndarray, starts: np.ndarray, owners: np.ndarray, floor: float, out: np.ndarray
) -> None:
    """out = maximum(floor, starts + left @ right). `starts` has one row for all, or one for each of `owners`."""
    for top in range(0, len(out), _SUMS):
        rows = _six_rows(top, len(out) - 1)
        begin = _owners_of(owners, rows) if len(owners) else _six_rows(0, 0)
        for column in range(0, out.shape[1], LANES):
            _tile(left, (left.shape[1], 1), right, starts, begin, out, rows, column, floor)


@inner
def add_transposed_product(left: np.ndarray, right: np.ndarray, out: np.ndarray) -> None:
    """out += left[:, : len(out)].T @ right."""
    for top in range(0, len(out), _SUMS):
        rows = _six_rows(top, len(out) - 1)
        for column in range(0, out.shape[1], LANES):
            _tile(left, (1, left.shape[1]), right, out, rows, out, rows, column, -np.inf)


@inline
def add_row(source: np.ndarray, row: int, out: np.ndarray, into: int) -> None:
    """out[into] += source[row]."""
    for column in range(0, source.shape[1], LANES):
        _add_vector(source, row, out, into, column)


@inner
def multiply_sparse(
    left: np.ndarray,
    right: np.ndarray,
    starts: np.ndarray,
    owners: np.ndarray,
    floor: float,
    out: np.ndarray,
    marks: np.ndarray,
) -> None:
    """As `multiply`, skipping the zeros of `left` where that pays. `marks` has room for a bit for each entry."""
    depth, words = len(right), (len(right) + 63) >> 6
    if depth < LANES or right.shape[1] < _SPARSE_FROM:
        multiply(left, right, starts, owners, floor, out)
        return
    marked = matrix_at(marks, (0, len(out), words))
    for row in range(len(out)):
        for word in range(words):
            bits = 0
            for start in range(64 * word, min(64 * word + 64, depth), LANES):
                at = min(start, depth - LANES)  # The last vector steps back, so that it ends with the row.
                bits |= (_nonzero(left, row, at) >> (start - at)) << (start & 63)
            marked[row, word] = bits
    _sum_marked(left, (left.shape[1], 1), marked, right, starts, owners, 0, floor, out)


@inline
def add_transposed_sparse(left: np.ndarray, right: np.ndarray, out: np.ndarray, marks: np.ndarray) -> None:
    """As `add_transposed_product`, for at most 64 rows, skipping the zeros of `left` where that pays."""
    if right.shape[1] < _SPARSE_FROM:
        add_transposed_product(left, right, out)
        return
    for column in range(len(out)):
        marks[column] = 0
    for row in range(len(left)):
        for column in range(len(out)):
            marks[column] |= (left[row, column] != 0) << row
    _sum_marked(left, (1, left.shape[1]), matrix_at(marks, (0, len(out), 1)), right, out, marks[:0], 1, -np.inf, out)


@inner
def _sum_marked(
    left: np.ndarray,
    strides: tuple[int, int],
    marks: np.ndarray,
    right: np.ndarray,
    starts: np.ndarray,
    owners: np.ndarray,
    step: int,
    floor: float,
    out: np.ndarray,
) -> None:
    """Without `owners`, each row's start lies `step` rows after that of the one before."""
    column, words = 0, marks.shape[1]
    while column < out.shape[1]:  # 64 rows of a strip of `right` at a time, which stay in the nearest cache.
        spare = (out.shape[1] - column) // LANES
        vectors = 6 if spare >= 6 and spare != 8 else 4 if spare >= 4 else 1
        for word in range(words):
            source, least = out if word else starts, floor if word == words - 1 else -np.inf
            for row in range(len(out)):
                begin = row if word else owners[row] if len(owners) else row * step
                entries = row * strides[0], strides[1], 64 * word, marks[row, word]
                if vectors == 6:
                    _strip_6(left, entries, right, source, begin, out, row, column, least)
                elif vectors == 4:
                    _strip_4(left, entries, right, source, begin, out, row, column, least)
                else:
                    _strip_1(left, entries, right, source, begin, out, row, column, least)
        column += vectors * LANES


@inline
def _six_rows(top: int, last: int) -> tuple[int, ...]:
    """A short tile does its last row several times over."""
    return top, min(top + 1, last), min(top + 2, last), min(top + 3, last), min(top + 4, last), min(top + 5, last)


@inline
def _owners_of(owners: np.ndarray, rows: tuple[int, ...]) -> tuple[int, ...]:
    return owners[rows[0]], owners[rows[1]], owners[rows[2]], owners[rows[3]], owners[rows[4]], owners[rows[5]]


def _arguments(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    """Arrays as structs, tuples as lists, and floats as float32."""

    def unpacked(kind: Any, value: Any) -> Any:
        if isinstance(kind, types.Array):
            return context.make_array(kind)(context, builder, value)
        if isinstance(kind, types.BaseTuple):
            return cgutils.unpack_tuple(builder, value)
        return context.cast(builder, value, kind, types.float32) if isinstance(kind, types.Float) else value

    return list(map(unpacked, signature.args, values))


def _instructions(emit: Callable[..., Any], result: Any = types.none) -> Callable[..., Any]:
    """Makes a function for kernels out of `emit`, which is given LLVM's builder and then the `_arguments`."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return emit(builder, *_arguments(context, builder, signature, values))

    return intrinsic(wraps(emit)(lambda typing, *kinds: (result(*kinds), build)))


def _vector_at(builder: Any, matrix: Any, row: Any, column: Any) -> Any:
    cell = builder.add(builder.mul(row, builder.extract_value(matrix.shape, 1)), column)
    return builder.bitcast(builder.gep(matrix.data, [cell]), _VECTOR.as_pointer())


def _load(builder: Any, matrix: Any, row: Any, column: Any) -> Any:
    return builder.load(_vector_at(builder, matrix, row, column), align=_FLOAT_BYTES)


def _repeated(builder: Any, number: Any) -> Any:
    first = builder.insert_element(_VECTOR(None), number, _INDEX(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, LANES)(None))


def _add_product(builder: Any, total: Any, factor: Any, vector: Any) -> None:
    kind = ir.FunctionType(_VECTOR, [_VECTOR] * 3)
    multiply_add = cgutils.get_or_insert_function(builder.module, kind, f"llvm.fmuladd.v{LANES}f32")
    builder.store(builder.call(multiply_add, [_repeated(builder, factor), vector, builder.load(total)]), total)


def _store(builder: Any, total: Any, floor: Any, matrix: Any, row: Any, column: Any) -> None:
    sums, floors = builder.load(total), _repeated(builder, floor)
    place = _vector_at(builder, matrix, row, column)
    builder.store(builder.select(builder.fcmp_ordered("<", sums, floors), floors, sums), place, align=_FLOAT_BYTES)


@_instructions
def _tile(builder, left, strides, right, starts, begin, out, rows, column, floor):  # type: ignore[no-untyped-def]
    """Six rows by one vector. `strides` lead from row to row of `left`, and along a row."""
    sums = [cgutils.alloca_once_value(builder, _load(builder, starts, row, column)) for row in begin]
    lines = [builder.gep(left.data, [builder.mul(row, strides[0])]) for row in rows]
    with cgutils.for_range(builder, builder.extract_value(right.shape, 0)) as loop:
        vector, along = _load(builder, right, loop.index, column), builder.mul(loop.index, strides[1])
        for line, total in zip(lines, sums, strict=True):
            _add_product(builder, total, builder.load(builder.gep(line, [along])), vector)
    for row, total in zip(rows, sums, strict=True):
        _store(builder, total, floor, out, row, column)


def _strip(vectors: int) -> Any:
    """One row by so many vectors. `entries` gives where the row of `left` starts, its stride, a column, and a bit for
    each entry to take from that column on.
    """

    def emit(builder, left, entries, right, starts, begin, out, row, first, floor):  # type: ignore[no-untyped-def]
        line, (stride, base, marks) = builder.gep(left.data, [entries[0]]), entries[1:]
        columns = [builder.add(first, _WORD(LANES * part)) for part in range(vectors)]
        sums = [cgutils.alloca_once_value(builder, _load(builder, starts, begin, column)) for column in columns]
        bits = cgutils.alloca_once_value(builder, marks)
        with cgutils.for_range(builder, builder.ctpop(marks)):
            rest = builder.load(bits)
            at = builder.add(base, builder.cttz(rest, ir.IntType(1)(1)))
            builder.store(builder.and_(rest, builder.sub(rest, _WORD(1))), bits)
            factor = builder.load(builder.gep(line, [builder.mul(at, stride)]))
            for column, total in zip(columns, sums, strict=True):
                _add_product(builder, total, factor, _load(builder, right, at, column))
        for column, total in zip(columns, sums, strict=True):
            _store(builder, total, floor, out, row, column)

    return _instructions(emit)


_strip_1, _strip_4, _strip_6 = _strip(1), _strip(4), _strip(6)


@_instructions
def _add_vector(builder: Any, source: Any, row: Any, out: Any, into: Any, column: Any) -> None:
    total = builder.fadd(_load(builder, source, row, column), _load(builder, out, into, column))
    builder.store(total, _vector_at(builder, out, into, column), align=_FLOAT_BYTES)


@partial(_instructions, result=types.int64)
def _nonzero(builder: Any, matrix: Any, row: Any, column: Any) -> Any:
    """A bit for each of the `LANES` entries from this one on that is not zero."""
    flags = builder.fcmp_unordered("!=", _load(builder, matrix, row, column), _VECTOR(None))
    return builder.zext(builder.bitcast(flags, ir.IntType(LANES)), _WORD)


def _build_matrix_at(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    flat, (start, *shape) = _arguments(context, builder, signature, values)
    matrix, strides = context.make_array(signature.return_type)(context, builder), [shape[1], _WORD(1)]
    data, strides = builder.gep(flat.data, [start]), [builder.mul(stride, flat.itemsize) for stride in strides]
    context.populate_array(matrix, data=data, shape=shape, strides=strides, itemsize=flat.itemsize, meminfo=None)
    return matrix._getvalue()  # noqa: SLF001


@intrinsic
def matrix_at(typing, flat, place):  # type: ignore[no-untyped-def]
    """A stretch of a flat array as a matrix, from its start, rows and columns. numba's `reshape` is slow to compile."""
    return flat.copy(ndim=2)(flat, types.UniTuple(types.int64, 3)), _build_matrix_at
