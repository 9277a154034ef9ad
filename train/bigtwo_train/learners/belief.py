"""Teaches a belief to tell the real deal from guessed ones, in a trained policy's own play."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, count, islice

import numpy as np
import torch
from torch import Tensor

from bigtwo_agents.beliefs import v1, v2
from bigtwo_agents.beliefs.weighing import swap_cards, with_stock
from bigtwo_agents.features import policy_v1, policy_v2
from bigtwo_agents.neural.policy import Policy
from bigtwo_env import Batch, Rules, Views
from bigtwo_env.engine.position import SEATS
from bigtwo_env.support.ragged import sampled_places
from bigtwo_env.support.seeds import Purpose, stream_key
from bigtwo_env.support.threads import shares, side_by_side
from bigtwo_train.networks import Belief, deal_weights, seeded
from bigtwo_train.optimiser import Optimiser
from bigtwo_train.settings.config import Config
from bigtwo_train.settings.mixes import drawn_rules

_DEALS, _GUESSES = 1024, 15
_REST = 8  # Each minibatch takes one in so many deals, since a deal's next position teaches much the same.
_CHAINS, _ROUNDS, _SWAPS = 3, 2, 8
_TABLES, _BATCHES_A_TABLE, _STEPS_TO_MIX = 6, 40, 30  # In a mix of rules.
_SHRINKING = 1e-4  # Keeps the weights of impossible traits from drifting.
_FEWEST_UPDATES, _MOST_SOURCES = 1000, 6  # In a long run, each update takes a minibatch from several sources of deals.
_TESTS = 60  # Minibatches.
Examples = tuple[Views, np.ndarray]  # And each view's real hands: (views, 1, seats).


def learn_belief(policy: Policy, config: Config, threads: int) -> tuple[Belief, float]:
    """The belief, and how many nats better than chance it picks the real deal from 16. `threads` change neither."""
    features = config.features if policy.encoding.is_custom else policy.encoding.version
    with seeded(config.seed):
        belief = Belief(v1.CLUES, 96, v1.WEIGHTS) if features == 1 else Belief(v2.CLUES, 256, v2.WEIGHTS)
    optimiser = Optimiser(belief, Config(learning_rate=0.003, momentum=0.9, threads=threads))
    total = max(config.belief_steps // _DEALS, 1)
    sources = [_examples(policy, config, number) for number in range(min(1 + total // _FEWEST_UPDATES, _MOST_SOURCES))]
    teams = [sources[part] for part in shares(len(sources), min(threads, len(sources)))]
    for done in range(0, total, len(sources)):
        gradients = side_by_side(partial(_gradients, belief), teams)
        optimiser.step(torch.stack(list(chain(*gradients))).mean(dim=0), done / total)
    tests = islice(chain.from_iterable(zip(*sources, strict=True)), min(total, _TESTS))
    return belief, float(np.log(_GUESSES + 1) - np.mean([_picking_loss(belief, *test).item() for test in tests]))


@torch.enable_grad()
def _gradients(belief: Belief, sources: Sequence[Iterator[Examples]]) -> list[Tensor]:
    """For the next minibatch of each source."""
    torch.init_num_threads()  # A new thread would multiply on every core, and round differently.
    loss_of = _picking_loss if _is_first_version(belief) else _contrastive_loss
    gradients = (torch.autograd.grad(loss_of(belief, *next(source)), [*belief.parameters()]) for source in sources)
    return [torch.cat([part.reshape(-1) for part in gradient]) for gradient in gradients]


def _is_first_version(belief: Belief) -> bool:
    return bool(belief.weights[0].in_features == v1.CLUES)


def _picking_loss(belief: Belief, views: Views, real: np.ndarray) -> Tensor:
    """Of picking the real deal from among evenly guessed ones."""
    seen, deals = views.raw, np.hstack([real, views.raw.sample_hands(_GUESSES, views.seeds)])
    if _is_first_version(belief):
        clues, traits = v1.belief_inputs(seen, policy_v1.describe(views).seats, deals)
    else:
        clues, traits = policy_v2.describe(views).seats, v2.traits_of(seen, deals)
    return -deal_weights(belief.weights(torch.from_numpy(clues)), traits).log_softmax(dim=1)[:, 0].mean()


def _contrastive_loss(belief: Belief, views: Views, real: np.ndarray) -> Tensor:
    """Contrastive divergence: the real deal should outweigh what the belief's own swaps make of it.

    Even guesses soon become so easy to tell from the real deal that they teach nothing more.
    """
    seen, weights = views.raw, belief.weights(torch.from_numpy(policy_v2.describe(views).seats))
    swapped, fixed = with_stock(real).repeat(_CHAINS, axis=1), weights.detach().double().numpy()
    for stream in views.seeds[:_ROUNDS].tolist():
        swap_cards(seen, fixed, swapped, _SWAPS, stream)
    totals = deal_weights(weights, v2.traits_of(seen, np.hstack([real, swapped[..., :SEATS]])))
    return totals[:, 1:].mean() - totals[:, 0].mean() + _SHRINKING * weights.square().sum(dim=1).mean()


def _examples(policy: Policy, config: Config, source: int) -> Iterator[Examples]:
    key = stream_key(config.seed, Purpose.TRAINING_DEALS, source, 0)
    rng = np.random.default_rng(key)
    if not config.mix:
        yield from _played(policy, _batch(config, config.rules, _REST * _DEALS, key), rng)
    for _ in count():
        drawn = [drawn_rules(config.mix, config.mix_weights, rng.random(), rng) for _ in range(_TABLES)]
        tables = [_played(policy, _batch(config, rules, _DEALS, int(rng.integers(1 << 63))), rng) for rules in drawn]
        # New deals all stand at their openings, so the tables are set apart by some steps each.
        apart = [islice(table, int(rng.integers(_STEPS_TO_MIX)), None, 2) for table in tables]
        yield from (next(table) for _ in range(_BATCHES_A_TABLE) for table in apart)


def _batch(config: Config, rules: Rules, size: int, key: int) -> Batch:
    return Batch.from_key(rules, size, key, skip_forced=True, free_leads=config.free_leads)


def _played(policy: Policy, batch: Batch, rng: np.random.Generator) -> Iterator[Examples]:
    while True:
        rows = np.sort(rng.choice(batch.size, _DEALS, replace=False))
        views = batch.views(rows, rng.integers(1 << 63, size=_DEALS))
        yield views, batch.raw.hands[rows, None]
        actions, offsets = views.legal()
        batch.step(actions[sampled_places(policy.log_probabilities(views), offsets, rng)], rows)
