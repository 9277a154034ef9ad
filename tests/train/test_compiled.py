"""The kernels that train on the CPU compute what torch does."""

import numpy as np
import pytest
import torch

from bigtwo_train import PPO, Config
from bigtwo_train.hardware.ranks import Ranks
from bigtwo_train.kernels.muon import orthogonalised, orthogonaliser
from bigtwo_train.optimiser import Optimiser
from bigtwo_train.own_code.parts import Code
from bigtwo_train.trainer import Trainer
from tiny import tiny


@pytest.mark.parametrize(
    "changes",
    [
        {"width": 96, "play_width": 64, "critic_width": 128, "clip_coef": 0.02, "advantage_share": 1},
        {"width": 83, "depth": 3, "play_width": 130, "play_depth": 3, "critic_width": 7, "minibatches_per_step": 3},
        {"width": 5, "depth": 1, "play_width": 3, "play_depth": 1, "rules": {"players": 2}, "critic_sight": "own"},
        {"opponents": ["smart"], "num_envs": 2},
    ],
)
def test_the_compiled_gradient_is_that_of_the_loss(changes):
    trainer = Trainer(tiny(threads=1, num_steps=30, **changes), Code(), Ranks(), None)
    learner, lessons = trainer.learner, trainer.gather()
    trainer.learn(lessons, 0.3)  # So that the policy has moved, and some ratios are clipped.
    reference, weights = PPO(trainer.config, learner.network, learner.critic), list(learner.parameters())
    assert learner.has_compiled_gradient and not reference.has_compiled_gradient
    for minibatch in lessons[0].minibatches:
        (ours, figures), (theirs, expected) = (one.gradient(minibatch, 0.3, weights) for one in (learner, reference))
        assert (ours - theirs).norm() < 2e-3 * theirs.norm()
        assert figures == pytest.approx({name: float(figure) for name, figure in expected.items()}, abs=1e-4)


@pytest.mark.parametrize("shape", [(96, 174), (64, 50), (9, 9), (33, 70)])
def test_the_compiled_orthogonalisation_is_torchs(shape):
    source, target = np.random.default_rng(0).normal(size=shape).astype(np.float32), np.empty(shape, np.float32)
    orthogonaliser(torch.from_numpy(source), torch.from_numpy(target), 2 / max(shape) ** 0.5, on_cpu=True)()
    np.testing.assert_allclose(target, 2 * orthogonalised(torch.from_numpy(source)), atol=1e-4)
    assert 1 < np.median(np.linalg.svdvals(target)) < 2.5


def test_the_state_of_an_idle_weight_reaches_zero_without_becoming_subnormal():
    optimiser = Optimiser(torch.nn.Linear(1, 1, bias=False), Config(threads=1))
    optimiser.step(torch.full((1,), 1e-10), 0.5)
    assert optimiser.momentum > 0
    assert optimiser.squares > 0
    for _ in range(500):
        optimiser.step(torch.zeros(1), 0.5)
    assert optimiser.momentum == optimiser.squares == 0
