"""Rows of features, whose parts have names."""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from bigtwo_env.engine.machine import CACHE_LINE, build_prefetch
from bigtwo_env.support.ragged import owners_of

_BYTES_AHEAD = 2048


def floats(**sizes: int | np.dtype | tuple[np.dtype, int]) -> np.dtype:
    """A row of float32 whose parts have names."""
    return np.dtype(
        [
            (name, (np.float32, size if size > 1 else ()) if isinstance(size, int) else size)
            for name, size in sizes.items()
        ]
    )


def extended(row: np.dtype, **sizes: int | np.dtype | tuple[np.dtype, int]) -> np.dtype:
    """The new parts come first. numba would otherwise take the row for a subtype of the old one, and warn."""
    return floats(**sizes, **{name: row[name] for name in row.names or ()})


def size_of(row: np.dtype) -> int:
    return row.itemsize // 4


def as_matrix(rows: np.ndarray) -> np.ndarray:
    return rows.view(np.float32).reshape(len(rows), size_of(rows.dtype))


def column_names(row: np.dtype) -> tuple[str, ...]:
    """Such as `opponents[0].standing.cards`."""
    return tuple(name.removeprefix(".") for name in _column_names(row))


def _column_names(part: np.dtype) -> list[str]:
    if part.subdtype:
        return [f"[{place}]{name}" for place in range(part.shape[0]) for name in _column_names(part.base)]
    return [f".{field}{name}" for field in part.names for name in _column_names(part[field])] if part.names else [""]


class Choices(NamedTuple):
    """Seat i chooses among the rows `offsets[i]:offsets[i + 1]` of `plays` and `actions`."""

    seats: np.ndarray
    plays: np.ndarray
    actions: np.ndarray
    offsets: np.ndarray

    def owners(self) -> np.ndarray:
        return owners_of(self.offsets)


def _build_erase(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    size = signature.args[0].size
    for offset in range(_BYTES_AHEAD, _BYTES_AHEAD + size, CACHE_LINE):
        build_prefetch(builder, values[0], cgutils.intp_t(offset))
    cgutils.memset(builder, values[0], cgutils.intp_t(size), 0)
    return context.get_dummy_value()


# A kernel erases each row just before it fills it, which saves a pass over memory, and fetches the rows after it.
erase = intrinsic(lambda typing, row: (types.none(row), _build_erase))


def _build_by_rank(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """The lowest eight ranks in one vector, and the highest eight in another that overlaps it."""
    words, numbers = ir.VectorType(ir.IntType(32), 8), ir.VectorType(ir.FloatType(), 8)

    def repeated(kind: Any, value: Any) -> Any:
        first = builder.insert_element(kind(None), value, ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, words(None))

    scale, offset = (repeated(numbers, builder.fptrunc(value, numbers.element)) for value in values[1:3])
    row = context.make_array(signature.args[3])(context, builder, values[3]).data
    for first in (0, 5):
        word = builder.trunc(builder.lshr(values[0], values[0].type(4 * first)), words.element)
        counts = builder.and_(builder.lshr(repeated(words, word), words(list(range(0, 32, 4)))), words([15] * 8))
        place = builder.bitcast(builder.gep(row, [values[0].type(first)]), numbers.as_pointer())
        builder.store(builder.fadd(builder.fmul(builder.sitofp(counts, numbers), scale), offset), place, align=4)
    return context.get_dummy_value()


@intrinsic
def by_rank(typing, counts, scale, offset, out):  # type: ignore[no-untyped-def]
    """out[rank] = scale × count + offset, for a count in each rank's four bits."""
    return types.none(types.int64, types.float64, types.float64, out), _build_by_rank
