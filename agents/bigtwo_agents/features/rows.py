"""Rows of features, whose parts have names."""

from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from bigtwo_env.support.ragged import owners_of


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
    cgutils.memset(builder, values[0], context.get_constant(types.int64, signature.args[0].size), 0)
    return context.get_dummy_value()


# A kernel erases each row just before it fills it, which saves a pass over memory that is not yet in the cache.
erase = intrinsic(lambda typing, row: (types.none(row), _build_erase))
