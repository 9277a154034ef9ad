"""Credit along each deal's own time. Arrays are (steps, deals, seats), so no seat needs books of its own."""

import numpy as np


def advantages(rewards: np.ndarray, values: np.ndarray, done: np.ndarray, gae_lambda: float) -> np.ndarray:
    """GAE without discount. `values` has one step more than the rest, for where the rollout stops."""
    gains, later = np.zeros_like(rewards), np.zeros_like(rewards[0])
    for step in reversed(range(len(rewards))):
        goes_on = ~done[step][:, None]
        later = gains[step] = rewards[step] + goes_on * (values[step + 1] + gae_lambda * later) - values[step]
    return gains


def final_rewards(rewards: np.ndarray, done: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What each step's deal paid in the end, and whether it ended within the rollout."""
    paid = advantages(rewards, np.zeros_like(rewards, shape=(len(rewards) + 1, *rewards.shape[1:])), done, 1.0)
    return paid, np.logical_or.accumulate(done[::-1])[::-1]


def from_mover(by_seat: np.ndarray, turn: np.ndarray) -> np.ndarray:
    """Turns the seats round, so that the one to move comes first."""
    players = by_seat.shape[-1]
    return np.take_along_axis(by_seat, (turn[..., None] + np.arange(players)) % players, axis=-1)
