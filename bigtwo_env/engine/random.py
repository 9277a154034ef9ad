"""Random streams (SplitMix64) whose whole state is one integer, so that each deal can have its own."""

import numpy as np

from bigtwo_env.compiling.jit import inline

_GAMMA = 0x9E3779B97F4A7C15 - (1 << 64)


@inline
def _scramble(state: int) -> int:
    bits = np.uint64(state)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64(bits ^ (bits >> np.uint64(31)))  # type: ignore[return-value]


@inline
def _advance(stream: int) -> int:
    # Unsigned, since the compiler may assume that signed sums never overflow.
    return np.int64(np.uint64(stream) + np.uint64(_GAMMA))  # type: ignore[return-value]


@inline
def branch(stream: int, number: int) -> int:
    """The stream's numbered child."""
    return _scramble(_advance(_scramble(stream) ^ number))


@inline
def draw(stream: int, choices: int) -> tuple[int, int]:
    """The stream's next state, and a number below `choices`."""
    stream = _advance(stream)
    # 48 random bits, read as a fraction of `choices`.
    return stream, ((_scramble(stream) & 0xFFFFFFFFFFFF) * choices) >> 48


@inline
def fraction(stream: int) -> float:
    """The stream's first number from 0 up to 1."""
    return (_scramble(_advance(stream)) & 0xFFFFFFFFFFFF) / (1 << 48)
