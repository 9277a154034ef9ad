"""docs/api.md is the list of what is public, so it must agree with the code."""

import importlib
import inspect
import re
from pathlib import Path

import pytest
import torch

from bigtwo_agents import CrossTable, advise, compare, load
from bigtwo_env import Batch, Game
from bigtwo_train import Config, Learner, Run, Sweep

TESTS = Path(__file__).parent
PAGE = (TESTS.parent / "docs/api.md").read_text(encoding="utf-8")
PACKAGES = ["bigtwo_env", "bigtwo_agents", "bigtwo_train"]


def entries(package):
    """Each name on the page, with its arguments and its members."""
    section = PAGE.split(f"## `{package}`")[1].split("\n## ")[0]
    for names, members in re.findall(r"^\| (`.*?) \| .* \|(.*)\|$", section, re.MULTILINE):
        for name, arguments in re.findall(r"`(\w+)(?:\((.*?)\))?`", names):
            yield name, re.findall(r"\w+", arguments), re.findall(r"`(\w+)`", members)


@pytest.mark.parametrize("package", PACKAGES)
def test_the_page_lists_each_public_name_with_its_arguments(package):
    module = importlib.import_module(package)
    assert sorted(name for name, _, _ in entries(package)) == sorted(module.__all__)
    for name, arguments, _ in entries(package):
        thing = getattr(module, name)
        if arguments:
            taken = inspect.signature(thing.__init__ if inspect.isclass(thing) else thing).parameters
            assert arguments == [argument for argument in taken if argument != "self"]


def test_each_member_on_the_page_exists():
    game, batch, gain = Game(seed=0), Batch(size=1), compare("smart", "greedy", deals=2)
    (advice,) = advise("3D", rules={"hand_size": 1}, agent="greedy")
    things = [game, game.view(0), advice.play, batch, batch.views(), gain, gain.first, advice, CrossTable([], [], [])]
    samples = {type(thing).__name__: thing for thing in things}
    samples |= {
        "Run": Run(TESTS / "stored/run-1"),
        "Agent": load("smart"),
        "Learner": Learner(Config(), torch.nn.Linear(1, 1), None),
    }
    samples["Sweep"] = Sweep(TESTS / "stored/sweep-1")
    for package in PACKAGES:
        for name, _, members in entries(package):
            sample = samples.get(name, getattr(importlib.import_module(package), name))
            assert [
                member for member in members if member not in {*dir(sample), *getattr(sample, "__annotations__", ())}
            ] == []
