import json

import pytest

from bigtwo_cli.main import main
from bigtwo_env import Game, Rules, read_records, write_records


def evaluated(capsys, *args):
    assert main(["eval", "smart", "--against", "greedy", "--json", *map(str, args)]) == 0
    (result,) = json.loads(capsys.readouterr().out)
    return result


def test_the_recorded_deals_of_a_match_repeat_it_under_their_own_rules(tmp_path, capsys):
    first = evaluated(capsys, "--rules", "taiwan", "--deals", 6, "--seed", 4, "--record", tmp_path / "games.jsonl")
    again = evaluated(capsys, "--hands", tmp_path / "games.jsonl", "--seed", 4)
    for key in ("rules", "deals", "games", "mean", "ci95", "placings"):
        assert again[key] == first[key]
    fewer = evaluated(capsys, "--hands", tmp_path / "games.jsonl", "--deals=2", "--rules", "pagat")
    assert (fewer["deals"], Rules.load(fewer["rules"])) == (2, Rules.load("pagat"))
    assert fewer["setup"]["hands"] != again["setup"]["hands"]


def test_hands_alone_will_do_and_a_deal_that_moved_round_the_table_counts_once(tmp_path, capsys):
    one, other = (Game(seed=seed).record()["hands"] for seed in (1, 2))
    deals = [{"hands": one}, {"hands": one[1:] + one[:1]}, {"hands": other, "leader": 2}]
    (tmp_path / "deals.json").write_text(json.dumps(deals), "utf-8")
    assert evaluated(capsys, "--hands", tmp_path / "deals.json", "--record", tmp_path / "out.jsonl")["deals"] == 2
    played = [(record["hands"], record["leader"]) for record in read_records(tmp_path / "out.jsonl")]
    assert played == [(one, None)] * 4 + [(other, 2)] * 4


@pytest.mark.parametrize(
    ("presets", "flags", "cause"),
    [
        ([], "", "holds no deal"),
        (["standard", "pagat"], "", "line 2: its rules differ"),
        (["standard"], "--deals 2", "only 1 different"),
        (["standard"], "--sealed", "must not meet a deal twice"),
    ],
)
def test_deals_that_cannot_be_played_as_asked_are_refused(tmp_path, capsys, presets, flags, cause):
    write_records(tmp_path / "deals.jsonl", [Game(preset, 1).record() for preset in presets])
    assert main(["eval", "greedy", "--hands", str(tmp_path / "deals.jsonl"), *flags.split()]) == 2
    assert cause in capsys.readouterr().err
