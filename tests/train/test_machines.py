"""Machines that cannot be had in a test stand in as mocks, or as torch's `meta` device."""

import os
import threading
from unittest.mock import Mock

import pytest
import torch
import torch.distributed as dist

from bigtwo_env import BigTwoError
from bigtwo_train import PPO, Config, train
from bigtwo_train.hardware.ranks import Ranks
from bigtwo_train.learners.state import packed_state, unpack
from bigtwo_train.own_code.parts import Code
from bigtwo_train.trainer import Trainer
from tiny import tiny


@pytest.fixture
def mac(monkeypatch):
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)


@pytest.fixture
def torchrun(monkeypatch):
    """Rank 0 of two, on a machine with one GPU."""
    for name in ("WORLD_SIZE", "LOCAL_WORLD_SIZE"):
        monkeypatch.setenv(name, "2")
    started = Mock()
    mocks = {
        "init_process_group": started,
        "is_initialized": lambda: started.called,
        "get_rank": lambda: 0,
        "get_world_size": lambda: 2,
        "group": Mock(),
        "new_group": Mock(),
        "broadcast_object_list": Mock(),
    }
    for name, mock in mocks.items():
        monkeypatch.setattr(dist, name, mock)
    monkeypatch.setattr("atexit.register", Mock())
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    return started


def test_auto_skips_mps_and_says_which_device_it_took(mac, capsys):
    train(tiny(device="auto", steps=1))
    assert "on the CPU, since torch finds no CUDA device" in capsys.readouterr().err


def test_mps_is_called_from_one_thread(mac, monkeypatch):
    class Noting(torch.nn.Linear):
        def forward(self, seats, plays, owners):
            threads.add(threading.get_ident())
            return super().forward(plays).squeeze(1)

    threads = set()
    monkeypatch.setattr(torch.nn.Module, "to", lambda module, device: module)
    train(tiny(device="mps", steps=1, final_deals=600), network=lambda _, size: Noting(size, 1))
    assert threads == {threading.get_ident()}


@pytest.mark.parametrize(
    ("device", "nccl", "cause"),
    [("cuda", True, "has 1 for 2 ranks"), ("cuda", False, "need NCCL"), ("mps", True, "cannot share gradients on mps")],
)
def test_ranks_that_cannot_work_are_refused_at_the_start(torchrun, monkeypatch, tmp_path, device, nccl, cause):
    monkeypatch.setattr(dist, "is_nccl_available", lambda: nccl)
    with pytest.raises(BigTwoError, match=cause):
        train(tiny(device=device))
    assert not list(tmp_path.iterdir())


def test_training_leaves_the_callers_generator_alone():
    before = torch.get_rng_state()
    train(tiny(steps=1, belief_steps=1))
    assert torch.equal(torch.get_rng_state(), before)


@pytest.mark.parametrize("learner", ["ppo", "dmc"])
def test_on_a_gpu_one_pass_serves_all_deals_and_no_minibatch_waits_for_it(learner, monkeypatch):
    """`meta` tensors hold no numbers, so reading one fails. The rollout is let off, and gets zeros."""
    monkeypatch.setattr("bigtwo_train.trainer.find_device", lambda name: torch.device("meta"))
    config, sizes = tiny(learner=learner, threads=4), []
    with monkeypatch.context() as patched:
        patched.setattr(torch.Tensor, "cpu", lambda tensor: torch.zeros(tensor.shape))
        trainer = Trainer(config, Code(), Ranks(), None)
        trainer.learner.network.register_forward_pre_hook(lambda _, inputs: sizes.append(len(inputs[0])))
        lessons = trainer.gather()
    assert sizes == [config.num_envs] * config.num_steps
    monkeypatch.setattr(torch, "from_numpy", Mock(side_effect=AssertionError("the rollout left the device")))
    figures = trainer.learn(lessons, 0.5)
    assert len(figures) == config.num_steps
    assert all(figure.is_meta for row in figures for figure in row.values())


def test_on_a_gpu_a_learner_knows_its_device_at_once_and_its_cpu_state_stays_on_the_cpu(monkeypatch):
    class Keeping(PPO):
        def __init__(self, config, network, critic):
            super().__init__(config, network, critic)
            self.first_device = self.device

    monkeypatch.setattr("bigtwo_train.trainer.find_device", lambda name: torch.device("meta"))
    learner = Trainer(tiny(), Code(method=Keeping), Ranks()).learner
    learner.state["buffer"] = torch.ones(3)
    assert learner.first_device.type == "meta"
    assert unpack(*packed_state(learner), learner.device)["buffer"].tolist() == [1, 1, 1]


@pytest.mark.parametrize("words", ["DefaultCPUAllocator: not enough memory: you tried to", "MPS backend out of memory"])
def test_each_systems_words_for_a_lack_of_memory_give_the_short_message(words):
    def failing(*sizes):
        raise RuntimeError(words)

    with pytest.raises(BigTwoError, match="ran out of memory"):
        train(tiny(), network=failing)


def test_a_number_that_would_overflow_is_refused():
    with pytest.raises(BigTwoError, match="clip_coef"):
        Config(clip_coef=1e39)


@pytest.mark.skipif("WINEPREFIX" in os.environ, reason="some errors in torch, such as this, damage the heap of Wine 8")
def test_running_out_of_memory_gives_a_short_message():
    with pytest.raises(BigTwoError, match="ran out of memory"):
        train(Config(), network=lambda *_: torch.nn.Linear(1 << 28, 1 << 28))
