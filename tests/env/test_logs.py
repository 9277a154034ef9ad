"""Passes as sites write them."""

import random

import pytest

from bigtwo_agents import transitions
from bigtwo_cli.main import main
from bigtwo_env import BigTwoError, Game, replay, write_records
from random_tables import play_on, random_game

LOCKED = {
    "rules": {"players": 3},
    "hands": ["3D 8C KH", "4C 5H", "6S 9D 2S"],
    "plays": ["3D", "pass", "6S", "8C", "pass", "9D", "KH", "pass", "2S"],
}


def every_seat(game, even_if_gone_out):
    players, history, plays = game.rules.players, game.view(0).history, []
    left, seat = [len(hand.split()) for hand in game.record()["hands"]], history[0][0]
    for mover, play in history:
        while seat != mover:
            plays += ["pass"] * bool(even_if_gone_out or left[seat])
            seat = (seat + 1) % players
        plays.append(str(play))
        left[seat] -= len(play.cards)
        seat = (seat + 1) % players
    return plays


def no_forced_passes(game):
    twin, plays = replay(game.record() | {"plays": [], "scores": None}), []
    for _, play in game.view(0).history:
        plays += [str(play)] * bool(play.cards or len(twin.legal_plays()) > 1)
        twin.play(play)
    return plays


WRITERS = [lambda game: every_seat(game, False), lambda game: every_seat(game, True), no_forced_passes]


@pytest.mark.parametrize("write", WRITERS)
def test_under_any_rules_a_log_gives_the_deal_back(write):
    rng, differed = random.Random(2), 0
    for _ in range(40):
        record = (game := play_on(random_game(rng), rng)).record()
        differed += write(game) != record["plays"]
        assert replay(record | {"plays": write(game)}).record() == record
    assert differed > 10


@pytest.mark.parametrize("write", WRITERS)
def test_a_log_that_lacks_a_play_or_a_chosen_pass_is_refused(write):
    game = play_on(Game("taiwan", seed=1), random.Random(0))
    plays, refused = write(game), []
    for place in range(len(plays)):
        try:
            replay(game.record() | {"plays": plays[:place] + plays[place + 1 :]})
        except BigTwoError:
            refused.append(place)
    assert refused == list(range(len(plays)))


def test_a_fault_is_named_by_its_place_in_the_log():
    with pytest.raises(BigTwoError, match=r"turn 7: .*7D.* \(in a log that writes a pass for each seat"):
        replay(LOCKED | {"plays": [*LOCKED["plays"][:6], "7D"]})


def test_a_locked_out_seat_cannot_play():
    with pytest.raises(BigTwoError, match="turn 5"):
        replay(LOCKED | {"plays": [*LOCKED["plays"][:4], "5H"]})


def test_replay_and_imitation_say_which_convention_they_found(capsys):
    write_records("log.jsonl", [LOCKED | {"plays": LOCKED["plays"][:7]}, LOCKED | {"plays": ["3D"]}])
    found = "1 of 2 deals were read as a log that writes a pass for each seat that is out of the trick"
    assert main(["replay", "log.jsonl"]) == 0
    printed = capsys.readouterr().out
    assert found in printed
    assert "6. seat 2  9D" in printed
    assert transitions("log.jsonl").seat.tolist()[:4] == [1, 2, 0, 2]
    assert found in capsys.readouterr().err
