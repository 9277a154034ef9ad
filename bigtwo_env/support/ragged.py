"""Ragged lists, where list i is `values[offsets[i]:offsets[i + 1]]`."""

import numpy as np

from bigtwo_env.compiling.jit import kernel
from bigtwo_env.engine.random import fraction


def owners_of(offsets: np.ndarray) -> np.ndarray:
    """For each value, the number of its list."""
    return np.arange(len(offsets) - 1).repeat(offsets[1:] - offsets[:-1])


def best_places(scores: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Where in `scores` each list has its first maximum."""
    places = offsets[:-1].copy()
    _find_best(scores.astype(np.float32, copy=False), offsets, places)
    return places


def sampled_places(log_probs: np.ndarray, offsets: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A draw from each list, by the Gumbel trick."""
    return best_places(log_probs - np.log(rng.standard_exponential(len(log_probs))), offsets)


@kernel
def _find_best(scores: np.ndarray, offsets: np.ndarray, places: np.ndarray) -> None:
    for row in range(len(places)):
        for place in range(offsets[row] + 1, offsets[row + 1]):
            if scores[place] > scores[places[row]]:
                places[row] = place


def log_softmax(scores: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Within each list. None is empty."""
    if not len(scores):
        return scores
    owners = owners_of(offsets)
    shifted = scores - np.maximum.reduceat(scores, offsets[:-1])[owners]
    return shifted - np.log(np.add.reduceat(np.exp(shifted), offsets[:-1]))[owners]


def drawn_places(chances: np.ndarray, offsets: np.ndarray, streams: np.ndarray) -> np.ndarray:
    """A draw from each list, which depends on that list's own random stream alone."""
    places = offsets[:-1].copy()
    _draw(chances, offsets, streams, places)
    return places


def places_of(offsets: np.ndarray, lists: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The places of the values of some lists, and the offsets of those lists among themselves."""
    lengths = offsets[lists + 1] - offsets[lists]
    ends = np.concatenate([[0], lengths.cumsum()])
    return np.arange(ends[-1]) + (offsets[lists] - ends[:-1]).repeat(lengths), ends


@kernel
def _draw(chances: np.ndarray, offsets: np.ndarray, streams: np.ndarray, places: np.ndarray) -> None:
    for row in range(len(places)):
        left = fraction(streams[row])
        for place in range(offsets[row], offsets[row + 1]):
            if left >= 0 and chances[place] > 0:
                places[row] = place
            left -= chances[place]
