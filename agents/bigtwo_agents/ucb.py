"""Flat Monte Carlo search, in the style of Mandai and Hashimoto 2012."""

from bigtwo_agents.bandit import Searcher, begin_trial, end_trial, most_tried, set_arms
from bigtwo_agents.playouts import play_out
from bigtwo_env.engine.jit import Struct, kernel


class Ucb(Searcher):
    """Plays out `rollouts` guessed deals a move. `c` weighs exploration, in standard deviations of the score."""

    name = "ucb"

    def __init__(self, seed: int = 0, *, rollouts: int = 2000, c: float = 0.6) -> None:
        super().__init__(seed, rollouts, c)

    def _search(self, tables: Struct, position: Struct, hand: int, stream: int, bandit: Struct) -> int:
        return _search(tables, position, hand, stream, self._rollouts, self._c, bandit)


@kernel
def _search(tables: Struct, position: Struct, hand: int, stream: int, rollouts: int, c: float, bandit: Struct) -> int:
    set_arms(tables, position, hand, bandit)
    for _ in range(rollouts):
        arm = begin_trial(tables, position, hand, stream, c, bandit)
        play_out(tables, bandit.position, bandit.hands, bandit.plans, bandit.scores)
        end_trial(bandit, arm, bandit.scores[position.turn])
    return most_tried(bandit)
