"""Seeded random rule sets and deals for tests. `rng` is a `random.Random`."""

from random import Random

from bigtwo_env import Game
from oracle import BOMB_KINDS, DECK, DEFAULTS, RANKS, STRAIGHTS, Table

PRESETS = ["standard", "hong-kong", "taiwan", "taiwan-online", "pagat", "philippines", "charlesworth", "patwa"]
ALL_RUNS = [(RANKS * 2)[low : low + 5] for low in range(13)]
CHOICES = {
    "opening": ["include", "single", "free"],
    "flushes": ["suit", "top-card", "all-ranks"],
    "straight_flushes": ["run", "suit"],
    "last_card": ["free", "highest", "highest-or-pass"],
    "scoring": ["cards", "hong-kong", "pagat", "mainland", "taiwan", "win", "places"],
    "settlement": ["winner", "pairwise"],
} | {name: [False, True] for name, default in DEFAULTS.items() if isinstance(default, bool) and name != "twos_double"}


def random_options(rng):
    options = {name: rng.choice(values) for name, values in CHOICES.items()}
    players = rng.choice([2, 3, 4, 4])
    kinds = rng.sample(DEFAULTS["five_card_plays"], rng.choice([0, 1, 2, 3, 4, 4, 5, 5, 5, 5]))
    runs = ["".join(rng.sample(run, 5)) for run in rng.sample(ALL_RUNS, rng.randint(0, 13))]
    options |= {
        "players": players,
        "hand_size": rng.choice([13, 13 if players == 4 else 17, rng.randint(1, 52 // players)]),
        "suits": "".join(rng.sample("DCHS", 4)),
        "opening_card": rng.choice(["lowest", rng.choice(DECK)]),
        "five_card_plays": kinds,
        "bombs": options["bombs"] and any(kind in kinds for kind in BOMB_KINDS),
        "straights": rng.choice([*STRAIGHTS, runs, runs]),
    }
    later = Random(str(options))  # Newer options have a stream of their own, so that a seed keeps its deals.
    options["penalty_steps"] = random_steps(later, options)
    return options | {"twos_double": later.random() < 0.3 and options["scoring"] not in ("win", "places")}


def random_steps(rng, options):
    if options["scoring"] in ("win", "places") or rng.random() < 0.6:
        return {}
    return {rng.randint(1, options["hand_size"]): rng.choice([1, 2, 3, 5, 1000]) for _ in range(rng.randint(1, 4))}


def random_leader(rng, players):
    return rng.randrange(players) if rng.random() < 0.35 else None


def random_deck(rng, clustering=None):
    """Even, or with neighbours alike by "suit" or by "rank", or cut into "dragons"."""
    deck = rng.sample(DECK, 52)
    if clustering is None:
        return deck
    if clustering == "dragons":
        deck.sort(key=lambda card: card[0])
        return [card for pile in range(4) for card in deck[pile::4]]
    suits, turn = rng.sample("DCHS", 4), rng.randrange(13)
    deck.sort(key=lambda card: suits.index(card[1]) if clustering == "suit" else (RANKS.index(card[0]) + turn) % 13)
    for _ in range(rng.randint(0, 20)):
        one, other = rng.sample(range(52), 2)
        deck[one], deck[other] = deck[other], deck[one]
    return deck


def random_game(rng, options=None):
    options = random_options(rng) if options is None else options
    table = Table(**options)
    leader = random_leader(rng, table.players)
    hands, shown = table.deal(random_deck(rng, rng.choice([None, None, "suit", "rank", "dragons"])), leader)
    return Game(options, hands=hands, shown=shown, leader=leader)


def play_on(game, rng, turns=1000):
    """Plays at random, to the end or for so many turns."""
    for _ in range(turns):
        if game.over:
            break
        game.play(rng.choice(game.legal_plays()))
    return game
