import copy
import pickle
import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers.vector import RecordEpisodeStatistics

import bigtwo_env
import oracle
from bigtwo_agents import Agent, MaskedAgent, evaluate, load
from bigtwo_env import Batch, BigTwoError, Game, IllegalPlay
from random_tables import PRESETS

pytestmark = pytest.mark.filterwarnings("error", "ignore:an illegal action has forfeited")

ID = "bigtwo_agents:BigTwo-v0"
TABLES = [*PRESETS, {"players": 2}, {"players": 3}, {"scoring": "places"}, {"players": 3, "scoring": "places"}]
every_table = pytest.mark.parametrize("rules", TABLES, ids=str)
both_encodings = pytest.mark.parametrize("actions", ["plays", "cards"])
ENDGAME = ["3D 3H 9H", "4D 4C 5S 6S", "7D 8D", "TD JD QD KD AD"]
OVER_AT_ONCE = ["3D", "4D 5D", "6D", "7D"]


def single(opponents="random", **settings):
    return gymnasium.make(ID, opponents=opponents, **settings).unwrapped


def vector(num_envs, opponents="random", **settings):
    return gymnasium.make_vec(ID, num_envs=num_envs, opponents=opponents, **settings)


def any_of(masks, rng):
    return np.array([rng.choice(np.flatnonzero(mask)) for mask in masks])


def finish(env):
    """Plays on at random, and returns the rewards."""
    rng, rewards, ended = np.random.default_rng(0), [], False
    while not ended:
        _, reward, ended, truncated, info = env.step(any_of([env.action_masks()], rng)[0])
        assert not truncated and not info["forfeit"]
        rewards.append(reward)
    return rewards


def lowest(view):
    return next((play for play in view.legal if play.cards), view.legal[0])


@every_table
@both_encodings
def test_gymnasiums_checker_passes(rules, actions):
    check_env(single(rules=rules, actions=actions))


def test_the_default_opponents_play_a_deal():
    env = gymnasium.make(ID).unwrapped
    _, info = env.reset(seed=0)
    assert sum(finish(env)) == env.game.scores[info["seat"]]


@every_table
@both_encodings
def test_the_return_is_the_learners_own_score(rules, actions):
    env = single(rules=rules, actions=actions)
    for seed in range(3):
        _, info = env.reset(seed=seed)
        *during, last = finish(env)
        assert not any(during) and last == env.game.scores[info["seat"]]
        with pytest.raises(IllegalPlay, match="call reset"):
            env.step(0)


@pytest.mark.parametrize("rules", ["standard", "taiwan-online", {"players": 3, "scoring": "places"}], ids=str)
def test_the_mask_is_the_oracles_at_the_first_turn_of_each_deal(rules):
    env = single(rules=rules)
    table = oracle.Table(**env.rules.options())
    for seed in (1, None, None, None):
        observation, info = env.reset(seed=seed)
        record, view = env.game.record(), env.game.view(info["seat"])
        deal = oracle.Deal(table, record["hands"])
        for play in record["plays"]:
            deal.play(play)
        assert deal.turn == info["seat"] and np.array_equal(observation, view.observation())
        assert {frozenset(view.play_of(action).cards) for action in np.flatnonzero(env.action_masks())} == deal.legal()
        finish(env)


def test_a_seed_gives_the_games_deal_and_repeats_all_that_follows():
    env, runs = single(["random", "smart"], rules="hong-kong"), []
    for seed in (1, np.int64(1)):
        env.reset(seed=seed)
        assert env.game.record()["hands"] == Game("hong-kong", seed=1).record()["hands"]
        first = finish(env), env.game.record()
        runs.append((first, env.reset()[1]["seat"], finish(env), env.game.record()))
    assert runs[0] == runs[1]
    assert runs[0][3]["rules"]["scoring"] == "hong-kong" and runs[0][3]["hands"] != runs[0][0][1]["hands"]


def test_hidden_cards_change_nothing_that_the_learner_gets():
    seen = []
    for hands in (["3D 9H", "4D 5C 2S", "6D 7C KS", "8D JC JH"], ["3D 9H", "4D JC KS", "6D JH 2S", "8D 9C TC"]):
        env = single("greedy", mask_in_info=False)
        env.reset(seed=0, options={"hands": hands, "seat": 0})
        observation, *rest = env.step(1)
        seen.append((observation.tobytes(), env.action_masks().tobytes(), rest))
    assert seen[0] == seen[1]


@both_encodings
def test_a_deal_that_ends_before_the_learner_moves_gives_a_pass_and_its_score(actions):
    env = single(actions=actions, mask_in_info=False)
    env.reset(options={"hands": OVER_AT_ONCE, "seat": 1})
    (only,) = np.flatnonzero(env.action_masks())
    assert only == {"plays": 0, "cards": 53}[actions]
    assert env.step(only)[1:] == (-2, True, False, {"seat": 1, "forfeit": False})


@both_encodings
@pytest.mark.parametrize("action", [-1, 10**30, 1.0, "3D", None, True, 30], ids=repr)
def test_a_bad_action_forfeits_or_is_refused(actions, action):
    env = single(actions=actions, mask_in_info=False)
    env.reset(options={"hands": ENDGAME, "seat": 0})
    assert env.step(action)[1:] == (-39, True, False, {"seat": 0, "forfeit": True})

    env = single(actions=actions, illegal="raise")
    env.reset(seed=0, options={"hands": ENDGAME, "seat": 0})
    twin = copy.deepcopy(env)
    with pytest.raises(IllegalPlay, match=r"whole number from 0 to|^action 30 is masked out: .*seat 0"):
        env.step(action)
    assert (finish(env), env.game.record()) == (finish(twin), twin.game.record())


@pytest.mark.parametrize("call", [{"seed": -1}, {"seed": 2, "options": {"seat": 4}}, {"options": {"hands": ["3D"]}}])
def test_a_refused_reset_changes_nothing(call):
    env = single()
    env.reset(seed=1)
    twin = pickle.loads(pickle.dumps(env))
    with pytest.raises(BigTwoError):
        env.reset(**call)
    assert (finish(env), env.game.record()) == (finish(twin), twin.game.record())


@pytest.mark.parametrize(
    "settings", [{"opponents": []}, {"opponents": "smrt"}, {"actions": "card"}, {"num_envs": 10**9}]
)
def test_bad_settings_are_refused(settings):
    with pytest.raises(BigTwoError):
        vector(**{"num_envs": 2} | settings)


def test_a_step_needs_a_reset_first_and_after_an_opponent_fails():
    env = single(lambda view: "2S")
    with pytest.raises(BigTwoError, match="call reset"):
        env.step(1)
    env.reset(options={"hands": ENDGAME, "seat": 0})
    with pytest.raises(BigTwoError, match="2S"):
        env.step(1)
    with pytest.raises(BigTwoError, match="call reset"):
        env.step(1)


@pytest.mark.parametrize("listed", [2, 3, 5])
def test_listed_opponents_are_shuffled_into_the_seats(listed):
    seated = {}

    def spy(number):
        def choose(view):
            assert seated.setdefault(view.seat, number) == number
            return lowest(view)

        return choose

    env, met = single([spy(number) for number in range(listed)]), set()
    for seed in range(12):
        seated.clear()
        seat = env.reset(seed=seed)[1]["seat"]
        finish(env)
        assert seat not in seated and len(set(seated.values())) == min(listed, 3)
        met.add(seated[(seat + 1) % 4])
    assert met == set(range(listed))


def test_closing_releases_only_the_agents_that_the_environment_made():
    closed = []

    class Counted(Agent):
        def choose(self, view):
            return lowest(view)

        def close(self):
            closed.append(self)

    own = Counted()
    env = single([own, Counted])
    env.close()
    env.close()
    assert len(closed) == 1 and own not in closed


@both_encodings
@pytest.mark.parametrize(
    "rules", ["standard", "taiwan", {"players": 3, "scoring": "places"}, {"hand_size": 1}], ids=str
)
def test_each_row_plays_as_the_pettingzoo_environment_does(rules, actions):
    """Row by row, through ends, forfeits and new deals, beside AEC environments in which `greedy` holds the rest."""
    size, rng = 6, np.random.default_rng(0)
    envs = vector(size, "greedy", rules=rules, actions=actions, render_mode="ansi")
    twins = [bigtwo_env.env(rules, actions, "forfeit") for _ in range(size)]
    observations, info = envs.reset(seed=1)
    fresh, ended, rewards, ends = np.ones(size, bool), np.zeros(size, bool), np.zeros(size), 0
    for _ in range(80):
        masks = envs.action_masks()
        assert observations in envs.observation_space
        chosen = np.where(rng.random(size) < 0.02, -1, any_of(masks, rng))
        for row, twin in enumerate(twins):
            learner = f"player_{info['seat'][row]}"
            if fresh[row]:
                twin.reset(options={key: envs._tables.game(row).record()[key] for key in ("hands", "shown")})  # noqa: SLF001
            move_greedily_until(learner, twin)
            over, seen = twin.terminations[learner], twin.observe(learner)
            assert np.array_equal(observations[row], seen["observation"])
            assert masks[row].sum() == 1 if over else np.array_equal(masks[row], seen["action_mask"])
            assert (ended[row], rewards[row]) == ((True, twin.rewards[learner]) if over and not fresh[row] else (0, 0))
            if not over:
                twin.step(chosen[row])
            elif fresh[row]:
                chosen[row] = masks[row].argmax()
        fresh, ends = ended, ends + ended.sum()
        observations, rewards, ended, truncated, info = envs.step(chosen)
        assert not truncated.any()
    assert ends >= size and len(envs.render()) == size


def move_greedily_until(learner, aec):
    while aec.agent_selection != learner and not aec.terminations[learner]:
        view = aec.game.view(aec.game.turn)
        play, deck = lowest(view), [rank + suit for rank in oracle.RANKS for suit in aec.rules.suits]
        picks = [*map(deck.index, play.cards), 52] if play.cards else [53]
        for action in picks if aec.action_space(learner).n == 54 else [view.action_of(play)]:
            aec.step(action)


def test_the_vector_environment_deals_as_a_batch_does_and_draws_every_seat():
    observations, info = vector(64).reset(seed=3)
    batch = Batch(size=64, seed=3)
    leads = batch.turn == info["seat"]
    assert leads.any() and np.array_equal(observations[leads], batch.observe()[leads])
    assert set(info["seat"]) == {0, 1, 2, 3}


def test_opponents_move_in_batches():
    sizes, greedy = [], load("greedy")

    class Counted(Agent):
        def act(self, views):
            sizes.append(len(views))
            return greedy.act(views)

    vector(200, Counted()).reset(seed=0)
    assert len(sizes) <= 3 and sizes[0] > 100


def test_gymnasiums_vector_wrappers_count_episodes_rightly():
    envs = RecordEpisodeStatistics(vector(2, "greedy"))
    envs.reset(options={"hands": [OVER_AT_ONCE, ENDGAME], "seat": 1})
    *_, info = envs.step(np.array([0, 0]))
    assert info["_episode"][0] and (info["episode"]["r"][0], info["episode"]["l"][0]) == (-2, 1)


@pytest.mark.parametrize(
    ("actions", "message"),
    [([1, 30], "row 1: action 30 is masked out"), ([1, -1], "row 1: an action"), ([1.0, 1.0], "whole"), ([1], "whole")],
)
def test_one_bad_action_refuses_a_whole_vector_step(actions, message):
    envs = vector(2, illegal="raise")
    envs.reset(seed=0, options={"hands": [ENDGAME] * 2, "seat": 0})
    twin = copy.deepcopy(envs)
    with pytest.raises(IllegalPlay, match=message):
        envs.step(actions)
    assert np.array_equal(envs.step([1, 1])[0], twin.step([1, 1])[0])


@both_encodings
def test_a_masked_agent_is_shown_what_the_environment_shows(actions):
    shown = []

    def policy(observations, masks):
        shown.append((observations[0].tobytes(), masks[0].tobytes()))
        return [np.flatnonzero(mask)[mask.sum() // 2] for mask in masks]

    agent, aec = MaskedAgent(policy, actions), bigtwo_env.env("taiwan", actions)
    aec.reset(seed=2)
    while not aec.game.over:
        shown.clear()
        play = agent.choose(aec.game.view(aec.game.turn))
        for observation, mask in shown:
            seen = aec.last()[0]
            assert (seen["observation"].tobytes(), seen["action_mask"].tobytes()) == (observation, mask)
            aec.step(np.flatnonzero(seen["action_mask"])[seen["action_mask"].sum() // 2])
        assert aec.game.record()["plays"][-1] == str(play)


def test_a_masked_agent_plays_alike_alone_and_in_batches():
    agent = MaskedAgent(lambda _, masks: masks.argmax(axis=1), "cards")
    together = evaluate(agent, against="greedy", deals=10, seed=0)
    assert np.array_equal(together.scores, evaluate(agent.choose, against="greedy", deals=10, seed=0).scores)


def test_a_masked_agent_that_ignores_its_mask_is_named():
    with pytest.raises(IllegalPlay, match="mine chose action 53, which is masked out"):
        MaskedAgent(lambda *_: [53], "cards", name="mine").choose(Game(hands=ENDGAME).view(0))


def test_each_environment_warns_once_at_its_first_forfeit():
    aec = bigtwo_env.env(illegal="forfeit")
    for env, legal, illegal in ((single(), 1, 0), (vector(2), [1, 1], [0, 0]), (aec, 1, 0)):
        hands, counts = [ENDGAME] * 2 if isinstance(legal, list) else ENDGAME, []
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            for action in (legal, illegal, illegal):
                env.reset(options={"hands": hands, "seat": 0})
                env.step(action)
                counts.append(len(caught))
        assert counts == [0, 1, 1]
        assert "forfeited" in str(caught[0].message) and "mask" in str(caught[0].message)


@pytest.mark.parametrize(
    "settings",
    [
        {"actions": "cards"},
        {"mask_in_info": True},
        {"vectorization_mode": "sync"},
        {"vectorization_mode": "async", "actions": "cards"},
    ],
    ids=str,
)
@pytest.mark.filterwarnings("ignore:.*fork")
def test_the_mask_reaches_through_wrappers_and_modes_in_info(settings):
    envs, ends = RecordEpisodeStatistics(vector(2, **settings)), 0
    _, info = envs.reset(seed=0)
    for _ in range(60):
        own = envs.unwrapped
        masks = own.call("action_masks") if "vectorization_mode" in settings else own.action_masks()
        assert np.array_equal(info["action_mask"], masks) and info["_action_mask"].all()
        _, _, ended, _, info = envs.step(envs.action_space.sample(tuple(info["action_mask"])))
        assert not info["forfeit"].any()
        ends += ended.sum()
    envs.close()
    assert ends


def test_the_vector_environment_leaves_the_large_mask_out_of_info_unless_asked():
    assert "action_mask" not in vector(2).reset(seed=0)[1]
    assert "action_mask" not in vector(2, actions="cards", mask_in_info=False).reset(seed=0)[1]


@pytest.mark.parametrize("seeds", [[5, 9, 5, 2**70], np.array([3, 2, 1, 0]), range(4)], ids=str)
def test_a_list_of_seeds_starts_each_row_as_a_single_environment_starts(seeds):
    observations, info = vector(4, "greedy").reset(seed=seeds)
    for row, seed in enumerate(seeds):
        observation, own = single("greedy").reset(seed=seed)
        assert np.array_equal(observations[row], observation) and info["seat"][row] == own["seat"]


def test_a_list_of_seeds_repeats_all_that_follows_and_a_wrong_one_is_refused():
    runs = []
    for envs in (vector(2), vector(2)):
        envs.reset(seed=[1, None])
        for wrong in ([1], [1, -1], [1, 2.0], [[1], [2]]):
            with pytest.raises(BigTwoError, match="seed"):
                envs.reset(seed=wrong)
        runs.append([envs.step(envs.action_masks().argmax(axis=1))[0] for _ in range(60)])
    assert np.array_equal(*runs)


def first_step(mode, vectorization):
    """Seat 0 goes out in rows 0 and 1 with its first action, the 3 of diamonds."""
    where = {"vector_kwargs": {"autoreset_mode": mode}} if vectorization else {"autoreset_mode": mode}
    envs = vector(2, "greedy", vectorization_mode=vectorization, mask_in_info=True, **where)
    envs.reset(seed=0, options={"hands": OVER_AT_ONCE if vectorization else [OVER_AT_ONCE] * 2, "seat": 0})
    return envs.step(np.array([1, 1]))


@pytest.mark.parametrize("mode", AutoresetMode)
def test_each_autoreset_mode_ends_a_deal_as_gymnasiums_own_vector_does(mode):
    (seen, *ours, info), (their_seen, *theirs, their_info) = first_step(mode, None), first_step(mode, "sync")
    np.testing.assert_equal(ours, theirs)
    assert set(info) == set(their_info)
    if mode is AutoresetMode.SAME_STEP:
        assert seen[:, :52].sum(axis=1).tolist() == [13, 13]
        np.testing.assert_equal(list(info["final_obs"]), list(their_info["final_obs"]))
        np.testing.assert_equal(info["final_info"], their_info["final_info"])
    else:
        np.testing.assert_equal((seen, info), (their_seen, their_info))


@both_encodings
@pytest.mark.parametrize("mode", [AutoresetMode.SAME_STEP, "disabled"])
def test_without_the_next_step_mode_no_step_is_idle_and_every_score_is_counted(mode, actions):
    envs = RecordEpisodeStatistics(vector(4, autoreset_mode=mode, actions=actions, rules={"hand_size": 5}))
    rng, scores = np.random.default_rng(0), []
    envs.reset(seed=0)
    for _ in range(60):
        seen, rewards, ended, _, info = envs.step(any_of(envs.unwrapped.action_masks(), rng))
        assert rewards[ended].all() and not rewards[~ended].any() and not info["forfeit"].any()
        scores += rewards[ended].tolist()
        if mode == "disabled" and ended.any():
            before, (seen, _) = seen, envs.reset(options={"reset_mask": ended})
            assert np.array_equal(before[~ended], seen[~ended])
        elif ended.any():
            assert info["_final_obs"].tolist() == info["final_info"]["_seat"].tolist() == ended.tolist()
        assert (seen[ended, :52].sum(axis=1) == 5).all()
    assert len(scores) > 8
    assert list(envs.return_queue) == scores


def test_a_reset_mask_takes_the_seeds_of_its_rows_and_an_ended_row_waits_for_it():
    envs = vector(2, "greedy", autoreset_mode=AutoresetMode.DISABLED)
    envs.reset(options={"hands": [OVER_AT_ONCE, ENDGAME], "seat": 0})
    before = envs.step(np.array([1, 1]))[0]
    with pytest.raises(BigTwoError, match="reset_mask"):
        envs.step(np.array([0, 0]))
    seen, _ = envs.reset(seed=[7, 8], options={"reset_mask": np.array([True, False])})
    np.testing.assert_equal(seen, [single("greedy").reset(seed=7)[0], before[1]])


@pytest.mark.parametrize("key", ["hand", "Hands", "leaders"])
def test_a_misspelt_option_is_not_ignored(key):
    for env in (single(), vector(1), bigtwo_env.env()):
        with pytest.raises(BigTwoError, match="did you mean"):
            env.reset(options={key: 0})
