"""Run as a script, this file takes the kernels to their limits."""

import os
import subprocess
import sys
from pathlib import Path
from random import Random

import numpy as np
import pytest
from numba.core.dispatcher import Dispatcher

from bigtwo_agents import load
from bigtwo_env import Batch, Game, Rules
from bigtwo_env.engine.tables import compare
from oracle import DECK, Table
from random_tables import ALL_RUNS, play_on, random_game, random_options
from tiny import tiny

AGENTS = ["random", "smart", "planner", "ucb:rollouts=20", "ismcts:rollouts=60", "champion:samples=6,depth=1"]
MOST_KINDS = {"four_card_plays": True, "dragon": True, "bombs": True, "straights": ALL_RUNS, "opening": "free"}


def use_every_kernel(options, rng):
    game = play_on(random_game(rng, options), rng, turns=5)
    game.rules.beats("4D", "3D")
    sample = play_on(game.view(0).sample_game(0), rng)
    assert sum(sample.scores) == 0
    sample.view(0).observation()
    for skip_forced in (False, True):
        batch = Batch(options, 8, 0, skip_forced=skip_forced)
        for _ in range(60):
            actions, offsets = batch.legal()
            batch.step(actions[offsets[1:] - 1])
            batch.state()


def use_every_agent(options):
    """Their kernels cover the hand plans, the searches and the inputs of all three networks."""
    agents = [load(spec, options) for spec in AGENTS]
    batch, rows = Batch(options, 2, 0), np.arange(2)
    while len(rows):
        views = batch.views(rows, rows)
        rows = rows[~batch.step([agent.act(views) for agent in agents][-1], rows)[1]]


def train_briefly():
    """Covers the kernels of the networks' passes and of the optimiser, at sizes that fill no vector evenly."""
    from bigtwo_train import train

    shape = {"width": 83, "play_width": 70, "critic_width": 19, "minibatches_per_step": 2}
    train(tiny(steps=600, evaluations=0, **shape), progress=False)


def list_the_richest_hands(size):
    """Returns the most plays that one of them held."""
    options = MOST_KINDS | {"players": 52 // size, "hand_size": size}
    table, most = Table(**options), 0
    by_suit = sorted(DECK, key=lambda card: "DCHS".index(card[1]))
    ends_short = [*DECK[:3], *DECK[4:24], *DECK[24:27], DECK[3], *DECK[27:]]
    for deck in (by_suit, DECK, ends_short):
        hands = table.deal(deck)[0]
        batch = Batch(options, 12, skip_forced=True)
        batch.reset(hands=[hands] * 12)
        plays = len(table.plays_in(hands[0]))
        assert np.diff(batch.legal()[1]).tolist() == [plays] * 12
        assert len(Game(options, hands=hands).legal_plays()) == plays
        most = max(most, plays)
    return most


def play_the_longest_deals():
    """Singles alone, each passed round the table."""
    for scoring in ("taiwan", "places"):
        game = Game(Rules(scoring=scoring, pass_locks=False), seed=0)
        while not game.over:
            plays, view = game.legal_plays(), game.view(game.turn)
            last_to_answer = [play.kind for _, play in view.history[-2:]] == ["pass", "pass"]
            game.play(plays[min(last_to_answer, len(plays) - 1)])
        assert len(game.record()["plays"]) > 100


@pytest.mark.slow
def test_kernels_stay_within_bounds():
    checking = {"NUMBA_BOUNDSCHECK": "1", "PYTHONPATH": os.pathsep.join([str(Path(__file__).parent), *sys.path])}
    run = subprocess.run([sys.executable, __file__], env=os.environ | checking, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr


def compiled_forms():
    modules = [module for name, module in list(sys.modules.items()) if name.startswith("bigtwo_env.")]
    kernels = [value for module in modules for value in vars(module).values() if isinstance(value, Dispatcher)]
    return {kernel.__name__: len(kernel.signatures) for kernel in kernels}


def test_a_new_rule_set_compiles_nothing():
    use_every_kernel({}, Random(0))
    before = compiled_forms()
    assert sum(before.values()) > 5
    for seed in range(5):
        use_every_kernel(random_options(Random(seed)), Random(seed))
    assert compiled_forms() == before


if __name__ == "__main__":
    with pytest.raises(IndexError):  # Shows that the checks are on.
        compare(Game().raw.tables, 1, 1, 26_000, 1)
    assert list_the_richest_hands(13) == 1301
    assert list_the_richest_hands(26) > 4000
    play_the_longest_deals()
    train_briefly()
    use_every_kernel(MOST_KINDS | {"players": 2, "hand_size": 26}, Random(0))
    use_every_agent(MOST_KINDS | {"players": 2, "hand_size": 26})
    for number in range(25):
        use_every_agent(random_options(Random(number)))
        use_every_kernel(random_options(Random(number)), Random(number))
