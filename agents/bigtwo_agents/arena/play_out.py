"""What a user's own search needs besides `view.sample_batch`."""

import numpy as np

from bigtwo_agents.driver import Driver, first_places, seeds_by_move
from bigtwo_agents.loading import Opponents, loaded
from bigtwo_env import Batch, BigTwoError
from bigtwo_env.errors import quoted
from bigtwo_env.support.seeds import Purpose, stream_key
from bigtwo_env.support.validation import whole_number


def play_out(batch: Batch, agent: Opponents, seed: int = 0) -> np.ndarray:
    """Plays each row's deal to its end, on a copy, and returns the scores: shape (size, players).

    `agent` holds every seat, or is a list by seat. In a sampled batch, a row that has ended gives the scores it had.
    """
    if not isinstance(batch, Batch):
        raise BigTwoError(f"play_out needs a Batch, such as view.sample_batch(100), not {quoted(batch)}")
    players, key = batch.rules.players, stream_key(whole_number(seed, "seed"), Purpose.MOVES)
    specs = list(agent) if isinstance(agent, list | tuple) else [agent] * players
    if len(specs) != players:
        raise BigTwoError(f"play_out needs one agent, or one for each of the {players} seats")
    with batch.lock:
        scores, copy = batch.kept_scores(), Batch.from_raw(batch.raw.copy(), skip_forced=True)
    with loaded(specs, batch.rules, seed) as agents:
        seated = np.broadcast_to(first_places(agents), scores.shape)
        for rows, paid in Driver(copy, agents).play(
            np.flatnonzero(np.isnan(scores[:, 0])), seated, seeds_by_move(copy, key)
        ):
            scores[rows] = paid
    return scores
