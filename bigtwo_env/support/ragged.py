"""Ragged lists, where list i is `values[offsets[i]:offsets[i + 1]]`."""

import numpy as np

from bigtwo_env.engine.jit import kernel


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
