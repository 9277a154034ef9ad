import copy
import pickle
import re
import tomllib
from contextlib import suppress
from pathlib import Path
from random import Random
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bigtwo_env import Game, Rules, RulesError
from oracle import DEFAULTS, STRAIGHTS
from random_tables import CHOICES, PRESETS, random_options

ROOT = Path(__file__).parents[2]
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)
HOUSE = '# 我們的規則\nbase = "taiwan"\n\npass_locks = false\nsuits = "♦♣♥♠"\n'


def test_the_defaults():
    assert Rules().options() == DEFAULTS | {"hand_size": 13}
    assert [Rules(players=n).hand_size for n in (2, 3)] == [17, 17]
    assert Rules.load({"base": "taiwan", "players": 2, "hand_size": None}).hand_size == 17


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ({"straights": "v1", "flushes": "V1"}, {}),
        ({"straights": "v6", "flushes": "v3"}, {"straights": "a2345-low", "flushes": "all-ranks"}),
        ({"straights": STRAIGHTS["a2345-high"]}, {"straights": "v5"}),
        ({"straights": [34567, "10-j-q-k-a"]}, {"straights": ["34567", "TJQKA"]}),
        ({"Pass-Locks": False, "SCORING": "Hong_Kong"}, {"pass_locks": False, "scoring": "hong-kong"}),
        ({"five_card_plays": ["Full House", "straight-flush"]}, {"five_card_plays": ["full_house", "straight_flush"]}),
        ({"suits": "♣ < ♦ < ♥ < ♠", "opening_card": "梅花3"}, {"suits": "CDHS", "opening_card": "3C"}),
        ({"suits": ["clubs", "spades", "hearts", "diamonds"]}, {"suits": "CSHD"}),
    ],
)
def test_spellings_of_one_rule_set_are_equal(typed, meant):
    assert Rules.load(typed) == Rules(**meant)
    assert hash(Rules.load(typed)) == hash(Rules(**meant))


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("tiawan", "did you mean 'taiwan'"),
        (None, "unknown preset"),
        ("missing.toml", "cannot read missing.toml"),
        ("a\0.toml", "not a file name"),
        ({"base": "house.toml"}, "unknown preset"),
        ({"bomb": True}, "did you mean 'bombs'"),
        ({"bombs": True, "Bombs": False}, "given twice"),
        ({"bombs": "maybe"}, "true or false"),
        ({"flushes": "top-crad"}, "did you mean 'top-card'"),
        ({"players": 5}, "players cannot be 5"),
        ({"players": True}, "players cannot be true"),
        ({"hand_size": 14}, "more than 52 cards"),
        ({"hand_size": 0}, "hand_size cannot be 0"),
        ({"suits": "DCHH"}, "each once"),
        ({"suits": set("DCHS")}, "each once"),
        ({"opening_card": "3D 4D"}, "one card"),
        ({"five_card_plays": ["flush", "Flush"]}, "flush twice"),
        ({"five_card_plays": {"flush", "quads"}}, "must be a list"),
        ({"five_card_plays": ["flush"], "bombs": True}, "bombs needs"),
        ({"straights": ["23456", "34562"]}, "twice"),
        ({"straights": ["34568"]}, "not a run"),
        ({"jokers": 2, "format": 2}, "format 2 is newer"),
    ],
)
def test_a_refusal_names_the_cause(source, cause):
    with pytest.raises(RulesError, match=cause):
        Rules.load(source)


@pytest.mark.parametrize("seed", range(20))
def test_rules_survive_their_options_repr_and_pickle(seed):
    rules = Rules(**random_options(Random(seed)))
    assert Rules.load(rules.options()) == eval(repr(rules)) == pickle.loads(pickle.dumps(rules)) == rules


def test_a_copy_with_changes_is_like_any_other_rules():
    assert Rules(players=2).model_copy(update={"players": 4}) == Rules()
    assert Rules.load("taiwan").model_copy(update={"Players": "3"}) == Rules.load({"base": "taiwan", "players": 3})
    assert Rules(hand_size=5).model_copy(update={"players": 2}).hand_size == 5
    assert copy.deepcopy(Rules(players=2)).model_copy(update={"flushes": "v2"}) == Rules(players=2, flushes="top-card")
    assert pickle.loads(pickle.dumps(Rules(players=2))).model_copy(update={"players": 4}) == Rules()
    with pytest.raises(RulesError, match="more than 52 cards"):
        Rules(players=2, hand_size=17).model_copy(update={"players": 4})


def unpickled(**options):
    state = Rules().__getstate__()
    rules = Rules.__new__(Rules)
    rules.__setstate__(state | {"__dict__": state["__dict__"] | options})
    return rules


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize(
    "options", [{"hand_size": 0}, {"players": 9}, {"straights": "all"}, {"hand_size": 26}], ids=str
)
@pytest.mark.parametrize(
    "make",
    [
        lambda **options: Rules().model_copy(update=options),
        lambda **options: Rules().copy(update=options),
        lambda **options: Rules().__replace__(**options),
        Rules.model_construct,
        unpickled,
    ],
    ids=["model_copy", "copy", "replace", "model_construct", "pickle"],
)
def test_no_way_of_making_rules_skips_their_checks(make, options):
    with pytest.raises(RulesError):
        make(**options)


def test_rules_that_were_built_past_their_constructor_never_reach_the_engine():
    with pytest.raises(RulesError, match="unknown straights"):
        Game(Rules.model_validate(SimpleNamespace(straights="all"), from_attributes=True))


def test_a_run_or_a_config_gives_its_rules(tmp_path):
    run = ROOT / "tests" / "stored" / "run-1"
    assert Rules.load(run) == Rules.load(str(run / "config.toml")) == Rules(last_card="highest")
    (folder := tmp_path / "mine").mkdir()
    (folder / "house.toml").write_text("players = 3", encoding="utf-8")
    for named, rules in (("taiwan", Rules.load("taiwan")), ("house.toml", Rules(players=3))):
        (folder / "config.toml").write_text(f'format = 1\nsteps = 5\nrules = "{named}"', encoding="utf-8")
        assert Rules.load("mine") == rules


def test_rules_are_frozen():
    with pytest.raises(ValueError, match="frozen"):
        Rules.load("standard").players = 3
    Rules.load("standard").options()["five_card_plays"].clear()
    assert Rules.load("standard") == Rules()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_files_are_read_as_editors_save_them(tmp_path, encoding, ending):
    path = tmp_path / "我們的\u3000rules.toml"
    path.write_bytes(HOUSE.replace("\n", ending).encode(encoding))
    assert Rules.load(str(path)) == Rules.load({"base": "taiwan", "pass_locks": False, "suits": "DCHS"})


def test_curly_quotes_capitals_and_a_comment_in_a_legacy_encoding_are_forgiven(tmp_path):
    (path := tmp_path / "rules.toml").write_bytes(
        "# 大老二\n".encode("big5") + "Scoring = “Win”\nbombs = True".encode()
    )
    assert Rules.load(path) == Rules(scoring="win", bombs=True)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("bombs = true\nscoring = win", "not valid TOML.*line 2.*scoring = win"),
        ("plyers = 3", "rules.toml: unknown option 'plyers'; did you mean 'players'"),
        ("\n", "is empty"),
        ("\x1b[2Jbombs = true", r"not valid TOML.*: \\x1b\[2Jbombs"),
        ('rules = "taiwan"\nplayers = 3', "'players' stands beside 'rules'"),
        ('rules = "rules.toml"', "unknown option 'rules'"),
        ("rules = 3", "unknown preset 3"),
        pytest.param("#" * 64_001, "limit of 64,000", id="long"),
        pytest.param("a." * 30_000 + "a = 1", "more than 199 dots", id="dotted"),
        pytest.param("a = " + "[" * 30_000, "not valid TOML", id="nested"),
    ],
)
def test_a_wrong_file_is_named(tmp_path, text, cause):
    (path := tmp_path / "rules.toml").write_text(text, encoding="utf-8")
    with pytest.raises(RulesError, match=cause):
        Rules.load(path)


atoms = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=6) | st.sampled_from(["v1", "flush"])


@seeded
@given(st.dictionaries(st.sampled_from([*DEFAULTS, "base", "format", 1]), atoms | st.lists(atoms), max_size=2))
def test_any_options_give_playable_rules_or_a_rules_error(options):
    with suppress(RulesError):
        assert Game(options, seed=0).legal_plays()


@seeded
@given(st.integers(0, len(HOUSE.encode())), st.binary(max_size=12), st.integers(0, 30))
def test_any_damage_to_a_file_gives_rules_or_a_rules_error(tmp_path_factory, place, noise, lost):
    path = tmp_path_factory.getbasetemp() / "damaged.toml"
    path.write_bytes(HOUSE.encode()[:place] + noise + HOUSE.encode()[place + lost :])
    with suppress(RulesError):
        assert isinstance(Rules.load(path), Rules)


def test_the_house_rules_show_every_option_with_its_true_value():
    path = ROOT / "configs" / "house-rules.toml"
    shown = tomllib.loads(re.sub(r"(?m)^# (?=\w+ = )", "", path.read_text(encoding="utf-8")))
    assert set(shown) == {*DEFAULTS, "base", "format"}
    assert Rules.load(shown) == Rules.load(path)


def test_the_manual_names_every_option_value_and_preset():
    manual = (ROOT / "docs" / "rules.md").read_text(encoding="utf-8")
    values = [value for values in [*CHOICES.values(), STRAIGHTS] for value in values if isinstance(value, str)]
    assert [name for name in [*Rules().options(), *PRESETS] if f"| `{name}` |" not in manual] == []
    assert [value for value in values if f'`"{value}"`' not in manual] == []


def test_rules_from_a_file_go_by_its_name_and_stay_the_same_value():
    Path("house.toml").write_text("players = 3\nscoring = 'win'", encoding="utf-8")
    rules, same = Rules.load("house.toml"), Rules(players=3, scoring="win")
    assert (str(rules), str(same)) == ("house.toml", "house (players=3, scoring=win)")
    assert {rules, same, pickle.loads(pickle.dumps(rules))} == {same}
    assert "house.toml" not in f"{rules.model_copy(update={'players': 2})} {rules.options()} {rules!r}"


def test_only_a_preset_goes_by_a_presets_name():
    Path("taiwan").write_text("players = 3", encoding="utf-8")
    Path("mine.toml").write_text("base = 'taiwan'", encoding="utf-8")
    assert [str(Rules.load(Path(name))) for name in ("taiwan", "mine.toml")] == ["house (players=3)", "taiwan"]
