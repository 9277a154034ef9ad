import errno
import os
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from bigtwo_agents import load
from bigtwo_env import BigTwoError
from bigtwo_train import Run, resume, train
from tiny import flags, tiny, untimed, weights

MIXED = {"opponents": ["self", "league", "random"], "league_size": 2, "league_interval": 3, "steps": 12_000}


def start(*args):
    return subprocess.Popen([sys.executable, "-m", "bigtwo_cli", "train", *args], stderr=subprocess.PIPE, text=True)


def wait_for_rows(process, rows):
    metrics, deadline = Path("run/metrics.jsonl"), time.monotonic() + 200
    while not metrics.exists() or metrics.read_text(encoding="utf-8").count("\n") < rows:
        assert process.poll() is None, process.stderr.read()
        assert time.monotonic() < deadline
        time.sleep(0.005)


def checkpoints(folder="run"):
    return sorted(Path(folder, "checkpoints").glob("*.safetensors"))


def test_one_seed_gives_the_same_weights_and_another_does_not():
    first, second, other = (weights(train(tiny(seed=seed)).folder) for seed in (1, 1, 2))
    assert first == second != other


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="Windows has no SIGKILL, and cannot catch SIGTERM")
def test_a_run_that_is_killed_three_times_equals_an_unbroken_one():
    whole = train(tiny(**MIXED))
    rng, args = random.Random(0), [*flags(**MIXED), "--out", "run", "--checkpoint-seconds", "0.1"]
    for rows, how in ((6, signal.SIGKILL), (14, signal.SIGTERM), (22, signal.SIGKILL)):
        with start(*args) as process:
            wait_for_rows(process, rows)
            if how == signal.SIGTERM:
                with pytest.raises(BigTwoError, match="another process is training"):
                    resume("run")
            time.sleep(rng.random() / 20)
            process.send_signal(how)
            said = process.communicate()[1]
        assert process.returncode != 0
        assert "Traceback" not in said
        assert ("--resume run" in said) == (how == signal.SIGTERM)
        args = ["--resume", "run"]
    resumed = resume("run")
    assert weights("run") == weights(whole.folder)
    assert untimed(resumed) == untimed(whole)
    events = EventAccumulator("run").Reload().Scalars("losses/entropy")
    assert [event.step for event in events] == [row["steps"] for row in whole.metrics[1:]]
    assert len(checkpoints()) == 2


def test_ctrl_c_saves_the_update_in_hand():
    def interrupting(scores):
        if Path("run/metrics.jsonl").exists() and not sent:
            sent.append(signal.raise_signal(signal.SIGINT))
        return scores

    sent = []
    with pytest.raises(KeyboardInterrupt):
        train(tiny(out="run", steps=6000, threads=1), interrupting)
    assert Run("run").metrics[-1]["progress"] < 1
    assert int(checkpoints()[-1].stem) == Run("run").metrics[-1]["update"]
    resume("run", interrupting)
    assert weights("run") == weights(train(tiny(steps=6000, threads=1)).folder)


@pytest.mark.parametrize("damage", [lambda data: data[:100], lambda data: b"", lambda data: data[:-9] + b"\xff" * 9])
def test_a_damaged_checkpoint_gives_way_to_the_one_before(damage, capsys):
    run = train(tiny(out="run", checkpoint_seconds=0))
    expected = weights("run"), untimed(run)
    newest = checkpoints()[-1]
    newest.write_bytes(damage(newest.read_bytes()))
    assert (weights(resume("run").folder), untimed(run)) == expected
    assert f"{newest.name} is damaged" in capsys.readouterr().err
    for path in checkpoints():
        path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(BigTwoError, match="no undamaged checkpoint"):
        resume("run")
    assert (weights("run"), untimed(run)) == expected


def test_a_full_disk_leaves_the_last_checkpoint_usable(monkeypatch):
    def fsync(descriptor):
        if checkpoints() and list(Path("run/checkpoints").glob(".*.part")):
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patched, pytest.raises(BigTwoError, match=r"cannot write .*No space left"):
        patched.setattr(os, "fsync", fsync)
        train(tiny(out="run", checkpoint_seconds=0))
    assert [path.name for path in Path("run/checkpoints").iterdir()] == ["000000001.safetensors"]
    assert weights(resume("run").folder) == weights(train(tiny()).folder)


def test_a_nan_ends_the_run_and_spares_the_checkpoint():
    class Fragile(torch.nn.Linear):
        broken = True

        def forward(self, seats, plays, owners):
            return super().forward(plays).squeeze(1) * (torch.nan if self.broken and checkpoints() else 1)

    def network(seat_features, play_features):
        return Fragile(play_features, 1)

    with pytest.raises(BigTwoError, match="NaN"):
        train(tiny(out="run", checkpoint_seconds=0), network=network)
    Fragile.broken = False
    assert weights(resume("run", network=network).folder) == weights(train(tiny(), network=network).folder)


def test_a_thread_that_dies_ends_the_run():
    def failing(scores):
        return 1 / 0 if Path("run").exists() else scores

    with pytest.raises(ZeroDivisionError):
        train(tiny(out="run", steps=10**9), failing)


def test_a_run_is_never_written_over():
    before = weights(train(tiny(out="run")).folder)
    with pytest.raises(BigTwoError, match="already holds a run"):
        train(tiny(out="run", seed=5))
    with pytest.raises(BigTwoError, match="not empty"):
        train(tiny(out="."))
    with pytest.raises(BigTwoError, match="keeps its seed"):
        resume("run", seed=5)
    assert weights("run") == before
    assert load("run").trained_for.players == 4
