"""Two machines under torchrun, as two network namespaces joined by one cable. Nothing can leave them."""

import os
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from bigtwo_train import Run
from tiny import flags, untimed, weights

ADDRESSES = ("192.0.2.1", "192.0.2.2")


def ip(*words):
    subprocess.run(["ip", *words], check=True, capture_output=True)


@pytest.fixture
def machines():
    names = [f"bigtwo-{os.getpid()}-{side}" for side in "ab"]
    with ExitStack() as made:
        try:
            for name in names:
                ip("netns", "add", name)
                made.callback(ip, "netns", "delete", name)
        except (OSError, subprocess.CalledProcessError):
            pytest.skip("network namespaces need Linux, iproute2 and root")
        ip("link", "add", "cable", "netns", names[0], "type", "veth", "peer", "name", "cable", "netns", names[1])
        for name, address in zip(names, ADDRESSES, strict=True):
            ip("-n", name, "address", "add", f"{address}/24", "dev", "cable")
            for link in ("lo", "cable"):
                ip("-n", name, "link", "set", link, "up")
        yield names


@contextmanager
def launched(machines, port, *args):
    """Each machine has its own folder, so only the first can see the run."""
    nodes = []
    try:
        for rank, name in enumerate(machines):
            Path(f"machine{rank}").mkdir(exist_ok=True)
            torchrun = [sys.executable, "-m", "torch.distributed.run", "--nnodes", "2", "--node-rank", str(rank)]
            meeting = ["--master-addr", ADDRESSES[0], "--master-port", str(port), "--local-addr", ADDRESSES[rank]]
            command = ["ip", "netns", "exec", name, *torchrun, *meeting, "-m", "--", "bigtwo_cli", "train", *args]
            options = {"env": os.environ | {"GLOO_SOCKET_IFNAME": "cable"}, "stderr": subprocess.PIPE, "text": True}
            nodes.append(subprocess.Popen(command, cwd=f"machine{rank}", **options))
        yield nodes
    finally:
        for node in nodes:
            kill(node)


def kill(node):
    if node.poll() is None:
        for process in (*psutil.Process(node.pid).children(recursive=True), node):
            with suppress(psutil.NoSuchProcess):
                process.kill()


def finish(machines, port, *args):
    with launched(machines, port, *args) as nodes:
        for node in reversed(nodes):  # If the second fails, the first waits five minutes for it.
            said = node.communicate(timeout=300)[1]
            assert node.returncode == 0, said


@pytest.mark.slow
def test_a_run_on_two_machines_survives_the_loss_of_one(machines):
    settings = flags(steps=100_000, threads=1, checkpoint_seconds=0.2)
    with launched(machines, 29500, *settings, "--out", "run") as (first, second):
        while not list(Path("machine0/run").glob("checkpoints/*.safetensors")):
            assert first.poll() is None, first.stderr.read()
            time.sleep(0.02)
        kill(second)
        assert "lost its connection to another rank" in first.communicate(timeout=300)[1]
    assert Run("machine0/run").metrics[-1]["progress"] < 1
    finish(machines, 29501, "--resume", "run")
    finish(machines, 29502, *settings, "--out", "whole")
    assert weights("machine0/run") == weights("machine0/whole")
    assert untimed(Run("machine0/run")) == untimed(Run("machine0/whole"))
    assert not list(Path("machine1").iterdir())
