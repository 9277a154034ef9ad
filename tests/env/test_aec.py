import copy
import pickle
import subprocess
import sys
import warnings

import numpy as np
import pettingzoo
import pytest

import bigtwo_env
import oracle
from bigtwo_env import Batch, BigTwoError, Game, IllegalPlay, Rules
from random_tables import PRESETS

with warnings.catch_warnings():
    warnings.simplefilter("ignore", DeprecationWarning)  # A bundled game gives one when pygame is installed.
    from pettingzoo.test import api_test, render_test, seed_test
    from pettingzoo.test.state_test import test_state_space as check_state_space

pytestmark = pytest.mark.filterwarnings("error", "ignore:an illegal action has forfeited")

TABLES = [*PRESETS, {"players": 2}, {"players": 3}, {"scoring": "places"}, {"players": 3, "scoring": "places"}]
every_table = pytest.mark.parametrize("rules", TABLES, ids=str)
both_encodings = pytest.mark.parametrize("actions", ["plays", "cards"])
PLAY, PASS = 52, 53
ENDGAME = ["3D 3H 9H", "4D 4C 5S 6S", "7D 8D", "TD JD QD KD AD"]
DRAGON = "3C 4D 5H 6S 7C 8D 9H TS JC QD KH AS 2C"


def dealt(hands=ENDGAME, **settings):
    env = bigtwo_env.env(**settings)
    env.reset(options={"hands": hands})
    return env


def deck(env):
    return [rank + suit for rank in oracle.RANKS for suit in env.rules.suits]


def allowed(env):
    return np.flatnonzero(env.last()[0]["action_mask"]).tolist()


def play(env, *plays):
    for text in plays:
        if env.action_space("player_0").n != 54:
            env.step(env.game.view(env.game.turn).action_of(text))
            continue
        for action in [PASS] if text == "pass" else [*sorted(map(deck(env).index, text.split())), PLAY]:
            env.step(action)


def snapshot(env):
    seen = [env.observe(agent) for agent in env.possible_agents]
    arrays = [array.tobytes() for observation in seen for array in observation.values()]
    return copy.deepcopy((env.game.record(), env.agent_selection, env.rewards, env.terminations, env.infos, arrays))


def finish(env):
    """Plays on at random, and returns what `last` paid each agent over the whole deal."""
    rng, totals = np.random.default_rng(0), dict.fromkeys(env.possible_agents, 0)
    for agent in env.agent_iter():
        _, reward, ended, _, _ = env.last()
        totals[agent] += reward
        env.step(None if ended else rng.choice(allowed(env)))
    return tuple(totals.values())


@every_table
@both_encodings
def test_pettingzoos_own_tests_pass(rules, actions):
    def make(**settings):
        return bigtwo_env.env(rules, actions, **settings)

    api_test(make(), num_cycles=100)
    seed_test(make, num_cycles=20)
    render_test(make)
    check_state_space(make())


def test_the_registry_passes_settings_on():
    env = pettingzoo.make("aec", "bigtwo/bigtwo-v0", rules={"players": 3}, actions="Cards")
    assert env.possible_agents == ["player_0", "player_1", "player_2"]
    assert env.action_space("player_2").n == 54


@every_table
def test_the_play_mask_is_the_oracles_through_deal_after_deal(rules):
    env, rng = bigtwo_env.env(rules), np.random.default_rng(0)
    table = oracle.Table(**env.rules.options())
    for seed in (5, None):
        env.reset(seed=seed)
        deal = oracle.Deal(table, env.game.record()["hands"])
        while deal.turn is not None:
            view = env.game.view(deal.turn)
            assert env.agent_selection == f"player_{deal.turn}"
            assert {frozenset(view.play_of(action).cards) for action in allowed(env)} == deal.legal()
            assert sum(env.observe(agent)["action_mask"].any() for agent in env.agents) == 1
            action = rng.choice(allowed(env))
            deal.play(view.play_of(action).cards)
            env.step(action)
        assert finish(env) == deal.scores


@every_table
def test_the_card_mask_is_the_oracles_through_deal_after_deal(rules):
    env, rng = bigtwo_env.env(rules, "cards"), np.random.default_rng(0)
    table, cards = oracle.Table(**env.rules.options()), deck(env)
    for seed in (6, None):
        env.reset(seed=seed)
        deal, picks = oracle.Deal(table, env.game.record()["hands"]), []
        while deal.turn is not None:
            paths = [[*sorted(map(cards.index, play)), PLAY] if play else [PASS] for play in deal.legal()]
            assert set(allowed(env)) == {path[len(picks)] for path in paths if path[: len(picks)] == picks}
            assert np.flatnonzero(env.last()[0]["observation"][-52:]).tolist() == picks
            env.step(action := int(rng.choice(allowed(env))))
            if action < PLAY:
                picks.append(action)
            else:
                deal.play([cards[pick] for pick in picks])
                picks = []
        assert finish(env) == deal.scores


@both_encodings
def test_a_dragon_can_be_played(actions):
    env = dealt([DRAGON, "3D", "3H", "3S"], rules="taiwan", actions=actions)
    play(env, DRAGON)
    assert finish(env) == (3, -1, -1, -1)


def test_picks_show_in_the_pickers_observation_alone():
    env = dealt(actions="cards")
    before = [env.observe(agent)["observation"] for agent in env.agents]
    env.step(0)
    changed = [
        np.flatnonzero(env.observe(agent)["observation"] != old) for agent, old in zip(env.agents, before, strict=True)
    ]
    assert [places.tolist() for places in changed] == [[len(before[0]) - 52], [], [], []]
    assert np.flatnonzero(env.state()[-52:]).tolist() == [0]


@both_encodings
def test_hidden_cards_change_nothing_that_a_seat_gets(actions):
    one = dealt(["3D 9H KS", "4D 5C 5H", "6D 7C 2S", "8D JC JH"], actions=actions)
    other = dealt(["3D 9H KS", "4D 2S JC", "6D 5C JH", "8D 7C 5H"], actions=actions)
    for text in ("3D", "4D", "6D", "8D", "9H", "pass"):
        play(one, text)
        play(other, text)
        for key, array in one.observe("player_0").items():
            assert np.array_equal(array, other.observe("player_0")[key])
        assert one.infos == other.infos
        assert not np.array_equal(one.state(), other.state())


@both_encodings
def test_the_last_card_ends_every_seat_and_pays_each_its_own_score_once(actions):
    env = dealt(actions=actions)
    play(env, "3D 3H", "pass", "pass", "pass")
    assert not any(env.terminations.values()) and not any(env.rewards.values())
    play(env, "9H")
    assert env.rewards == {"player_0": 11, "player_1": -4, "player_2": -2, "player_3": -5}
    assert all(flag is True for flag in env.terminations.values()) and not any(env.truncations.values())
    assert not any(env.observe(agent)["action_mask"].any() for agent in env.agents)
    with pytest.raises(IllegalPlay, match="only action is None"):
        env.step(0)
    assert finish(env) == (11, -4, -2, -5)
    with pytest.raises(IllegalPlay, match="call reset"):
        env.step(None)


def test_a_seed_repeats_the_deals_and_keeps_the_scoring():
    env, runs = bigtwo_env.env("hong-kong"), []
    for _ in range(2):
        env.reset(seed=1)
        assert env.game.record() == Game("hong-kong", seed=1).record()
        first = finish(env), env.game.record()
        env.reset()
        runs.append((first, env.game.record()))
    assert runs[0] == runs[1]
    assert runs[0][0][1]["hands"] != runs[0][1]["hands"]
    assert env.game.rules == Rules.load("hong-kong")


def test_a_reset_between_dead_steps_starts_cleanly():
    env = dealt()
    play(env, "3D 3H", "pass", "pass", "pass", "9H")
    env.step(None)
    env.reset(seed=2)
    assert finish(env) == env.game.scores


def test_a_set_deal_may_show_the_spare_card():
    record = Game({"players": 3}, seed=3).record()
    env = bigtwo_env.env({"players": 3})
    env.reset(options={"hands": record["hands"], "shown": record["shown"]})
    assert env.game.record() == record


@pytest.mark.parametrize(
    "call",
    [{"seed": -1}, {"seed": 1.5}, {"options": ["3D"]}, {"options": {"hands": ["3D"]}}, {"options": {"shown": "3D"}}],
)
def test_a_refused_reset_changes_nothing(call):
    env = bigtwo_env.env()
    env.reset(seed=1)
    twin = copy.deepcopy(env)
    with pytest.raises(BigTwoError):
        env.reset(**call)
    assert snapshot(env) == snapshot(twin)
    env.reset()
    twin.reset()
    assert snapshot(env) == snapshot(twin)


@pytest.mark.parametrize("setting", ["rules", "actions", "illegal", "render_mode"])
def test_an_unknown_setting_is_named(setting):
    with pytest.raises(BigTwoError, match="'nonsense'"):
        bigtwo_env.env(**{setting: "nonsense"})


def test_the_state_is_the_batchs():
    env, batch = bigtwo_env.env(), Batch(size=1, seed=4)
    env.reset(seed=4)
    for _ in range(10):
        assert np.array_equal(env.state(), batch.state()[0])
        batch.step([action := allowed(env)[-1]])
        env.step(action)


BAD_ACTIONS = [-1, 10**6, 10**30, 1.0, "3D", None, True, np.True_, [1], np.array([1, 2]), 30]


@both_encodings
@pytest.mark.parametrize("action", BAD_ACTIONS, ids=repr)
def test_a_bad_action_is_refused_and_harms_nothing(actions, action):
    env = dealt(actions=actions)
    before = snapshot(env)
    with pytest.raises(IllegalPlay, match=r"whole number from 0 to|action 30 is masked out: .*seat 0"):
        env.step(action)
    assert snapshot(env) == before


def test_a_refused_pick_lists_the_choices_and_keeps_the_picks():
    env = dealt(actions="cards")
    env.step(0)
    with pytest.raises(IllegalPlay, match=r"has picked 3D and may take 2 \(3H\), 52 \(play these\), but not pass"):
        env.step(PASS)
    env.step(np.int32(2))
    env.step(np.array(PLAY))
    assert env.game.record()["plays"] == ["3D 3H"]


@both_encodings
@pytest.mark.parametrize("action", BAD_ACTIONS, ids=repr)
def test_a_forfeit_ends_the_deal_and_pays_the_other_seats(actions, action):
    env = dealt(actions=actions, illegal="forfeit")
    env.step(action)
    assert env.last()[1:] == (-39, True, False, {"forfeit": True})
    assert not any(env.observe(agent)["action_mask"].any() for agent in env.agents)
    assert finish(env) == (-39, 13, 13, 13)
    assert env.game.record()["plays"] == []


def test_a_forfeit_costs_no_less_than_losing():
    env = bigtwo_env.env("hong-kong", illegal="forfeit")
    env.reset(seed=1)
    env.step(0)
    assert sorted(finish(env)) == [-156, 52, 52, 52]


@both_encodings
@pytest.mark.parametrize("clone", [copy.copy, copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_keeps_the_deal_and_goes_its_own_way(actions, clone):
    env = bigtwo_env.env(actions=actions)
    env.reset(seed=1)
    for _ in range(7):
        env.step(allowed(env)[-1])
    before, twin = snapshot(env), clone(env)
    assert snapshot(twin) == before
    scores = finish(twin)
    assert snapshot(env) == before
    assert finish(env) == scores
    env.reset()
    twin.reset()
    assert snapshot(env) == snapshot(twin)


@both_encodings
def test_observations_belong_to_the_caller(actions):
    env = dealt(actions=actions)
    before = snapshot(env)
    for array in env.last()[0].values():
        array.fill(1)
    assert snapshot(env) == before


def test_the_text_shows_the_whole_table(capsys):
    env = dealt(actions="cards", render_mode="ansi")
    play(env, "3D", "pass")
    env.step(deck(env).index("8D"))
    assert env.render().splitlines() == [
        "  to beat   3D  (single by player_0)",
        "  player_0  3H 9H",
        "  player_1  4D 4C 5S 6S  (passed)",
        "> player_2  7D [8D]  (to move)",
        "  player_3  TD JD QD KD AD",
    ]
    assert not capsys.readouterr().out


def test_human_mode_prints_each_step(capsys):
    play(dealt(render_mode="human"), "3D 3H", "pass", "pass", "pass", "9H")
    frames = capsys.readouterr().out.strip().split("\n\n")
    assert len(frames) == 6
    assert "new trick" in frames[4] and "last play 9H" in frames[5] and "(scores +11)" in frames[5]


@pytest.mark.parametrize("rules", ["standard", {"players": 3}, {"players": 2, "hand_size": 26}], ids=str)
def test_pictures_keep_their_size_and_follow_the_deal(rules):
    env = bigtwo_env.env(rules, "cards", render_mode="rgb_array")
    env.reset(seed=1)
    frames = [env.render()]
    for _ in range(3):
        env.step(allowed(env)[0])
        frames.append(env.render())
    finish(env)
    frames.append(env.render())
    assert len({frame.shape for frame in frames}) == 1
    assert len({frame.tobytes() for frame in frames}) == 5
    assert (frames[0][:, -12:] != 255).any(axis=2).all(), "a card runs off the edge"


def test_every_card_has_its_own_picture():
    hands = [[card, "2S" if card != "2S" else "2H"] for card in oracle.DECK]
    frames = [dealt(pair, rules={"players": 2}, render_mode="rgb_array").render() for pair in hands]
    assert len({frame[110:180, 140:200].tobytes() for frame in frames}) == 52


def test_rendering_needs_a_mode():
    with pytest.warns(UserWarning, match="set render_mode"):
        assert dealt().render() is None


def test_pillow_and_torch_wait_until_they_are_needed():
    code = (
        "import sys, gymnasium; gymnasium.make('bigtwo_agents:BigTwo-v0', opponents='greedy').reset();"
        "print([name for name in ('PIL', 'torch', 'pygame') if name in sys.modules])"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "[]\n"


MATCHES = [{"deals": 3}, {"target": 40, "tally": "penalties", "winner_leads": True, "actions": "cards"}]


@pytest.mark.filterwarnings("ignore::UserWarning")  # PettingZoo's remarks on every observation that is a dict.
@pytest.mark.parametrize("terms", MATCHES, ids=str)
def test_a_match_passes_the_tests_of_pettingzoo(terms):
    api_test(bigtwo_env.env("pagat", **terms), num_cycles=300)
    seed_test(lambda: bigtwo_env.env("pagat", **terms), num_cycles=300)
    render_test(lambda render_mode=None: bigtwo_env.env("pagat", render_mode=render_mode, **terms))


@pytest.mark.parametrize(("tally", "sign"), [("scores", 1), ("penalties", -1)])
def test_an_episode_is_the_match_of_its_seed_and_its_rewards_add_up_to_the_totals(tally, sign):
    terms = {"deals": 4, "winner_leads": True, "tally": tally}
    env, match, earned = bigtwo_env.env("pagat", **terms), bigtwo_env.Match("pagat", 7, **terms), [0] * 4
    env.reset(seed=7)
    while env.agents:
        observation, reward, terminated, _, _ = env.last()
        seat = env.possible_agents.index(env.agent_selection)
        earned[seat] += reward
        assert observation["totals"].tolist() == [*match.totals[seat:], *match.totals[:seat]]
        assert (terminated, env.game.record()) == (match.over, match.game.record())
        env.step(None if terminated else np.flatnonzero(observation["action_mask"])[-1])
        if not terminated:
            match.game.play(match.game.legal_plays()[-1])
            if match.game.over and not match.over:
                match.next_deal()
                env = pickle.loads(pickle.dumps(env))
    assert (match.number, earned) == (4, [sign * total for total in match.totals])


def test_a_forfeit_ends_only_one_deal_of_a_match():
    env = dealt(illegal="forfeit", deals=2, winner_leads=True, tally="penalties")
    env.step(-1)
    assert (list(env.rewards.values()), env.match.totals) == ([-39, 0, 0, 0], (39, 0, 0, 0))
    assert (env.infos["player_0"], env.game.view(0).leader, env.last()[2]) == ({"forfeit": True}, None, False)
    env.step(-1)
    assert (env.last()[2], sum(env.match.totals)) == (True, 78)


@pytest.mark.parametrize("terms", [{"winner_leads": True}, {"tally": "penalties"}, {"deals": 0}])
def test_a_match_without_an_end_is_refused(terms):
    with pytest.raises(BigTwoError, match="deals"):
        bigtwo_env.env(**terms)
