"""The API pages are the list of what is public, so they must agree with the code."""

import importlib
import re
import runpy
from pathlib import Path

import pytest

from bigtwo_agents import evaluate, load, play_out, transitions
from bigtwo_env import Batch, Game

WRITER = runpy.run_path(str(Path(__file__).parents[1] / "docs/api/write_pages.py"))


def test_the_pages_are_current():
    for path, text in WRITER["pages"]().items():
        assert path.read_text(encoding="utf-8") == text, "run python docs/api/write_pages.py"


@pytest.mark.parametrize("package", WRITER["PUBLIC"])
def test_they_list_each_public_name(package):
    assert sorted(WRITER["PUBLIC"][package]) == sorted(importlib.import_module(package).__all__)


def rows_of(package, name):
    page = (WRITER["FOLDER"] / f"{package}.md").read_text(encoding="utf-8")
    section = page.split(f"## `{name}`\n")[1].split("\n## ")[0]
    return {row[0]: row[1:] for row in re.findall(r"^\| `(\w+).*?` \| `(.*?)` \| (.*) \|$", section, re.MULTILINE)}


@pytest.mark.parametrize("package", WRITER["PUBLIC"])
def test_every_array_has_its_shape(package):
    for name in WRITER["PUBLIC"][package]:
        for member, (kind, meaning) in rows_of(package, name).items():
            if re.match(r"(tuple\[)?(ndarray|ArrayLike|Tensor)", kind) and member != "loss":
                assert "shape" in meaning.lower(), f"{name}.{member}"


def test_the_stated_shapes_and_types_are_true():
    batch, game = Batch({"players": 3}, 5, seed=0), Game(seed=0)
    game.play(game.legal_plays()[0])
    game.play(game.legal_plays()[0])
    views, result, data = batch.views(), evaluate("greedy", rules={"players": 3}, deals=7), transitions([game.record()])
    sizes = {
        "players": 3,
        "n_actions": batch.n_actions,
        "plays": len(views.legal()[0]),
        "deals": 7,
        "decisions": len(data),
    }
    sizes |= dict.fromkeys(("size", "views", "rows"), 5) | {"turns": 0}
    arguments = {"step": [load("greedy").act(views)], "values": [batch], "act": [views], "probabilities": [views]}
    samples = {
        "bigtwo_env": {"Views": views, "View": game.view(0), "Batch": batch},
        "bigtwo_agents": {"Agent": load("ppo"), "Result": result, "Transitions": data},
    }
    checked = 0
    for package, things in samples.items():
        for name, thing in things.items():
            for member, (_, meaning) in rows_of(package, name).items():
                if (
                    stated := re.findall(r"(?:(int8|int64|bool|float32),? (?:of )?)?shape \((.*?)\)", meaning)
                ) and member != "history":
                    value = getattr(thing, member)
                    value = value(*arguments.get(member, [])) if callable(value) else value
                    for array, (dtype, shape) in zip(
                        value if isinstance(value, tuple) else [value], stated, strict=True
                    ):
                        assert array.shape == eval(f"({shape.rstrip(',')},)", {}, sizes), f"{name}.{member}"
                        assert dtype in ("", array.dtype.name), f"{name}.{member}"
                        checked += 1
    assert checked > 30
    assert play_out(batch, "greedy").shape == (5, 3)
