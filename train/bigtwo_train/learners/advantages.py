"""How much better each step turned out than the critic expected."""

import numpy as np


def advantages(rewards: np.ndarray, values: np.ndarray, done: np.ndarray, gae_lambda: float) -> np.ndarray:
    """GAE without discount, on arrays of (steps, deals, seats). `values` has one more step, where the rollout stops."""
    gains, later = np.zeros_like(rewards), np.zeros_like(rewards[0])
    for step in reversed(range(len(rewards))):
        goes_on = ~done[step][:, None]
        later = gains[step] = rewards[step] + goes_on * (values[step + 1] + gae_lambda * later) - values[step]
    return gains


def from_mover(by_seat: np.ndarray, turn: np.ndarray) -> np.ndarray:
    """Turns the seats round, so that the one to move comes first."""
    players = by_seat.shape[-1]
    return np.take_along_axis(by_seat, (turn[..., None] + np.arange(players)) % players, axis=-1)


def normalised(parts: list[np.ndarray]) -> list[np.ndarray]:
    whole = np.concatenate(parts)
    mean, spread = (whole.mean(), whole.std() + 1e-8) if len(whole) > 1 else (0, 1)
    return [(part - mean) / spread for part in parts]
