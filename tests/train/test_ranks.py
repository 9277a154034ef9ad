"""Two gloo ranks, which meet through a file and talk on loopback alone."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

RANK = """
import hashlib, json, os, sys
import torch.distributed as dist
from bigtwo_train.networks import PolicyNetwork
from bigtwo_env import BigTwoError
from bigtwo_train import Config, resume, train

rank, stage = int(sys.argv[1]), sys.argv[2]
dist.init_process_group("gloo", init_method=f"file://{os.getcwd()}/{stage}", rank=rank, world_size=2)
made, seen = [], []

def network(seat_features, play_features):
    made.append(PolicyNetwork(seat_features, play_features, 64, 2, 32, 1))
    return made[-1]

def objective(scores):
    if stage == "lost" and rank == 1 and os.path.exists("run/checkpoints/000000004.safetensors"):
        os._exit(9)
    seen.append(scores.tolist())
    return scores

# Fifteen updates need a higher learning rate than the default, which suits hundreds.
config = Config(steps=60_000, num_envs=256, num_steps=8, threads=1, against=["random"], evaluations=1,
                learning_rate=5e-3, final_deals=0, checkpoint_seconds=0, out="run")
try:
    train(config, objective, network=network) if stage == "lost" else resume("run", objective, network=network)
except BigTwoError as error:
    sys.exit(str(error))
digest = hashlib.sha256(b"".join(weight.detach().numpy().tobytes() for weight in made[0].parameters()))
print(json.dumps({"weights": digest.hexdigest(), "last_deals": seen[-20:]}))
dist.destroy_process_group()
"""


def loopback():
    return next(name for _, name in socket.if_nameindex() if name.startswith("lo"))


def launch(stage):
    options = {
        "env": os.environ | {"GLOO_SOCKET_IFNAME": loopback()},
        "stdout": subprocess.PIPE,
        "stderr": subprocess.PIPE,
    }
    ranks = [subprocess.Popen([sys.executable, "-c", RANK, str(rank), stage], text=True, **options) for rank in (0, 1)]
    try:
        return [(*rank.communicate(timeout=300), rank.returncode) for rank in ranks]
    finally:
        for rank in ranks:
            rank.kill()


def on_two_ranks(script):
    """Starts the script as torchrun does, and returns what each rank printed."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    shared = os.environ | {
        "WORLD_SIZE": "2",
        "MASTER_ADDR": "127.0.0.1",
        "MASTER_PORT": port,
        "GLOO_SOCKET_IFNAME": loopback(),
    }
    options = {"stdout": subprocess.PIPE, "text": True}
    ranks = [subprocess.Popen([sys.executable, "-c", script], env=shared | {"RANK": rank}, **options) for rank in "01"]
    try:
        printed = [rank.communicate(timeout=300)[0] for rank in ranks]
    finally:
        for rank in ranks:
            rank.kill()
    assert [rank.returncode for rank in ranks] == [0, 0]
    return printed


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="its loopback interface and meeting file are named as on Unix")
def test_a_lost_rank_ends_the_run_and_two_ranks_resume_it_with_equal_weights():
    (_, said, status), _ = launch("lost")
    assert status == 1
    assert "lost its connection to another rank" in said

    outcomes = launch("resumed")
    assert [status for _, _, status in outcomes] == [0, 0], outcomes
    first, second = (json.loads(printed) for printed, _, _ in outcomes)
    assert first["weights"] == second["weights"]
    assert first["last_deals"] != second["last_deals"]
    rows = [json.loads(line) for line in Path("run/metrics.jsonl").read_text(encoding="utf-8").splitlines()]
    assert [row["steps"] for row in rows] == [2 * 256 * 8 * update for update in range(16)]
    assert rows[-1]["score/random"] > 7


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="its loopback interface is named as on Unix")
def test_under_torchrun_a_second_run_a_callback_and_a_sweep_work():
    script = """
from bigtwo_train import Config, sweep, train
config = Config(steps=2000, num_envs=64, num_steps=8, threads=1, against=["random"], evaluations=0, final_deals=10)
rows = []
train(config, callback=rows.append)
try:
    train(config, callback=lambda row: 1 / 0)
except ZeroDivisionError:
    print(len(rows), sweep(config, {"width": [8, 16]}, seeds=1, out="sweep").results[1]["mean"])
"""
    first, second = (printed.split() for printed in on_two_ranks(script))
    assert (first[0], second[0], float(first[1])) == ("2", "0", float(second[1]))


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="its loopback interface is named as on Unix")
def test_the_groups_that_carried_tensors_are_gone_before_python_exits():
    """A thread of one that is left can abort a rank that has finished, and the other machines then wait for it."""
    script = """
import atexit, weakref, torch.distributed as dist
from bigtwo_train import Config, train
used, all_reduce = set(), dist.all_reduce

def noting(tensor, group=None):
    used.add(weakref.ref(group or dist.group.WORLD))
    all_reduce(tensor, group=group)

dist.all_reduce = noting
atexit.register(lambda: print([group() is None for group in used]))
train(Config(steps=1, num_envs=64, num_steps=8, threads=1, evaluations=0, final_deals=0))
kept_by_a_library = dist.group.WORLD
"""
    assert on_two_ranks(script) == ["[True]\n"] * 2
