"""Trained agents play without torch, on one thread for each worker. These run with no limit on torch's threads."""

import multiprocessing
import os
import subprocess
import sys
from pathlib import Path

import pytest

UNLIMITED = {name: value for name, value in os.environ.items() if not name.endswith("_NUM_THREADS")}
RUN = Path(__file__).parents[1] / "stored/run-1"


def python(program):
    done = subprocess.run([sys.executable, "-c", program], env=UNLIMITED, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()[-1]


def test_evaluating_trained_agents_imports_no_torch_and_starts_no_threads():
    program = f"""
import sys, psutil
from bigtwo_agents import evaluate
from bigtwo_cli.main import main
threads = psutil.Process().num_threads()
evaluate("ppo", {str(RUN)!r}, deals=300, workers=1)
more = psutil.Process().num_threads() - threads
status = main(["eval", "ppo", "--against", "champion", "--deals", "1"])
print(status, more, "torch" in sys.modules)
"""
    assert python(program) == "0 0 False"


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="there is no fork")
def test_forked_environments_play_a_policy_even_after_torch_has_used_its_threads():
    program = """
import gymnasium, numpy as np, torch
torch.ones(600, 600) @ torch.ones(600, 600)
envs = gymnasium.make_vec(
    "bigtwo_agents:BigTwo-v0", 2, vectorization_mode="async", vector_kwargs={"context": "fork"}, opponents="ppo"
)
envs.reset(seed=0)
print(sum(envs.step(np.argmax(envs.call("action_masks"), axis=1))[2].sum() for _ in range(60)))
envs.close()
"""
    assert int(python(program)) >= 2
