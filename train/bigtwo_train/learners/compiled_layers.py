"""Forward and backward passes of torch's linear layers, on a packed copy of their weights."""

from collections.abc import Sequence

import numpy as np
from torch import Tensor, nn

from bigtwo_agents.neural.dense import NO_OWNERS, Layers, aligned, new_matrix
from bigtwo_agents.neural.matrices import add_row, add_transposed_product, multiply, padded
from bigtwo_env.compiling.jit import kernel

_CHUNK = 64  # Rows at a time, so that they stay in the nearest cache.


class Layer(Layers):
    """`gradient` has the weight's rows, and then one for the bias."""

    def __init__(self, linear: nn.Linear, both: np.ndarray, backward: np.ndarray, gradient: np.ndarray) -> None:
        super().__init__(both.ravel(), [(linear.in_features, linear.out_features)])
        self._backward, self._gradient = backward, gradient
        self._nothing = np.zeros((1, backward.shape[1]), np.float32)

    def learn(self, rows: np.ndarray, errors: np.ndarray) -> None:
        """Enters the gradient, from the layer's inputs and the loss's gradient at its outputs."""
        _enter_gradient(rows, errors, self._gradient)

    def back(self, rows: np.ndarray, errors: np.ndarray) -> np.ndarray:
        """As `learn`, and returns the loss's gradient before the ReLU that gave `rows`."""
        self.learn(rows, errors)
        earlier = new_matrix(*rows.shape)
        _pass_back(errors, self._backward, self._nothing, NO_OWNERS, rows, earlier)
        return earlier


class Packed:
    """All the linear layers of some networks, for one thread. The other arrays are flat, in the order of `weights`."""

    def __init__(self, networks: nn.Module, weights: Sequence[Tensor]) -> None:
        linears = [module for module in networks.modules() if isinstance(module, nn.Linear)]
        ends = np.cumsum([weight.numel() for weight in weights])
        # Each weight's place in the flat order. The place after the last holds a zero.
        places = {id(w): np.arange(end - w.numel(), end).reshape(w.shape) for w, end in zip(weights, ends, strict=True)}
        forward = [_forward_places(linear, places, ends[-1]) for linear in linears]
        backward = [_widened(places[id(linear.weight)], ends[-1]) for linear in linears]
        self._sources = np.concatenate([part.ravel() for part in (*forward, *backward)]).astype(np.uint32)
        self._packed, self._gradient = aligned(len(self._sources)), aligned(sum(part.size for part in forward))
        self._flat = np.zeros(ends[-1] + 1, np.float32)
        self._gradient_sources = np.argsort(self._sources[: len(self._gradient)])[: ends[-1]].astype(np.uint32)
        packed, gradients = _cut(self._packed, [*forward, *backward]), _cut(self._gradient, forward)
        self.layers = dict(zip(linears, map(Layer, linears, packed, packed[len(linears) :], gradients), strict=True))

    def load(self, flat: np.ndarray) -> None:
        self._flat[:-1] = flat
        _gather(self._flat, self._sources, self._packed)

    def gradient(self) -> np.ndarray:
        flat = np.empty(len(self._gradient_sources), np.float32)
        _gather(self._gradient, self._gradient_sources, flat)
        return flat

    def stack(self, sequence: nn.Sequential) -> list[Layer]:
        return [self.layers[module] for module in sequence if isinstance(module, nn.Linear)]


def forward(stack: Sequence[Layer], rows: np.ndarray) -> list[np.ndarray]:
    """The inputs of each layer, and then the result."""
    passed = [rows]
    for layer in stack:
        passed.append(layer.padded(passed[-1], relu=layer is not stack[-1]))
    return passed


def backward(stack: Sequence[Layer], passed: Sequence[np.ndarray], errors: np.ndarray) -> np.ndarray:
    """Enters the gradients of all layers but the first, and returns the errors at the first one's outputs."""
    for place in range(len(stack) - 1, 0, -1):
        errors = stack[place].back(passed[place], errors)
    return errors


def _forward_places(linear: nn.Linear, places: dict[int, np.ndarray], zero: int) -> np.ndarray:
    bias = np.full(linear.out_features, zero) if linear.bias is None else places[id(linear.bias)]
    return _widened(np.vstack([places[id(linear.weight)].T, bias]), zero)


def _widened(places: np.ndarray, zero: int) -> np.ndarray:
    return np.pad(places, [(0, 0), (0, padded(places.shape[1]) - places.shape[1])], constant_values=zero)


def _cut(flat: np.ndarray, like: Sequence[np.ndarray]) -> list[np.ndarray]:
    parts = np.split(flat, np.cumsum([part.size for part in like])[:-1])
    return [part.reshape(shaped.shape) for part, shaped in zip(parts, like, strict=True)]


@kernel
def _gather(values: np.ndarray, sources: np.ndarray, out: np.ndarray) -> None:
    for place in range(len(out)):
        out[place] = values[sources[place]]


@kernel
def _enter_gradient(rows: np.ndarray, errors: np.ndarray, gradient: np.ndarray) -> None:
    bias = gradient[len(gradient) - 1]
    for line in range(len(gradient)):
        for column in range(len(bias)):
            gradient[line, column] = 0
    for first in range(0, len(rows), _CHUNK):
        last = min(first + _CHUNK, len(rows))
        add_transposed_product(rows, errors, first, last, gradient, len(gradient) - 1)
        for row in range(first, last):
            add_row(errors, row, gradient, len(gradient) - 1)


@kernel
def _pass_back(
    errors: np.ndarray,
    weight: np.ndarray,
    nothing: np.ndarray,
    no_owners: np.ndarray,
    rows: np.ndarray,
    out: np.ndarray,
) -> None:
    multiply(errors, weight, nothing, no_owners, -np.inf, out)
    for row in range(len(out)):
        for column in range(out.shape[1]):
            out[row, column] = out[row, column] if rows[row, column] > 0 else np.float32(0)
