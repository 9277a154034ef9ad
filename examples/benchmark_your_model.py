"""Benchmarks a model from elsewhere with `evaluate`.

The model here is a small network that learns, in a few seconds, to play its lowest cards. Put yours in its place.
"""

import gymnasium
import numpy as np
import torch
import tyro

from bigtwo_agents import MaskedAgent, evaluate
from bigtwo_env import Play, View


def train_elsewhere(steps: int) -> torch.nn.Module:
    envs = gymnasium.make_vec("bigtwo_agents:BigTwo-v0", num_envs=128, opponents="greedy", actions="cards")
    width = envs.single_observation_space.shape[0]
    model = torch.nn.Sequential(torch.nn.Linear(width, 64), torch.nn.ReLU(), torch.nn.Linear(64, 54))
    optimizer = torch.optim.Adam(model.parameters(), 3e-3)
    observations, _ = envs.reset(seed=0)
    for _ in range(steps):
        masks = envs.action_masks()
        lowest = np.where(masks[:, 52], 52, masks.argmax(axis=1))  # Play the picks if it can, else pick the lowest.
        loss = torch.nn.functional.cross_entropy(logits(model, observations, masks), torch.as_tensor(lowest))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        observations, *_ = envs.step(lowest)
    return model


def logits(model: torch.nn.Module, observations: np.ndarray, masks: np.ndarray) -> torch.Tensor:
    return model(torch.as_tensor(observations).float()).masked_fill(~torch.as_tensor(masks), -torch.inf)


def most_cards(view: View) -> Play:
    """A model with features of its own needs only a function from a view to a play."""
    return max(view.legal, key=lambda play: len(play.cards))


def main(steps: int = 300, deals: int = 500) -> None:
    """Trains for `steps` steps, and plays `deals` deals from every seat against each opponent."""
    torch.set_num_threads(1)
    torch.manual_seed(0)
    model = train_elsewhere(steps)
    network = MaskedAgent(lambda seen, masks: logits(model, seen, masks).argmax(dim=1).numpy(), actions="cards")
    for name, agent in {"network": network, "most_cards": most_cards}.items():
        for opponent in ("random", "greedy", "smart"):
            result = evaluate(agent, against=opponent, deals=deals, seed=0)
            print(f"{name} against {opponent}: {result.mean:+.2f} ± {result.ci95:.2f}, wins {result.win_rate:.0%}")


if __name__ == "__main__":
    tyro.cli(main)
