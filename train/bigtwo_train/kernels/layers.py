"""Forward and backward passes through stacks of torch's linear layers, for kernels, on a packed copy of the weights."""

from collections.abc import Sequence

import numpy as np
from torch import Tensor, nn

from bigtwo_agents.neural.dense import Layers, aligned
from bigtwo_agents.neural.matrices import add_row, add_transposed_sparse, matrix_at, multiply_sparse, padded
from bigtwo_env.compiling.jit import inline, inner, kernel

_CHUNK = 64  # Rows at a time in a gradient's sum, so that they stay in the nearest cache.
# A stack is a table with a row for each layer. Its gradient lies at the same place as its weights.
AT, INPUTS, OUTPUTS, COLUMNS, BACKWARD_AT = range(5)
Layer = Sequence[nn.Linear]  # They read the same inputs, and their outputs lie side by side.


class Packed:
    """Some stacks of layers, for one thread. Flat arrays are in the order of `weights`."""

    def __init__(self, stacks: Sequence[Sequence[Layer]], weights: Sequence[Tensor]) -> None:
        layers, ends = [layer for stack in stacks for layer in stack], np.cumsum([w.numel() for w in weights])
        # Each weight's place in the flat order. The place after the last holds a zero.
        places = {id(w): np.arange(end - w.numel(), end).reshape(w.shape) for w, end in zip(weights, ends, strict=True)}
        matrices = [np.hstack([_places_of(linear, places, ends[-1]) for linear in layer]) for layer in layers]
        parts = [_widened(matrix, ends[-1]) for matrix in (*matrices, *(matrix[:-1].T for matrix in matrices))]
        starts = np.cumsum([0, *(part.size for part in parts)])
        self.sources = np.concatenate(parts, axis=None).astype(np.uint32)
        self.weights, self.gradient = aligned(starts[-1]), aligned(starts[len(layers)])
        self.gradient_sources = np.argsort(self.sources[: len(self.gradient)])[: ends[-1]].astype(np.uint32)
        table = [
            (at, len(matrix) - 1, matrix.shape[1], padded(matrix.shape[1]), backward_at)
            for matrix, at, backward_at in zip(matrices, starts, starts[len(layers) :], strict=False)
        ]
        self.stacks = tuple(np.split(np.array(table, np.int64), np.cumsum(list(map(len, stacks)))[:-1]))
        self.zeros = np.zeros((1, max(padded(len(matrix)) for matrix in matrices)), np.float32)
        self.layers = [
            Layers(self.weights[stack[0, AT] :], stack[:, [INPUTS, OUTPUTS]].tolist()) for stack in self.stacks
        ]


def _places_of(linear: nn.Linear, places: dict[int, np.ndarray], zero: int) -> np.ndarray:
    """A row for each input, and one for the bias."""
    bias = np.full(linear.out_features, zero) if linear.bias is None else places[id(linear.bias)]
    return np.vstack([places[id(linear.weight)].T, bias])


def _widened(places: np.ndarray, zero: int) -> np.ndarray:
    return np.pad(places, [(0, 0), (0, padded(places.shape[1]) - places.shape[1])], constant_values=zero)


@kernel
def load(flat: np.ndarray, sources: np.ndarray, out: np.ndarray) -> None:
    gather(flat, sources, out)


@inner
def gather(values: np.ndarray, sources: np.ndarray, out: np.ndarray) -> None:
    for place in range(len(out)):
        out[place] = values[sources[place]]


@inner
def clear(matrix: np.ndarray) -> None:
    for row in range(len(matrix)):
        for column in range(matrix.shape[1]):
            matrix[row, column] = 0


@inner
def place_of(stack: np.ndarray, layer: int, rows: int) -> tuple[int, int, int]:
    """Where a layer's outputs, or their errors, lie in a room that holds all of the stack's: for `matrix_at`."""
    before = 0
    for earlier in range(layer):
        before += stack[earlier, COLUMNS]
    return rows * before, rows, stack[layer, COLUMNS]


@inner
def forward(
    weights: np.ndarray,
    stack: np.ndarray,
    rows: np.ndarray,
    starts: np.ndarray,
    owners: np.ndarray,
    room: np.ndarray,
    marks: np.ndarray,
) -> None:
    """As `Layers.padded`, but it keeps the outputs of every layer in `room`."""
    for layer in range(len(stack)):
        both = matrix_at(weights, (stack[layer, AT], stack[layer, INPUTS] + 1, stack[layer, COLUMNS]))
        out, floor = matrix_at(room, place_of(stack, layer, len(rows))), -np.inf if layer == len(stack) - 1 else 0.0
        multiply_sparse(rows, both[:-1], starts if len(owners) else both[-1:], owners, floor, out, marks)
        rows, owners = out, owners[:0]


@inner
def backward(
    weights: np.ndarray,
    stack: np.ndarray,
    rows: np.ndarray,
    room: np.ndarray,
    errors: np.ndarray,
    zeros: np.ndarray,
    gradient: np.ndarray,
    marks: np.ndarray,
) -> None:
    """From the loss's gradient at the last outputs, which is in `errors`. Fills in that at the earlier ones too."""
    for layer in range(len(stack) - 1, -1, -1):
        given = matrix_at(room, place_of(stack, layer - 1, len(rows))) if layer else rows
        later = matrix_at(errors, place_of(stack, layer, len(rows)))
        own = matrix_at(gradient, (stack[layer, AT], stack[layer, INPUTS] + 1, later.shape[1]))
        _enter_gradient(given, later, own, marks)
        if layer:
            weight = matrix_at(weights, (stack[layer, BACKWARD_AT], stack[layer, OUTPUTS], given.shape[1]))
            earlier = matrix_at(errors, place_of(stack, layer - 1, len(rows)))
            multiply_sparse(later, weight, zeros, marks[:0], -np.inf, earlier, marks)
            _undo_relu(given, earlier)


@inline
def _enter_gradient(rows: np.ndarray, errors: np.ndarray, gradient: np.ndarray, marks: np.ndarray) -> None:
    """Its last row is the bias's."""
    clear(gradient)
    for first in range(0, len(rows), _CHUNK):
        last = min(first + _CHUNK, len(rows))
        add_transposed_sparse(rows[first:last], errors[first:last], gradient[:-1], marks)
        for row in range(first, last):
            add_row(errors, row, gradient, len(gradient) - 1)


@inline
def _undo_relu(outputs: np.ndarray, errors: np.ndarray) -> None:
    for row in range(len(errors)):
        for column in range(errors.shape[1]):
            errors[row, column] = errors[row, column] if outputs[row, column] > 0 else np.float32(0)
