"""The prompt, the reading of replies, the text environment and chats. None of these needs a server."""

import hashlib
import json
from pathlib import Path

import gymnasium
import pytest
from gymnasium.utils.env_checker import check_env

from bigtwo_agents import evaluate, write_chats
from bigtwo_agents.language.prompt import Prompt
from bigtwo_agents.language.reading import cards_in
from bigtwo_env import BigTwoError, Game, IllegalPlay, NotationError, read_records
from chat_server import legal_in

TABLES = ["standard", "hong-kong", "taiwan", "taiwan-online", "pagat", "philippines", "charlesworth", "patwa"]
TABLES += [{"players": 3, "scoring": "places"}, {"players": 2, "twos_double": True}]


def views(rules, leader=None):
    game = Game(rules, seed=3, leader=leader)
    while not game.over:
        yield (view := game.view(game.turn))
        game.play(view.legal[len(view.history) % len(view.legal)])


@pytest.mark.parametrize("rules", TABLES, ids=str)
def test_swapping_hidden_cards_changes_no_prompt(rules):
    prompt, swapped = Prompt(), 0
    for view in views(rules):
        one, other = view.sample_game(1), view.sample_game(2)
        swapped += one.record()["hands"] != other.record()["hands"]
        assert prompt.text(one.view(view.seat)) == prompt.text(other.view(view.seat)) == prompt.text(view)
    assert swapped > 5


def test_the_first_prompt_is_frozen():
    texts = [Prompt("v1").text(view) for rules in TABLES for leader in (None, 1) for view in views(rules, leader)]
    assert hashlib.sha256("".join(texts).encode()).hexdigest()[:16] == "fe4056cba44c39f6"


def test_only_the_legal_plays_have_lines_of_their_own():
    for view in views("taiwan"):
        plays, lines = list(map(str, view.legal)), view.text().splitlines()
        assert lines[-len(plays) :] == plays
        assert " ".join(view.hand) in view.text(legal=False)
        assert not set(plays) & set(Prompt(legal=False).text(view).splitlines())


def test_a_seat_that_is_not_to_move_has_no_legal_plays():
    game = Game(seed=1)
    assert game.view((game.turn + 1) % 4).text().endswith(f"Seat {game.turn} is to lead.")


def test_an_own_prompt_keeps_its_other_braces():
    Path("mine.txt").write_text('{position}\n请用 {"play": "..."} {other}', encoding="utf-16")
    view = next(views("standard"))
    assert Prompt("mine.txt").text(view) == view.text() + '\n请用 {"play": "..."} {other}'
    Path("mine.txt").write_text("Play well.", encoding="utf-8")
    with pytest.raises(BigTwoError, match=r"mine\.txt: a prompt must hold the word \{position\}"):
        Prompt("mine.txt")


PAIRS = [
    "Play: 3D 3C",
    "3D 3C",
    "I could open with 4H.\n\n**Play: 3D 3C**",
    "**Play:** `3D 3C`.",
    "### Play:\n\n3♦ 3♣\n",
    "```\nplay: 3♦️, 3♣️\n```",
    "<think>Play: 5H? No.</think>\nPlay: three of diamonds and three of clubs",
    "Play: 5H\n</think>3d 3c",
    "Play: 5H\nWait, that breaks my straight. Final play: 3D 3C",
    "Play: 3D 3C\nNext play: 5H",
    "Play: 3D 3C\n\nReason for this play: it is low.",
    "Play: 3D 3C (a pair of 3s)",
    "Play: pair of 3s (3D 3C)",
    "Play: 3D 3C because they are low",
    "Play: 3D 3C — saving the 2S",
    "Play: 3D 3C. That keeps my 2S.",
    "Play: the 3 of Diamonds, the 3 of Clubs",
    "Play：方块3 梅花3",
    'I end with "Play: 3D 3C".',
    '{"reason": "low", "play": "3D 3C"}',
    '```json\n{\n  "play": ["3D", "3C"], "why": "low"\n}\n```',
    "The answer is $\\boxed{\\text{3D 3C}}$",
    "Play: $3\\diamondsuit$ $3\\clubsuit$",
    "<answer>Play: [3D, 3C]</answer>",
    "Final answer: Play: 3D 3C",
    "They are my lowest.\nSo, I'll play 3D 3C.",
    "Play: 3D 3C\r\n",
]


@pytest.mark.parametrize("reply", PAIRS)
def test_replies_are_read_as_models_write_them(reply):
    assert cards_in(reply) == ("3D", "3C")


@pytest.mark.parametrize(
    "reply", ["Play: pass", "**Play: PASS**", "I must save my 2S.\nI pass.", "Play: Pass (too high)"]
)
def test_a_pass(reply):
    assert cards_in(reply) == ()


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "Play:",
        "Play: 3D or 4D",
        "Play: 3D 3X",
        "Play: a pair of 3s",
        "Play: 3D to 7D",
        "Play: 3D - KD",
        "Play:\n3D\n3C",
        "I will not pass, nor play 3D",
        "<think>Play: 3D",
        "Legal plays:\npass\n3D\n4H",
        "Hm.\n-",
        'End your reply with a line such as "Play: 3D 3C" or "Play: pass".',
        "Play: 5H\nNo. Play: something else",
        pytest.param("play: " * 50_000, id="endless"),
    ],
)
def test_an_unclear_reply_is_not_guessed_at(reply):
    with pytest.raises(NotationError):
        cards_in(reply)


@pytest.mark.filterwarnings("ignore:an illegal action")
def test_the_text_environment_passes_gymnasiums_checks():
    check_env(gymnasium.make("BigTwoText-v0").unwrapped)


def test_the_text_environment_plays_as_the_other_does():
    words, numbers = (
        gymnasium.make(name, rules="taiwan", opponents="planner") for name in ("BigTwoText-v0", "BigTwo-v0")
    )
    (prompt, _), (_, info), done = words.reset(seed=4), numbers.reset(seed=4), False
    while not done:
        play = legal_in({"messages": [{"content": prompt}]})[-1]
        prompt, reward, done, _, _ = words.step(f"Hm.\n**Play: {play}**")
        _, expected, ended, _, info = numbers.step(numbers.unwrapped.game.view(info["seat"]).action_of(play))
        assert (reward, done) == (expected, ended)
        assert prompt in words.observation_space
    assert reward != 0


def test_a_reply_without_a_legal_play_forfeits_or_is_refused():
    env = gymnasium.make("BigTwoText-v0")
    env.reset(seed=1)
    with pytest.warns(UserWarning, match="forfeited"):
        _, reward, done, _, info = env.step("No idea.")
    assert reward < 0 and done and info["forfeit"]
    env = gymnasium.make("BigTwoText-v0", illegal="raise", legal=False)
    assert "Legal plays" not in env.reset(seed=1)[0]
    with pytest.raises(IllegalPlay, match="does not hold"):
        env.step("Play: 3D 3C 3H 3S 4D")


def test_records_become_chats():
    evaluate("planner", "greedy", deals=2, record="deals.jsonl")
    count = write_chats("chats.jsonl", read_records("deals.jsonl"), "planner")
    chats = [json.loads(line) for line in Path("chats.jsonl").read_text(encoding="utf-8").splitlines()]
    assert 20 < count == len(chats) < write_chats("all.jsonl", read_records("deals.jsonl"))
    for chat in chats:
        assert [message["role"] for message in chat["messages"]] == ["user", "assistant"]
        assert chat["messages"][1]["content"].removeprefix("Play: ") in legal_in(chat) and len(legal_in(chat)) > 1
    with pytest.raises(BigTwoError, match="exists"):
        write_chats("chats.jsonl", [])
