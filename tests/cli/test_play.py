import io
import json

import pytest

from bigtwo_cli.main import main
from bigtwo_env import Game, read_records, replay

HAND = "4C 5D 5H 7S 8D 9C TD JH QS KD KH AC 2S"
LEADS = next(seed for seed in range(99) if Game(seed=seed).turn == 0)


@pytest.fixture
def play(monkeypatch, capsys):
    def typing(*lines, rules="standard", seed=LEADS):
        monkeypatch.setattr("sys.stdin", io.StringIO("".join(f"{line}\n" for line in lines)))
        args = ["--against", "greedy", "--hints", "planner", "--rules", rules, "--seed", str(seed), "--record", "mine"]
        assert main(["play", *args]) == 0
        return " ".join(capsys.readouterr().out.split()), list(read_records("mine"))

    return typing


def test_mistakes_are_explained_and_asked_again(play):
    missing = Game(seed=LEADS).view(1).hand[0]
    shown, (record,) = play("3X", missing, "pass", "undo", "hint", "plays", "方塊3", "quit")
    for words in ("neither a rank nor a suit", f"does not hold {missing}", "may not pass", "nothing to undo", "100%"):
        assert words in shown
    assert record["plays"][0] == "3D"
    assert not replay(record).over


def test_undo_goes_back_to_the_last_choice(play):
    _, (record,) = play("3D", "UNDO")
    assert record["plays"] == []


def test_the_score_runs_on_from_deal_to_deal(play, tmp_path):
    (tmp_path / "short.toml").write_text("hand_size = 1")
    games = [Game("short.toml", seed=seed) for seed in (0, 1, 2)]
    lines = [line for game in games for line in [*game.view(0).hand * (game.turn == 0), "y"]]
    shown, records = play(*lines[:-1], "n", rules="short.toml", seed=0)
    scores = [replay(record).scores[0] for record in records]
    assert len(scores) == 3
    assert f"you {scores[-1]:+} {sum(scores):+}" in shown
    assert records[0]["agents"] == ["you", "greedy", "greedy", "greedy"]


def test_advise_prints_json_best_first(capsys):
    assert main(["advise", "--hand", HAND, "--history", "3D 3H，過", "--agent", "greedy", "--json"]) == 0
    best = json.loads(capsys.readouterr().out)[0]
    assert (best["play"], best["probability"]) == ("5D 5H", 1)


def test_advise_names_the_turn_of_an_impossible_history(capsys):
    assert main(["advise", "--hand", HAND, "--history", "3D, 6C, 4D"]) == 2
    assert "turn 3: 4D (single) does not beat 6C" in capsys.readouterr().err
