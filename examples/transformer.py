"""A transformer over the play history, with no hand-made features.

bigtwo train --code examples/transformer.py --minutes 10 --num-envs 256 --out runs/transformer
bigtwo eval runs/transformer:code=examples/transformer.py --against planner
"""

import numpy as np
import torch
from torch import nn

from bigtwo_agents import Encoder

TURNS, WIDTH = 11, 64  # It reads the latest turns. The first token holds the hand and what has gone.


def by_rank(cards):
    """The 52 cards, and how many there are of each rank."""
    return np.concatenate([cards, cards.reshape(*cards.shape[:-1], 13, 4).sum(axis=-1)], axis=-1)


class Tokens(Encoder):
    """A token for the hand, and one for each of the latest turns. A play is just its cards."""

    version = 1

    def encode(self, views):
        history, rows = views.history(), np.arange(len(views))[:, None]
        tokens = np.zeros((len(views), 1 + TURNS, 2 * 65 + 8), np.float32)
        tokens[:, 0, :65] = by_rank(views.hands())
        tokens[:, 0, 65:130] = by_rank(history.cards.sum(axis=1))
        after_me = (views.turn[:, None] + np.arange(views.rules.players)) % views.rules.players
        tokens[:, 0, 130 : 130 + views.rules.players] = views.counts[rows, after_me] / 6

        latest = history.lengths[:, None] - 1 - np.arange(TURNS)
        row, age = np.nonzero(latest >= 0)
        turn = latest[row, age]
        tokens[row, 1 + age, :65] = by_rank(history.cards[row, turn])
        tokens[row, 1 + age, 134 + (history.seats[row, turn] - views.turn[row]) % views.rules.players] = 1
        return tokens, by_rank(views.legal_cards()).astype(np.float32)

    def encode_for_critic(self, batch):
        return batch.state()


class Transformer(nn.Module):
    heads_on = ("summary", "logit.2")  # The hidden layers that PPO's value heads read.

    def __init__(self, token_features, play_features):
        super().__init__()
        self.embed = nn.Linear(token_features, WIDTH)
        self.age = nn.Parameter(0.1 * torch.randn(1 + TURNS, WIDTH))
        self.layer = nn.TransformerEncoderLayer(WIDTH, 4, 2 * WIDTH, dropout=0, batch_first=True, norm_first=True)
        self.summary = nn.Identity()  # It gives the first token's row a name.
        self.play = nn.Linear(play_features, WIDTH)
        self.logit = nn.Sequential(nn.ReLU(), nn.Linear(WIDTH, WIDTH), nn.ReLU(), nn.Linear(WIDTH, 1))

    def forward(self, seats, plays, owners):
        summary = self.summary(self.layer(self.embed(seats) + self.age)[:, 0])
        return self.logit(summary[owners] + self.play(plays)).squeeze(1)


encoder, network = Tokens, Transformer
