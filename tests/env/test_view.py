import gc
import pickle
from collections import Counter
from itertools import combinations, product
from random import Random

import numpy as np
import pytest

from bigtwo_env import Batch, BigTwoError, Game, IllegalPlay, Views, replay
from oracle import DECK, Deal, Table, cards_of
from random_tables import CHOICES, play_on, random_game, random_options


def played(options, hands, plays):
    game = Game(options, hands=hands)
    for play in plays:
        game.play(play)
    return game


def test_a_view_tells_the_position():
    game = played({"players": 3}, ["3D 9H 9S", "4C 5H", "6D KD"], ["3D", "pass", "6D"])
    view = game.view(0)
    assert (view.seat, view.hand, view.shown, view.counts) == (0, ("9H", "9S"), None, (2, 2, 1))
    assert [(seat, str(play)) for seat, play in view.history] == [(0, "3D"), (1, "pass"), (2, "6D")]
    assert (str(view.to_beat), view.locked) == ("6D", (False, True, False))
    assert list(map(str, view.legal)) == ["pass", "9H", "9S"]
    assert game.view(1).legal == ()


def test_a_view_is_an_immutable_snapshot():
    game = Game(seed=1)
    view = game.view(game.turn)
    for name in ("seat", "hand", "legal", "anything"):
        with pytest.raises(AttributeError):
            setattr(view, name, 0)
    view.observation()[:] = 1
    play_on(game, Random(0))
    fresh = Game(seed=1).view(view.seat)
    assert (view, view.history, view.legal) == (fresh, (), fresh.legal)
    assert np.array_equal(view.observation(), fresh.observation())


def test_a_view_leads_to_no_game_and_no_larger_array():
    for view in (Game(seed=1).view(0), Batch(size=4, seed=1).view(2)):
        held = [*vars(view).values(), *gc.get_referents(*vars(view).values())]
        assert not any(isinstance(value, Game | Batch) for value in held)
        assert all(value.base is None and len(value) == 1 for value in held if isinstance(value, np.ndarray))


@pytest.mark.parametrize("seed", range(12))
def test_swapping_hidden_cards_changes_no_byte_of_a_view(seed):
    rng = Random(seed)
    game = play_on(Game(["standard", "taiwan", "charlesworth"][seed % 3], seed), rng, turns=1 + 2 * seed)
    seat, record = game.turn, game.record()
    one, other = rng.sample([other for other in range(4) if other != seat], 2)
    first, second = rng.choice(game.view(one).hand), rng.choice(game.view(other).hand)
    swap = {first: second, second: first}
    twin = replay(record | {"hands": [[swap.get(card, card) for card in hand.split()] for hand in record["hands"]]})
    assert twin.view(one) != game.view(one)
    assert pickle.dumps(twin.view(seat)) == pickle.dumps(game.view(seat))
    assert np.array_equal(twin.view(seat).observation(), game.view(seat).observation())
    assert twin.view(seat).legal == game.view(seat).legal
    assert twin.view(seat).sample_game(0).record() == game.view(seat).sample_game(0).record()


def test_wrong_seats_actions_and_plays_are_refused():
    game = Game("taiwan", seed=1)
    for seat in (-1, 4, None, 1.0):
        with pytest.raises(BigTwoError, match="a seat must be"):
            game.view(seat)
    for action in (-1, 10**6, Batch("taiwan", 1).n_actions - 1):
        with pytest.raises(IllegalPlay):
            game.view(0).play_of(action)
    with pytest.raises(IllegalPlay, match="not a play"):
        game.view(0).action_of("3D 3C 3H")


@pytest.mark.parametrize(("opening", "last_card"), list(product(CHOICES["opening"], CHOICES["last_card"])))
@pytest.mark.parametrize("deal", [{}, {"players": 3, "hand_size": 17, "spare_card": True}, {"hand_size": 3}])
def test_a_sampled_game_agrees_with_the_view_and_could_have_been_played(opening, last_card, deal):
    rng = Random(f"{opening} {last_card} {deal}")
    for _ in range(2):
        options = random_options(rng) | {"opening": opening, "last_card": last_card} | deal
        game = random_game(rng, options)
        while True:
            view = game.view(rng.randrange(options["players"]))
            sample = view.sample_game(rng.randrange(1 << 30))
            assert sample.view(view.seat) == view
            assert replay(sample.record()).view(view.seat) == view, game.record()
            if game.over:
                break
            play_on(game, rng, turns=rng.randint(1, 7))


def allows(table, hands, history):
    deal = Deal(table, hands)
    for seat, play in history:
        if deal.turn != seat or cards_of(play.cards) not in deal.legal():
            return None
        deal.play(play.cards)
    return deal


@pytest.mark.parametrize(
    ("options", "hands", "plays"),
    [
        ({}, ["9D KS", "TC JH"], ["9D"]),
        ({}, ["3H KS", "4C JH"], []),
        ({"opening": "free"}, ["4H KS", "6C JH"], ["KS"]),
        ({"opening_card": "QH"}, ["9D KS", "TC JH"], ["9D"]),
        ({"opening_card": "QH", "opening": "free"}, ["QH KS", "5C JH"], ["KS"]),
        ({"last_card": "highest"}, ["4D 6S 7S", "5C JH"], ["4D", "JH", "pass"]),
    ],
)
def test_hidden_cards_are_sampled_evenly_from_the_deals_that_the_oracle_allows(options, hands, plays):
    options = {"players": 2} | options
    view, table = played(options, hands, plays).view(1), Table(**options)
    gone = [card for seat, play in view.history if seat == 0 for card in play.cards]
    unseen = [card for card in DECK if card not in gone + hands[1].split()]
    deals = {
        rest: allows(table, [[*gone, *rest], hands[1]], view.history) for rest in combinations(unseen, view.counts[0])
    }
    possible = {rest for rest, deal in deals.items() if deal and deal.turn == view.turn}
    rng, each = np.random.default_rng(0), max(15, 2000 // len(possible))
    counts = Counter(view.sample_game(rng).view(0).hand for _ in range(each * len(possible)))
    assert set(counts) == possible
    chi_square = sum((count - each) ** 2 / each for count in counts.values())
    assert chi_square < len(possible) + 4 * (2 * len(possible)) ** 0.5


def test_each_hidden_card_goes_to_a_seat_in_proportion_to_its_count():
    view = play_on(Game(seed=3), Random(3), turns=14).view(0)
    rng, samples = np.random.default_rng(0), 1500
    games = [view.sample_game(rng) for _ in range(samples)]
    for seat in (1, 2, 3):
        counts = Counter(card for game in games for card in game.view(seat).hand)
        share = view.counts[seat] / sum(view.counts[1:])
        assert len(counts) == sum(view.counts[1:])
        assert max(abs(n - samples * share) for n in counts.values()) < 4.5 * (samples * share * (1 - share)) ** 0.5


@pytest.mark.parametrize(
    "index",
    [slice(0, 2), slice(None, None, -2), slice(3, 99), slice(0, 0), [4, -1, 0], np.arange(5) % 2 == 1],
    ids=str,
)
def test_views_are_indexed_like_an_array_and_keep_their_seeds(index):
    views, rows = Batch(size=5, seed=0).views(seeds=[10, 11, 12, 13, 14]), np.arange(5)[index].tolist()
    part = views[index]
    assert list(part) == [views[row] for row in rows]
    assert part.seeds.tolist() == [10 + row for row in rows]
    assert np.array_equal(part.observe(), views.observe()[index])
    assert np.array_equal(part.action_mask(), views.action_mask()[index])


def test_a_number_gives_one_view_and_a_wrong_index_is_refused():
    batch = Batch(size=5, seed=0)
    views = batch.views()
    assert views[-1] == views[np.uint8(4)] == views[np.array(4)] == batch.view(4)
    for index in (5, -6, 10**30, [5], [True], [[0]], 1.0, "0", None, (0, 1), slice(0, 2, 0), slice("a")):
        with pytest.raises(BigTwoError, match="not an index of 5 views") as caught:
            views[index]
        assert isinstance(caught.value, IndexError)


def test_views_of_refuses_what_would_be_misread():
    view, other = Batch("standard", 1).view(0), Batch("taiwan", 1).view(0)
    for views, seeds, cause in [
        ([view, other], [0, 1], "mix standard and taiwan"),
        ([], [], "one or more views"),
        (view, [0], "one or more views"),
        ([view, "3D"], [0, 1], "not a View"),
        *(([view, view], seeds, "seeds must be") for seeds in ([0], [0, 1, 2], 0, None, [0.5, 1], [[0], [1]])),
    ]:
        with pytest.raises(BigTwoError, match=cause):
            Views.of(views, seeds)
