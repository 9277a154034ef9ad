"""The kernels that train on the CPU compute what torch does."""

import numpy as np
import pytest
import torch

from bigtwo_train import PPO, Config, Learner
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
        {"head_coef": 0},
    ],
)
def test_the_compiled_gradient_is_that_of_the_loss(changes):
    trainer = Trainer(tiny(threads=1, num_steps=30, **changes), Code(), Ranks(), None)
    learner, lessons = trainer.learner, trainer.gather()
    trainer.learn(lessons, 0.3)  # So that the policy has moved, and some ratios are clipped.
    weights = list(learner.parameters())
    assert learner.has_compiled_gradient
    for minibatch in next(iter(lessons.values())).minibatches:
        ours, figures = learner.gradient(minibatch, 0.3, weights)
        theirs, expected = Learner.gradient(learner, minibatch, 0.3, weights)
        assert ("head_loss" in figures) == bool(trainer.config.head_coef)
        assert (ours - theirs).norm() < 2e-3 * theirs.norm()
        assert figures == pytest.approx({name: float(figure) for name, figure in expected.items()}, abs=1e-4)


class WithTerms(PPO):
    def __init__(self, config, network, critic):
        super().__init__(config, network, critic)
        self.head = torch.nn.Linear(config.width, 1)

    def extra_losses(self, minibatch, log_probs, progress):
        guesses = self.head(self.network.trunk(minibatch.decisions.seats))
        return {"plays": log_probs.sin().sum() / 100, "head": guesses.square().sum() / 100}


@pytest.mark.parametrize("critic", [None, lambda inputs: torch.nn.Linear(inputs, 4)])
@pytest.mark.parametrize(
    "changes", [{"least_chance": 0.2, "minibatches_per_step": 3}, {"opponents": ["smart"], "num_envs": 2}]
)
def test_extra_terms_and_an_own_critic_get_the_gradient_that_torch_gives(changes, critic):
    trainer = Trainer(tiny(threads=1, **changes), Code(method=WithTerms, critic=critic), Ranks())
    learner, (experience,) = trainer.learner, trainer.gather().values()
    weights = list(learner.parameters())
    assert learner.has_compiled_gradient
    for minibatch in experience.minibatches:
        ours, figures = learner.gradient(minibatch, 0.3, weights)
        theirs, expected = Learner.gradient(learner, minibatch, 0.3, weights)
        assert (ours - theirs).norm() < 2e-3 * theirs.norm()
        assert {name: float(figures[name]) for name in expected} == pytest.approx(
            {name: float(figure) for name, figure in expected.items()}, abs=1e-4
        )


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
