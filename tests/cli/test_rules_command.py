from pathlib import Path
from random import Random

import pytest
import tomli_w

from bigtwo_cli.main import main
from bigtwo_env import Rules
from random_tables import CHOICES, PRESETS, random_options


def test_the_presets_are_listed(capsys):
    assert main(["rules"]) == 0
    assert [line.split()[0] for line in capsys.readouterr().out.splitlines()[:8]] == PRESETS


def test_a_rule_set_is_explained_with_its_orders(capsys):
    assert main(["rules", "Taiwan"]) == 0
    words = " ".join(capsys.readouterr().out.split())
    assert "clubs < diamonds < hearts < spades" in words
    assert "quads < straight flush < dragon" in words
    assert "Runs: A2345 < 34567" in words
    assert "the 2 in 23456" in words
    assert "triple" not in words


def test_every_option_changes_the_explanation():
    others = {"players": [2], "hand_size": [9], "suits": ["SHCD"], "opening_card": ["3C"], "straights": ["v2", []]}
    for name, values in (CHOICES | others | {"five_card_plays": [[], ["flush"]]}).items():
        rule_sets = {Rules(players=3), *(Rules(**{"players": 3, name: value}) for value in values)}
        assert len({rules._repr_html_() for rules in rule_sets}) == len(rule_sets) > 1, name


@pytest.mark.parametrize("seed", range(5))
def test_any_rules_are_printed_as_a_file_that_gives_them_back(seed, tmp_path, capsys):
    options, path = random_options(Random(seed)), tmp_path / "house.toml"
    steps = {str(cards): rate for cards, rate in options["penalty_steps"].items()}
    path.write_text(tomli_w.dumps(options | {"penalty_steps": steps}), encoding="utf-8")
    assert main(["rules", str(path), "--toml"]) == 0
    path.write_text(capsys.readouterr().out, encoding="utf-8")
    assert Rules.load(path) == Rules(**options)
    assert main(["rules", str(path)]) == 0
    assert capsys.readouterr().out.startswith("House rules")


@pytest.mark.parametrize("name", ["run-1", "run-1/config.toml"])
def test_the_rules_of_a_run_are_shown(name, capsys):
    assert main(["rules", str(Path(__file__).parents[1] / "stored" / name), "--toml"]) == 0
    assert 'last_card = "highest"' in capsys.readouterr().out


def test_a_misspelt_preset_gets_the_nearest(capsys):
    assert main(["rules", "hongkog"]) == 2
    assert capsys.readouterr() == ("", "bigtwo: unknown preset 'hongkog'; did you mean 'hong-kong'?\n")
